package io.tarn.cluster;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** Lets background work run flat out on an idle store, and keeps it to a small share of the time on a busy one. */
public final class Pacer {
    private static final int REST_PER_WORK = 19;
    // A stalled step must not stop background work for minutes.
    private static final Duration LONGEST_REST = Duration.ofSeconds(1);

    private volatile boolean clientsSeen;
    private volatile boolean clientsToReport;
    private volatile boolean urgent;

    /** Called for each client request; nearly free. */
    public void noteClient() {
        if (!clientsSeen) {
            clientsSeen = true;
        }
        if (!clientsToReport) {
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

    /** Runs a short step, then rests if clients came since the last one. */
    public void run(Runnable step) {
        long start = System.nanoTime();
        step.run();
        if (clientsSeen && !urgent) {
            clientsSeen = false;
            LockSupport.parkNanos(Math.min((System.nanoTime() - start) * REST_PER_WORK, LONGEST_REST.toNanos()));
        }
    }
}
