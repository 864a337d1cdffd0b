package io.tarn.cli.bench;

import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** What requests achieved. Latencies are counted in buckets under 1% wide, so its size is fixed. For one thread. */
final class Tally {
    private static final int PRECISION_BITS = 7;

    /** What one request did: no objects means that the work is over. */
    record Outcome(int objects, @Nullable String cacheResult) {
        static Outcome of(int objects) {
            return new Outcome(objects, null);
        }
    }

    private final long[] latencies = new long[(Long.SIZE - PRECISION_BITS) << PRECISION_BITS];
    private long requests;
    private long objects;
    private long cacheReplies;
    private long hits;

    void add(Outcome outcome, long nanos) {
        int shift = Math.max(0, Long.SIZE - 1 - PRECISION_BITS - Long.numberOfLeadingZeros(nanos));
        latencies[(shift << PRECISION_BITS) + (int) (nanos >> shift)]++;
        requests++;
        objects += outcome.objects();
        if (outcome.cacheResult() != null) {
            cacheReplies++;
            hits += outcome.cacheResult().equals("miss") ? 0 : 1;
        }
    }

    void addAll(Tally other) {
        for (int bucket = 0; bucket < latencies.length; bucket++) {
            latencies[bucket] += other.latencies[bucket];
        }
        requests += other.requests;
        objects += other.objects;
        cacheReplies += other.cacheReplies;
        hits += other.hits;
    }

    long requests() {
        return requests;
    }

    /** The upper edge of the bucket that holds this percentile. */
    long latencyNanos(int percent) {
        long rank = Math.ceilDiv(requests * percent, 100);
        int bucket = 0;
        for (long seen = latencies[0]; seen < rank; seen += latencies[bucket]) {
            bucket++;
        }
        int shift = Math.max(0, (bucket >> PRECISION_BITS) - 1);
        return ((bucket - ((long) shift << PRECISION_BITS) + 1) << shift) - 1;
    }

    Json json(long nanos, long bytesEach) {
        return new Json()
                .put("millis", nanos / 1_000_000)
                .put("requests", requests)
                .put("objects", objects)
                .put("objectsPerSecond", objects * 1e9 / nanos)
                .put("bytesPerSecond", Math.round(objects * 1e9 / nanos * bytesEach))
                .put("p50Micros", latencyNanos(50) / 1000)
                .put("p99Micros", latencyNanos(99) / 1000)
                .put("hitRatio", cacheReplies == 0 ? null : (Object) ((double) hits / cacheReplies));
    }

    String text(long nanos, long bytesEach) {
        double rate = objects * 1e9 / nanos;
        return String.format(Locale.ROOT, "%,.1f objects/s", rate)
                + (bytesEach == 0 ? "" : ", " + Units.bytes(Math.round(rate * bytesEach)) + "/s")
                + String.format(
                        Locale.ROOT, ", p50 %.2f ms, p99 %.2f ms", latencyNanos(50) / 1e6, latencyNanos(99) / 1e6)
                + (cacheReplies == 0 ? "" : String.format(Locale.ROOT, ", %.1f%% hits", 100.0 * hits / cacheReplies));
    }
}
