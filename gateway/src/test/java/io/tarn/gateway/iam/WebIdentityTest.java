package io.tarn.gateway.iam;

import static io.tarn.gateway.iam.Clients.outcome;
import static io.tarn.gateway.iam.Clients.policy;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpsServer;
import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.auth.credentials.AnonymousCredentialsProvider;

class WebIdentityTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Clients root = new Clients(tarn.endpoint(), TestGateway.SDK_ROOT);
    private final Clients pod = new Clients(tarn.endpoint(), AnonymousCredentialsProvider.create());
    private final AtomicReference<Instant> now = new AtomicReference<>(Instant.now());
    private final WebTokens tokens = new WebTokens(now::get);
    private TestIssuer issuer;
    private String provider;
    private String role;

    @BeforeEach
    void registerAnIssuer() throws IOException {
        register(new TestIssuer());
    }

    private void register(TestIssuer started) {
        issuer = started;
        provider = root.iam
                .createOpenIDConnectProvider(r -> r.url(issuer.url).clientIDList("tarn"))
                .openIDConnectProviderArn();
        String name = Providers.nameOf(issuer.url);
        role = root.newRole(
                "pod-" + Secrets.newId(""),
                policy("{'Effect':'Allow','Action':'sts:AssumeRoleWithWebIdentity','Principal':{'Federated':'"
                        + provider + "'}," + "'Condition':{'StringEquals':{'" + name + ":sub':'" + TestIssuer.SUBJECT
                        + "','" + name + ":aud':'tarn'}}}"));
    }

    @AfterEach
    void dropTheIssuer() {
        issuer.close();
        root.iam.deleteOpenIDConnectProvider(r -> r.openIDConnectProviderArn(provider));
    }

    @Test
    void aServiceAccountTradesItsTokenForTheRole() throws Exception {
        issuer.key = new RSAKeyGenerator(2048).keyID("k").generate();
        var answer = pod.sts.assumeRoleWithWebIdentity(
                r -> r.roleArn(role).roleSessionName("pod").webIdentityToken(issuer.token() + "\n"));
        assertThat(answer.subjectFromWebIdentityToken()).isEqualTo(TestIssuer.SUBJECT);
        assertThat(pod.as(answer.credentials()).lists(tarn.bucket())).isEqualTo("ok");
        assertThat(tries(issuer.token())).isEqualTo("ok");
        assertThat(issuer.requests).hasValue(2);
        root.iam.removeClientIDFromOpenIDConnectProvider(
                r -> r.openIDConnectProviderArn(provider).clientID("tarn"));
        assertThat(tries(issuer.token())).isEqualTo("InvalidIdentityToken");
    }

    @Test
    void aDenyToAnyoneBindsAWebIdentity() {
        String trust = policy("{'Effect':'Allow','Action':'sts:*','Principal':{'Federated':'" + provider + "'}},"
                + "{'Effect':'Deny','Action':'sts:*','Principal':'*','Condition':{'StringEquals':{'"
                + Providers.nameOf(issuer.url) + ":sub':'banned'}}}");
        role = root.newRole("pod-" + Secrets.newId(""), trust);
        assertThat(tries(issuer.token())).isEqualTo("ok");
        assertThat(tries(issuer.sign(issuer.claims().subject("banned")))).isEqualTo("AccessDenied");
    }

    @Test
    void everyClaimIsChecked() {
        assertThat(tries(issuer.sign(issuer.claims().subject("system:serviceaccount:ml:other"))))
                .isEqualTo("AccessDenied");
        assertThat(tries(issuer.sign(issuer.claims().expirationTime(TestIssuer.in(-1)))))
                .isEqualTo("ExpiredTokenException");
        assertThat(Stream.of(
                        issuer.claims().audience("other"),
                        issuer.claims().subject(null),
                        issuer.claims().expirationTime(null),
                        issuer.claims().notBeforeTime(TestIssuer.in(600)),
                        issuer.claims().issuer(null),
                        issuer.claims().issuer(issuer.url + "/")))
                .extracting(claims -> tries(issuer.sign(claims)))
                .containsOnly("InvalidIdentityToken");
    }

    @Test
    void onlyTheIssuersOwnSignatureCounts() throws Exception {
        String[] good = issuer.token().split("\\.", 3);
        String[] other = issuer.sign(issuer.claims().jwtID("x")).split("\\.", 3);
        SignedJWT shared =
                new SignedJWT(new JWSHeader(JWSAlgorithm.HS256), issuer.claims().build());
        shared.sign(new MACSigner(issuer.key.toPublicJWK().toJSONString()));
        assertThat(List.of(
                        good[0] + "." + other[1] + "." + good[2],
                        shared.serialize(),
                        new PlainJWT(issuer.claims().build()).serialize()))
                .extracting(this::tries)
                .containsOnly("InvalidIdentityToken");
        Random random = new Random(1);
        for (int i = 0; i < 300; i++) {
            String header = Mutations.mutate("{\"alg\":\"ES256\",\"kid\":\"k\",\"crit\":[\"x\"]}", random);
            String damaged =
                    Base64.getUrlEncoder().encodeToString(header.getBytes(UTF_8)) + "." + good[1] + "." + good[2];
            assertThat(verifies(damaged)).as(header).isEqualTo("InvalidIdentityToken");
        }
    }

    @Test
    void nothingButARegisteredIssuerIsAsked() throws IOException {
        try (TestIssuer stranger = new TestIssuer()) {
            assertThat(tries(stranger.token())).isEqualTo("InvalidIdentityToken");
            issuer.jwksUri = stranger.jwksUri;
            assertThat(verifies(issuer.token())).isEqualTo("ok");
            issuer.fault = exchange -> {
                exchange.getResponseHeaders().set("location", stranger.jwksUri);
                exchange.sendResponseHeaders(302, -1);
            };
            pass(IssuerKeys.USABLE);
            assertThat(verifies(issuer.token())).isEqualTo("IDPCommunicationError");
            assertThat(stranger.requests).hasValue(0);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "http://issuer.invalid",
                "http://127.0.0.1.invalid",
                "https://a@issuer.invalid",
                "https://issuer.invalid?q",
                "issuer.invalid"
            })
    void anIssuerNeedsHttpsOrLoopback(String url) {
        assertThat(outcome(() -> root.iam.createOpenIDConnectProvider(r -> r.url(url))))
                .isEqualTo("InvalidInput");
    }

    @Test
    void keysFollowRotationWithoutAFetchForEachToken() {
        String old = issuer.token();
        assertThat(verifies(old)).isEqualTo("ok");
        issuer.key = TestIssuer.newKey();
        assertThat(verifies(issuer.token())).isEqualTo("InvalidIdentityToken");
        assertThat(issuer.requests).hasValue(2);
        pass(IssuerKeys.PAUSE);
        String second = issuer.token();
        assertThat(verifies(second)).isEqualTo("ok");
        assertThat(verifies(old)).isEqualTo("InvalidIdentityToken");
        issuer.key = TestIssuer.newKey();
        pass(IssuerKeys.FRESH);
        assertThat(verifies(second)).isEqualTo("InvalidIdentityToken");
    }

    @Test
    void theLastKeysOutliveABrokenIssuerForAWhile() {
        assertThat(verifies(issuer.token())).isEqualTo("ok");
        issuer.fault =
                exchange -> TestIssuer.reply(exchange, new JWKSet(issuer.key.toPublicJWK()) + " ".repeat(300_000));
        pass(IssuerKeys.FRESH);
        assertThat(verifies(issuer.token())).isEqualTo("ok");
        pass(IssuerKeys.USABLE);
        assertThat(verifies(issuer.token())).isEqualTo("IDPCommunicationError");
    }

    @Test
    void anIssuerThatFallsSilentIsGivenUp() {
        issuer.fault = exchange -> exchange.sendResponseHeaders(200, 0);
        assertThat(tries(issuer.token())).isEqualTo("IDPCommunicationError");
    }

    @Test
    void aPrivateCertificateIsTrustedByItsThumbprintAndOnlyForItsOwnHost() throws Exception {
        PrivateCa ca = new PrivateCa();
        dropTheIssuer();
        register(new TestIssuer(ca.serverForLoopback()));
        assertThat(tries(issuer.token())).isEqualTo("IDPCommunicationError");
        trustThumbprint("0".repeat(40));
        assertThat(tries(issuer.token())).isEqualTo("IDPCommunicationError");
        trustThumbprint(ca.thumbprint());
        assertThat(tries(issuer.token())).isEqualTo("ok");

        for (HttpsServer wrong : List.of(ca.serverForAnotherHost(), ca.serverSignedByAnother())) {
            dropTheIssuer();
            register(new TestIssuer(wrong));
            trustThumbprint(ca.thumbprint());
            assertThat(tries(issuer.token())).isEqualTo("IDPCommunicationError");
        }
        trustThumbprint(ca.lastServerThumbprint());
        assertThat(tries(issuer.token())).isEqualTo("ok");
    }

    private void trustThumbprint(String thumbprint) {
        root.iam.updateOpenIDConnectProviderThumbprint(
                r -> r.openIDConnectProviderArn(provider).thumbprintList(thumbprint));
    }

    private void pass(Duration time) {
        now.set(now.get().plus(time));
    }

    private String tries(String token) {
        return outcome(() -> pod.sts.assumeRoleWithWebIdentity(
                r -> r.roleArn(role).roleSessionName("pod").webIdentityToken(token)));
    }

    /** By this test's own clock. */
    private String verifies(String token) {
        try {
            tokens.verify(token, new Records(tarn.store().namespace().documents()));
            return "ok";
        } catch (IamError.Refusal refusal) {
            return refusal.error.name();
        }
    }
}
