package io.tarn.gateway.audit;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;

/**
 * Lines that wait to be written, within an allowance of bytes. Adding one never waits, and past the allowance it only
 * counts. The allowance grows as the backlog is drained, so it bounds the memory as well as the rate.
 */
final class Backlog {
    private final long burstBytes;
    private final long bytesPerDrain;
    private final AtomicLong allowance;
    private final AtomicLong dropped = new AtomicLong();
    private final Queue<String> lines = new ConcurrentLinkedQueue<>();

    Backlog(long burstBytes, long bytesPerDrain) {
        this.burstBytes = burstBytes;
        this.bytesPerDrain = bytesPerDrain;
        this.allowance = new AtomicLong(burstBytes);
    }

    void offer(Supplier<String> line) {
        if (allowance.get() <= 0) {
            dropped.incrementAndGet();
            return;
        }
        String text = line.get();
        allowance.addAndGet(-text.length());
        lines.add(text);
    }

    /** Moves the lines, and returns how many were dropped since the last time. */
    long drainTo(StringBuilder text) {
        for (String line = lines.poll(); line != null; line = lines.poll()) {
            text.append(line);
        }
        allowance.updateAndGet(left -> Math.min(burstBytes, left + bytesPerDrain));
        return dropped.getAndSet(0);
    }
}
