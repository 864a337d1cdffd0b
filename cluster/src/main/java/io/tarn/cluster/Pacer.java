package io.tarn.cluster;

import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;

/**
 * The scheduler's lowest class. Background work runs flat out on an idle store, has a small share of the time on a busy
 * one, and less still while clients are held back for a floor. A step holds nothing that others wait for.
 */
public final class Pacer {
    private static final double SHARE_AMONG_CLIENTS = 0.05;
    private static final double LEAST_SHARE = 0.01;
    // A stalled step must not stop its kind of work for minutes.
    private static final Duration LONGEST_REST = Duration.ofSeconds(1);
    private static final ScopedValue<Boolean> IN_STEP = ScopedValue.newInstance();

    private final LongAdder restedNanos = new LongAdder();
    private volatile boolean clientsSeen;
    private volatile boolean clientsToReport;
    private volatile boolean urgent;
    private volatile double share = SHARE_AMONG_CLIENTS;

    /** How long to rest after some work, so as to take this share of the time. */
    public static long restNanos(long workNanos, double share) {
        return (long) Math.min(workNanos * (1 / share - 1), (double) LONGEST_REST.toNanos());
    }

    /** Called for each client request; nearly free. What a step does on its own thread is not a client's. */
    public void noteClient() {
        if (!(clientsSeen && clientsToReport) && !IN_STEP.isBound()) {
            clientsSeen = true;
            clientsToReport = true;
        }
    }

    /** Whether clients came since the last call, for telling the processes that see none themselves. */
    public boolean takeClientsSeen() {
        boolean seen = clientsToReport;
        clientsToReport = false;
        return seen;
    }

    /** While urgent, as when the disk is nearly full, background work takes no rests. */
    public void setUrgent(boolean urgent) {
        this.urgent = urgent;
    }

    /** Keeps background work below clients that may have only so many requests under way, anywhere in the cluster. */
    public void stayBelow(double clientWindow) {
        share = Math.clamp(SHARE_AMONG_CLIENTS * clientWindow / 4, LEAST_SHARE, SHARE_AMONG_CLIENTS);
    }

    /** Runs a short step, then rests if clients came since the last one. */
    public void run(Runnable step) {
        call(() -> {
            step.run();
            return true;
        });
    }

    /** As {@link #run}, for a step with a result. */
    public <T> T call(Supplier<T> step) {
        long start = System.nanoTime();
        T result = ScopedValue.where(IN_STEP, true).call(step::get);
        if ((clientsSeen || share < SHARE_AMONG_CLIENTS) && !urgent) {
            clientsSeen = false;
            long rest = restNanos(System.nanoTime() - start, share);
            restedNanos.add(rest);
            LockSupport.parkNanos(rest);
        }
        return result;
    }

    /** All rests so far, added up. */
    public long restedNanos() {
        return restedNanos.sum();
    }
}
