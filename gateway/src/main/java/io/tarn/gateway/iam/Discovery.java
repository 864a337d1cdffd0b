package io.tarn.gateway.iam;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.util.JSONObjectUtils;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.text.ParseException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Fetches an issuer's keys, and connects to nothing but the issuer's own host and port. No redirect is followed, and
 * of {@code jwks_uri} only the path and query are used. That suits Kubernetes, which by default names the same server
 * there by an address that may be unreachable.
 */
final class Discovery {
    private static final Duration TIMEOUT = Duration.ofSeconds(5);
    private static final int MAX_BYTES = 256 << 10;

    private Discovery() {}

    /** The message of an IOException is one line, with no text of the issuer's in it. */
    static JWKSet fetchKeys(String issuer, List<String> thumbprints) throws IOException {
        HttpClient client = HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(ThumbprintTrust.context(thumbprints))
                .build();
        try {
            URI configurationUri = URI.create(issuer.replaceFirst("/$", "") + "/.well-known/openid-configuration");
            Map<String, Object> configuration = JSONObjectUtils.parse(get(client, configurationUri));
            if (!issuer.equals(configuration.get("issuer"))) {
                throw new IOException("its configuration names another issuer");
            }
            URI named = JSONObjectUtils.getURI(configuration, "jwks_uri");
            if (named == null
                    || named.getRawPath() == null
                    || !named.getRawPath().startsWith("/")) {
                throw new IOException("its configuration has no jwks_uri with a path");
            }
            String origin = configurationUri.getScheme() + "://" + configurationUri.getRawAuthority();
            String query = named.getRawQuery() == null ? "" : "?" + named.getRawQuery();
            return JWKSet.parse(get(client, URI.create(origin + named.getRawPath() + query)));
        } catch (ParseException | RuntimeException e) {
            throw new IOException("its configuration or key set is not the JSON that OIDC describes", e);
        } finally {
            client.shutdownNow();
        }
    }

    private static String get(HttpClient client, URI uri) throws IOException {
        try {
            HttpResponse<String> response = client.sendAsync(
                            HttpRequest.newBuilder(uri).build(),
                            HttpResponse.BodyHandlers.limiting(HttpResponse.BodyHandlers.ofString(UTF_8), MAX_BYTES))
                    .get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
            if (response.statusCode() != 200) {
                throw new IOException(uri.toASCIIString() + " answered " + response.statusCode());
            }
            return response.body();
        } catch (TimeoutException e) {
            throw new IOException(uri.toASCIIString() + " took over " + TIMEOUT.toSeconds() + " s", e);
        } catch (ExecutionException e) {
            throw new IOException(
                    uri.toASCIIString() + ": " + String.valueOf(e.getCause()).replaceAll("[^ -~]", "?"), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        }
    }
}
