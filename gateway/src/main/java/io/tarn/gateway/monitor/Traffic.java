package io.tarn.gateway.monitor;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.distribution.HistogramSnapshot;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.audit.Event;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.s3.Operation;
import io.tarn.metadata.Names;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Counts the requests that a process has answered.
 *
 * <p>No label holds text that a stranger chose: operations and error codes come from fixed lists, and a bucket or an
 * identity is named only for a request that succeeded.
 */
public final class Traffic {
    private static final List<Duration> BOUNDS = LongStream.of(
                    250,
                    500,
                    1_000,
                    2_500,
                    5_000,
                    10_000,
                    25_000,
                    50_000,
                    100_000,
                    250_000,
                    500_000,
                    1_000_000,
                    2_500_000,
                    5_000_000,
                    10_000_000,
                    30_000_000,
                    120_000_000)
            .mapToObj(micros -> Duration.ofNanos(1000 * micros))
            .toList();
    private static final Set<String> S3_OPERATIONS =
            Arrays.stream(Operation.values()).map(Operation::name).collect(Collectors.toSet());

    private final String id = UUID.randomUUID().toString();
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final Map<String, Timer> timers = new ConcurrentHashMap<>();
    private final Map<String, Counter> errors = new ConcurrentHashMap<>();
    private final LongAdder receivedBytes = new LongAdder();
    private final LongAdder sentBytes = new LongAdder();
    private final LongAdder s3Faults = new LongAdder();
    private final Tenants buckets = new Tenants("bucket");
    private final Tenants identities = new Tenants("identity");

    Traffic() {
        FunctionCounter.builder("tarn_received_bytes_total", receivedBytes, LongAdder::doubleValue)
                .description("Bodies of S3 requests.")
                .register(registry);
        FunctionCounter.builder("tarn_sent_bytes_total", sentBytes, LongAdder::doubleValue)
                .description("Replies to S3 requests.")
                .register(registry);
        // Prometheus sees no increase in a series that begins at one.
        timer(Operation.GetObject.name());
        timer(Operation.PutObject.name());
        List.of(S3Error.InternalError, S3Error.ServiceUnavailable, S3Error.SlowDown, S3Error.InsufficientStorage)
                .forEach(error -> errors(error.name(), error.status()));
    }

    /** Call it once the request is answered. */
    public void count(Exchange exchange, long nanos) {
        Event event = exchange.event();
        boolean s3 = event.api().equals("s3");
        timer(operation(event)).record(nanos, NANOSECONDS);
        int status = event.failureStatus();
        if (status >= 400) {
            errors(event.outcome(), status).increment();
        }
        if (!s3) {
            return;
        }
        long received = exchange.receivedBytes();
        long sent = exchange.sentBytes();
        receivedBytes.add(received);
        sentBytes.add(sent);
        if (status >= 500 && status != 501) {
            s3Faults.increment();
        }
        // A download that the client broke off has succeeded as far as it went.
        if (exchange.status() > 0 && exchange.status() < 400) {
            if (!event.bucket().isEmpty()) {
                buckets.count(Names.bucketOf(event.bucket()), received, sent);
            }
            Identity who = event.identity();
            identities.count(who.principalArn().isEmpty() ? who.name() : who.principalArn(), received, sent);
        }
    }

    private static String operation(Event event) {
        return switch (event.api()) {
            case "s3" -> S3_OPERATIONS.contains(event.action()) ? event.action() : "other";
            case "admin", "iam", "sts", "console", "monitor" -> event.api();
            default -> "other";
        };
    }

    private Timer timer(String operation) {
        Timer known = timers.get(operation);
        return known != null
                ? known
                : timers.computeIfAbsent(
                        operation,
                        _ -> Timer.builder("tarn_request_duration")
                                .description("From a request's head until the last piece of its reply is handed over.")
                                .tag("operation", operation)
                                .serviceLevelObjectives(BOUNDS.toArray(Duration[]::new))
                                .register(registry));
    }

    private Counter errors(String code, int status) {
        return errors.computeIfAbsent(
                code + status,
                _ -> Counter.builder("tarn_errors_total")
                        .description("Requests that failed.")
                        .tags("code", code, "status", Integer.toString(status))
                        .register(registry));
    }

    void addTenants(Samples samples) {
        buckets.addTo(samples, System.nanoTime());
        identities.addTo(samples, System.nanoTime());
    }

    String text() {
        return registry.scrape();
    }

    /** Of all S3 operations together. Each latency bound has the count of the requests that took no longer. */
    public Json totals() {
        List<HistogramSnapshot> all = timers.entrySet().stream()
                .filter(timer -> S3_OPERATIONS.contains(timer.getKey()))
                .map(timer -> timer.getValue().takeSnapshot())
                .toList();
        List<Json> latency = IntStream.range(0, BOUNDS.size())
                .mapToObj(i -> new Json()
                        .put("leMicros", BOUNDS.get(i).toNanos() / 1000)
                        .put(
                                "count",
                                all.stream()
                                        .mapToLong(one -> (long) one.histogramCounts()[i].count())
                                        .sum()))
                .toList();
        return new Json()
                .put("gateway", id)
                .put(
                        "requests",
                        all.stream().mapToLong(HistogramSnapshot::count).sum())
                .put("errors", s3Faults.sum())
                .put("receivedBytes", receivedBytes.sum())
                .put("sentBytes", sentBytes.sum())
                .put("latency", latency);
    }
}
