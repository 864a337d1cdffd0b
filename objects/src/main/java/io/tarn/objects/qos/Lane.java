package io.tarn.objects.qos;

import io.tarn.cluster.Pacer;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * One tenant's way into this gateway: a window of turns that may be under way at once, and a queue for the rest. A turn
 * is the server's work on one request, or on one piece of a long one. Lanes share no lock and no slot.
 */
final class Lane {
    /** A window so wide that it is none. */
    static final double OPEN = 1024;

    /** A turn stops counting after one to two of these. It may be waiting for memory that a queued request holds. */
    private static final long GENERATION_NANOS = 100_000_000;

    /** A rest ends only at the timer's next tick. So much of the excess is made up for. */
    private static final long SLACK_NANOS = 20_000_000;

    private static final double SMOOTHING = 0.35;

    final class Turn extends Waiter {
        private long startNanos;
        private long bornIn;

        private Turn(Runnable wake) {
            super(wake);
        }

        /** Call it once, whether the turn was granted or not. */
        void end(long now) {
            leave(this, now);
        }
    }

    final Tenant tenant;

    /** The controller's: the window that this lane needs for a floor, whatever is asked of it for others. */
    double reserved = OPEN;

    private final Queue<Turn> queue = new ArrayDeque<>();
    private volatile boolean touched = true;
    private volatile boolean retired;
    private long touchedNanos;
    private double window = OPEN;
    private long restUntilNanos;
    private long generation;
    private int young;
    private int old;

    private int present;
    private int peak;
    private long presentNanos;
    private long heldNanos;
    private long changedNanos;
    private long sampledNanos;
    private long turns;
    private double operations;
    private long bytes;
    private Load load = Load.NONE;

    Lane(Tenant tenant, long now) {
        this.tenant = tenant;
        touchedNanos = now;
        restUntilNanos = now;
        changedNanos = now;
        sampledNanos = now;
        generation = Math.floorDiv(now, GENERATION_NANOS);
    }

    /** Notes that it is in use, with no lock. Returns false if the scheduler has dropped it. */
    boolean touch() {
        if (!touched) {
            touched = true;
        }
        return !retired;
    }

    /** Asks for a turn, for a request that has already waited so long for a thread. */
    synchronized Turn enter(Runnable wake, long waitedNanos, long now) {
        advance(now);
        Turn turn = new Turn(wake);
        peak = Math.max(peak, ++present);
        presentNanos += waitedNanos;
        if (queue.isEmpty() && hasRoom(now)) {
            start(turn, false, now);
        } else {
            queue.add(turn);
        }
        return turn;
    }

    private synchronized void leave(Turn turn, long now) {
        advance(now);
        present--;
        if (!turn.isGranted()) {
            queue.remove(turn);
            return;
        }
        turns++;
        young -= turn.bornIn == generation ? 1 : 0;
        old -= turn.bornIn == generation - 1 ? 1 : 0;
        if (window < 1) {
            long work = Math.max(0, now - turn.startNanos);
            long from = turn.startNanos - Math.clamp(turn.startNanos - restUntilNanos, 0, SLACK_NANOS);
            restUntilNanos = from + work + Pacer.restNanos(work, window);
        }
        advance(now);
    }

    synchronized void count(double moreOperations, long moreBytes) {
        operations += moreOperations;
        bytes += moreBytes;
    }

    /** A window under one is a share of the time. */
    synchronized void setWindow(double turnsAtOnce, long now) {
        window = turnsAtOnce;
        advance(now);
    }

    /** Lets through what there is room for. */
    synchronized void advance(long now) {
        long elapsed = Math.max(0, now - changedNanos);
        presentNanos += present * elapsed;
        heldNanos += queue.size() * elapsed;
        changedNanos += elapsed;
        long current = Math.floorDiv(changedNanos, GENERATION_NANOS);
        if (current != generation) {
            old = current == generation + 1 ? young : 0;
            young = 0;
            generation = current;
        }
        while (!queue.isEmpty() && hasRoom(now)) {
            start(queue.remove(), true, now);
        }
    }

    private boolean hasRoom(long now) {
        return window >= OPEN || (young + old < window && (window >= 1 || now - restUntilNanos >= 0));
    }

    private void start(Turn turn, boolean hadToWait, long now) {
        turn.startNanos = now;
        turn.bornIn = generation;
        young++;
        turn.grant(hadToWait);
    }

    /** Takes the time since the last call into its load, and returns for how long it has been unused. */
    synchronized long sample(long now) {
        advance(now);
        double nanos = (double) Math.max(1, now - sampledNanos);
        Load latest = new Load(
                presentNanos / nanos,
                heldNanos / nanos,
                peak,
                turns * 1e9 / nanos,
                operations * 1e9 / nanos,
                bytes * 1e9 / nanos);
        load = load.mix(1 - SMOOTHING, latest, SMOOTHING);
        sampledNanos = now;
        presentNanos = 0;
        heldNanos = 0;
        peak = present;
        turns = 0;
        operations = 0;
        bytes = 0;
        if (touched || present > 0) {
            touched = false;
            touchedNanos = now;
        }
        return now - touchedNanos;
    }

    synchronized Load load() {
        return load;
    }

    synchronized int waiting() {
        return queue.size();
    }

    /** No timer looks at it after this, so it must keep nobody waiting. */
    void retire(long now) {
        retired = true;
        setWindow(OPEN, now);
    }
}
