package io.tarn.objects.qos;

import io.tarn.objects.proto.QosReport;
import java.util.ArrayDeque;
import java.util.Queue;

/**
 * This gateway's part of one ceiling: a token bucket with a queue. A charge passes while anything is left and may leave
 * a debt, so none is too large. Nothing is promised ahead, so a new rate or a cancelled charge takes effect at once.
 */
final class Ceiling {
    /** Why tokens are wanted. An upload holds buffers from its start to its end, also while it waits. */
    enum Purpose {
        START_UPLOAD,
        CONTINUE_UPLOAD,
        OTHER
    }

    static final class Charge extends Waiter {
        private final double amount;
        private final Purpose purpose;

        Charge(double amount, Purpose purpose, Runnable wake) {
            super(wake);
            this.amount = amount;
            this.purpose = purpose;
        }
    }

    /** Unused tokens are kept for so long. It covers the timer's coarseness, and a client's short pauses. */
    private static final double BURST_SECONDS = 0.1;

    /** While so many uploads wait, no more are started, so that paced ones cannot take all the memory. */
    private static final int MOST_UPLOADS_WAITING = 16;

    private static final double NEARLY_ALL = 0.9;

    private final Queue<Charge> queue = new ArrayDeque<>();
    private final Queue<Charge> unstarted = new ArrayDeque<>();
    private int uploadsWaiting;
    private volatile double rate = Double.POSITIVE_INFINITY;
    private double balance;
    private long refilledNanos;
    private double spent;
    private long reportedNanos;

    Ceiling(long now) {
        refilledNanos = now;
        reportedNanos = now;
    }

    boolean isSet() {
        return rate < Double.POSITIVE_INFINITY;
    }

    /** Also lets through what is due. An infinite rate is no ceiling. */
    synchronized void setRate(double perSecond, long now) {
        refill(now);
        rate = perSecond;
        advance(now);
    }

    synchronized void charge(Charge charge, long now) {
        advance(now);
        if (queue.isEmpty() && balance >= 0) {
            spend(charge.amount);
            charge.grant(false);
        } else if (charge.purpose == Purpose.START_UPLOAD) {
            unstarted.add(charge);
        } else {
            enqueue(charge);
        }
    }

    synchronized void cancel(Charge charge) {
        if (queue.remove(charge)) {
            uploadsWaiting -= charge.purpose == Purpose.OTHER ? 0 : 1;
        } else {
            unstarted.remove(charge);
        }
    }

    synchronized boolean owesMoreThan(double amount) {
        return balance < -amount;
    }

    /** Takes tokens without waiting, or gives some back. */
    synchronized void spend(double amount) {
        if (isSet()) {
            balance -= amount;
            spent += amount;
        }
    }

    synchronized void advance(long now) {
        refill(now);
        while (true) {
            while (uploadsWaiting < MOST_UPLOADS_WAITING && !unstarted.isEmpty()) {
                enqueue(unstarted.remove());
            }
            if (queue.isEmpty() || balance < 0) {
                return;
            }
            Charge next = queue.remove();
            uploadsWaiting -= next.purpose == Purpose.OTHER ? 0 : 1;
            spend(next.amount);
            next.grant(true);
        }
    }

    private void enqueue(Charge charge) {
        queue.add(charge);
        uploadsWaiting += charge.purpose == Purpose.OTHER ? 0 : 1;
    }

    private void refill(long now) {
        long elapsed = Math.max(0, now - refilledNanos);
        refilledNanos += elapsed;
        balance = isSet() ? Math.min(balance + rate * elapsed / 1e9, rate * BURST_SECONDS) : 0;
    }

    synchronized int waiting() {
        return queue.size() + unstarted.size();
    }

    /** The use since the last call. */
    synchronized QosReport.Use report(long now) {
        double used = Math.max(0, spent) * 1e9 / Math.max(1, now - reportedNanos);
        spent = 0;
        reportedNanos = now;
        return QosReport.Use.newBuilder()
                .setRate(used)
                .setHungry(waiting() > 0 || used >= NEARLY_ALL * rate)
                .build();
    }
}
