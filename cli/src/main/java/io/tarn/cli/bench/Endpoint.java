package io.tarn.cli.bench;

import io.tarn.gateway.auth.RequestSigner;
import java.net.URI;
import java.time.Duration;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/**
 * The bucket under test, and how to reach it.
 *
 * @param tls null for plain HTTP
 * @param timeout the longest that a request may go without sending or receiving
 */
record Endpoint(
        URI url, @Nullable SSLSocketFactory tls, RequestSigner signer, String region, String bucket, Duration timeout) {
    int port() {
        return url.getPort() >= 0 ? url.getPort() : tls == null ? 80 : 443;
    }
}
