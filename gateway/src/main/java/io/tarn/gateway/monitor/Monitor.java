package io.tarn.gateway.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.http.HttpServers;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.ObjectStore;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One process's probes and metrics. It exists before the store does, since a cluster may take long to form. */
public final class Monitor implements AutoCloseable {
    public static final String TOKEN_VARIABLE = "TARN_METRICS_TOKEN";
    public static final String METRICS_PATH = "/_tarn/metrics";
    public static final String METRICS_ACTION = "tarn:GetMetrics";

    private static final String BEARER = "Bearer ";
    private static final String TEXT = "text/plain; charset=utf-8";
    private static final Duration STALL_TIMEOUT = Duration.ofMinutes(2);

    /** For probes and scrapers, apart from the endpoint's, so that a full endpoint still answers them here. */
    private static final int MAX_CONNECTIONS = 256;

    private record Started(ObjectStore store, Readiness readiness, StoreMetrics metrics) {}

    private final String self;
    private final byte @Nullable [] tokenDigest;
    // Micrometer's classes load while the store opens.
    private final CompletableFuture<Traffic> traffic = CompletableFuture.supplyAsync(
            Traffic::new, task -> Thread.ofPlatform().daemon().start(task));
    private volatile @Nullable Started started;
    private volatile boolean stopping;
    private @Nullable HttpServers servers;

    /**
     * Makes the monitor of a process that is starting.
     *
     * @param self the process's address in its cluster
     * @param token lets its bearer read the metrics
     */
    public Monitor(String self, @Nullable String token) {
        if (token != null && !token.matches("\\p{Graph}{16,}")) {
            throw new IllegalArgumentException(TOKEN_VARIABLE
                    + " needs 16 or more printable characters and no blanks: make one with 'openssl rand -hex 32'");
        }
        this.self = self;
        this.tokenDigest = token == null ? null : digest(token);
    }

    /** Opens a port with the probes and the metrics alone, and returns it. */
    public int listen(InetSocketAddress address) throws IOException {
        servers = new HttpServers(STALL_TIMEOUT, 1, MAX_CONNECTIONS);
        return servers.listen(address, null, this::answerOnOwnPort);
    }

    /** Call it once every endpoint listens. */
    public void started(ObjectStore store) {
        started = new Started(store, new Readiness(store.cluster(), self), new StoreMetrics(store, self));
    }

    /** Readiness fails from now on. */
    public void stopping() {
        stopping = true;
    }

    public Traffic traffic() {
        return traffic.join();
    }

    /** Returns false if the request is no probe. */
    public boolean answerProbe(String path, Exchange exchange) {
        if (!path.startsWith("/_tarn/health") || !isRead(exchange)) {
            return false;
        }
        Optional<String> trouble;
        switch (path) {
            case "/_tarn/health", "/_tarn/health/live" -> trouble = whyNotLive();
            case "/_tarn/health/ready" -> trouble = whyNotReady();
            default -> {
                return false;
            }
        }
        trouble.ifPresentOrElse(cause -> reply(exchange, 503, cause), () -> exchange.reply(200));
        return true;
    }

    /** Only what a restart cures. Waiting for the rest of the cluster is not that. */
    private Optional<String> whyNotLive() {
        Started now = started;
        return now == null || stopping ? Optional.empty() : now.store().failure();
    }

    private Optional<String> whyNotReady() {
        Started now = started;
        if (stopping) {
            return Optional.of("The process is stopping.");
        }
        return now == null
                ? Optional.of("The process is starting, or waits for the rest of its cluster.")
                : whyNotLive().or(now.readiness()::obstacle);
    }

    public static boolean hasBearer(Exchange exchange) {
        return authorization(exchange).regionMatches(true, 0, BEARER, 0, BEARER.length());
    }

    public boolean bearsToken(Exchange exchange) {
        return tokenDigest != null
                && hasBearer(exchange)
                && MessageDigest.isEqual(
                        tokenDigest,
                        digest(authorization(exchange)
                                .substring(BEARER.length())
                                .strip()));
    }

    /** For a caller that is known to have the right. */
    public void sendMetrics(Exchange exchange) {
        if (!isRead(exchange)) {
            throw S3Error.MethodNotAllowed.because("The metrics can only be read.");
        }
        Samples samples = new Samples();
        Started now = started;
        if (now != null && !stopping) {
            now.metrics().addTo(samples);
        }
        samples.gauge(
                "tarn_ready",
                "Whether the readiness probe passes.",
                whyNotReady().isEmpty() ? 1 : 0);
        addProcess(samples);
        traffic().addTenants(samples);
        exchange.reply(
                200,
                "text/plain; version=0.0.4; charset=utf-8",
                UTF_8.encode(traffic().text() + samples.text()));
    }

    private static void addProcess(Samples samples) {
        ProcessHandle.Info process = ProcessHandle.current().info();
        process.totalCpuDuration()
                .ifPresent(cpu -> samples.counter(
                        "tarn_process_cpu_seconds_total", "Processor time used.", Samples.seconds(cpu)));
        process.startInstant()
                .ifPresent(start -> samples.gauge(
                        "tarn_process_start_time_seconds", "When the process started.", start.getEpochSecond()));
        Runtime runtime = Runtime.getRuntime();
        samples.gauge("tarn_process_heap_bytes", "Java heap in use.", runtime.totalMemory() - runtime.freeMemory());
    }

    /** No signature is checked here: a node without a gateway has no keys. */
    private void answerOnOwnPort(Exchange exchange) {
        if (exchange.defect() != null) {
            reply(exchange, 400, "The request is not valid HTTP.");
        } else if (exchange.rawPath().equals(METRICS_PATH) && isRead(exchange)) {
            if (bearsToken(exchange)) {
                sendMetrics(exchange);
            } else {
                reply(exchange, 403, "Set " + TOKEN_VARIABLE + " on the server, and send it as a bearer token.");
            }
        } else if (!answerProbe(exchange.rawPath(), exchange)) {
            reply(exchange, 404, "This port has only GET /_tarn/health/live, /_tarn/health/ready and /_tarn/metrics.");
        }
    }

    private static boolean isRead(Exchange exchange) {
        return exchange.method().equals("GET") || exchange.method().equals("HEAD");
    }

    private static String authorization(Exchange exchange) {
        String value = exchange.headers().get("authorization");
        return value == null ? "" : value;
    }

    private static byte[] digest(String token) {
        return Digests.sha256().digest(token.getBytes(UTF_8));
    }

    private static void reply(Exchange exchange, int status, String line) {
        exchange.reply(status, TEXT, UTF_8.encode(line + "\n"));
    }

    @Override
    public void close() {
        if (servers != null) {
            servers.close();
        }
    }
}
