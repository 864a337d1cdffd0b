package io.tarn.gateway.monitor;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;

/** Requests and bytes by bucket, or by identity. Past a bound, newcomers are counted together until others go idle. */
final class Tenants {
    static final int MOST = 200;
    static final Duration IDLE = Duration.ofHours(1);

    /** No bucket or identity can have this name. */
    static final String OTHERS = "(other)";

    private static final class Tally {
        final LongAdder requests = new LongAdder();
        final LongAdder receivedBytes = new LongAdder();
        final LongAdder sentBytes = new LongAdder();
        // Only a scrape uses these, so that a request needs no clock.
        long requestsSeen = -1;
        long changeSeenNanos;
    }

    private final String label;
    private final Map<String, Tally> tallies = new ConcurrentHashMap<>();

    Tenants(String label) {
        this.label = label;
    }

    void count(String name, long receivedBytes, long sentBytes) {
        Tally tally = tallies.get(name);
        if (tally == null) {
            tally = tallies.size() < MOST ? admit(name) : tallies.computeIfAbsent(OTHERS, _ -> new Tally());
        }
        tally.requests.increment();
        tally.receivedBytes.add(receivedBytes);
        tally.sentBytes.add(sentBytes);
    }

    private synchronized Tally admit(String name) {
        return tallies.computeIfAbsent(tallies.size() < MOST ? name : OTHERS, _ -> new Tally());
    }

    synchronized void addTo(Samples samples, long nowNanos) {
        String prefix = "tarn_" + label;
        String suffix = " of S3 requests that succeeded, by " + label + ".";
        tallies.forEach((name, tally) -> {
            long requests = tally.requests.sum();
            if (requests != tally.requestsSeen) {
                tally.requestsSeen = requests;
                tally.changeSeenNanos = nowNanos;
            }
            samples.counter(prefix + "_requests_total", "The number" + suffix, requests, label, name);
            samples.counter(prefix + "_received_bytes_total", "Bodies" + suffix, tally.receivedBytes, label, name);
            samples.counter(prefix + "_sent_bytes_total", "Replies" + suffix, tally.sentBytes, label, name);
        });
        if (tallies.size() >= MOST) {
            tallies.values()
                    .removeIf(tally -> nowNanos - tally.changeSeenNanos > IDLE.toNanos() && tally.requestsSeen >= 0);
        }
    }
}
