package io.tarn.gateway;

import io.tarn.gateway.audit.AuditLog;
import io.tarn.gateway.auth.Credentials;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a gateway listens and whom it lets in.
 *
 * @param listen the address to bind; port 0 takes any free port
 * @param tls serves HTTPS in place of HTTP when present
 * @param domains names under which {@code BUCKET.DOMAIN} addresses a bucket; {@code localhost} always does
 * @param stallTimeout how long a client may idle, or keep a request or its reply waiting
 * @param audit null for no audit log
 */
public record GatewayConfig(
        InetSocketAddress listen,
        Credentials root,
        @Nullable Tls tls,
        List<String> domains,
        Duration stallTimeout,
        AuditLog.@Nullable Config audit) {
    public static final Duration DEFAULT_STALL_TIMEOUT = Duration.ofSeconds(60);

    /** PEM files: the certificate chain, and its unencrypted private key. */
    public record Tls(Path certificate, Path key) {}

    public GatewayConfig {
        if (!stallTimeout.isPositive()) {
            throw new IllegalArgumentException("the stall timeout must be positive: " + stallTimeout);
        }
        domains = List.copyOf(domains);
    }

    /** With no audit log. */
    public GatewayConfig(
            InetSocketAddress listen,
            Credentials root,
            @Nullable Tls tls,
            List<String> domains,
            Duration stallTimeout) {
        this(listen, root, tls, domains, stallTimeout, null);
    }

    /** Plain HTTP with the default timeout. */
    public GatewayConfig(InetSocketAddress listen, Credentials root) {
        this(listen, root, null, List.of(), DEFAULT_STALL_TIMEOUT);
    }
}
