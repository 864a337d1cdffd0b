package io.tarn.gateway.iam;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.util.JSONObjectUtils;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsServer;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** An OIDC issuer on loopback, which makes tokens like a Kubernetes cluster's. */
@SuppressWarnings("JavaUtilDate") // The library's type.
final class TestIssuer implements AutoCloseable {
    static final String SUBJECT = "system:serviceaccount:ml:trainer";

    final AtomicInteger requests = new AtomicInteger();
    final String url;
    volatile JWK key = newKey();
    volatile String jwksUri;

    /** Answers for the keys in place of the issuer, if set. */
    volatile HttpHandler fault;

    private final HttpServer server;

    TestIssuer() throws IOException {
        this(HttpServer.create(TestGateway.ANY_PORT, 0));
    }

    TestIssuer(HttpServer server) {
        this.server = server;
        url = (server instanceof HttpsServer ? "https" : "http") + "://127.0.0.1:"
                + server.getAddress().getPort();
        jwksUri = url + "/openid/v1/jwks";
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            if (exchange.getRequestURI().getPath().equals("/.well-known/openid-configuration")) {
                reply(exchange, JSONObjectUtils.toJSONString(Map.of("issuer", url, "jwks_uri", jwksUri)));
            } else if (fault != null) {
                fault.handle(exchange);
            } else {
                reply(exchange, new JWKSet(key.toPublicJWK()).toString());
            }
        });
        server.start();
    }

    static void reply(HttpExchange exchange, String body) throws IOException {
        try (exchange) {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(body.getBytes(UTF_8));
        }
    }

    static JWK newKey() {
        try {
            return new ECKeyGenerator(Curve.P_256).keyIDFromThumbprint(true).generate();
        } catch (JOSEException e) {
            throw new IllegalStateException(e);
        }
    }

    JWTClaimsSet.Builder claims() {
        return new JWTClaimsSet.Builder()
                .issuer(url)
                .subject(SUBJECT)
                .audience(List.of("other", "tarn"))
                .expirationTime(in(86_400));
    }

    static Date in(long seconds) {
        return Date.from(Instant.now().plusSeconds(seconds));
    }

    String token() {
        return sign(claims());
    }

    String sign(JWTClaimsSet.Builder claims) {
        boolean rsa = key instanceof RSAKey;
        JWSHeader header = new JWSHeader.Builder(rsa ? JWSAlgorithm.RS256 : JWSAlgorithm.ES256)
                .keyID(key.getKeyID())
                .build();
        SignedJWT jwt = new SignedJWT(header, claims.build());
        try {
            jwt.sign(rsa ? new RSASSASigner(key.toRSAKey()) : new ECDSASigner(key.toECKey()));
        } catch (JOSEException e) {
            throw new IllegalStateException(e);
        }
        return jwt.serialize();
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
