package io.tarn.objects.crypto;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;

/** Lends a bounded number of arrays for stored frames on their way out. A holder waits for nothing but its own read. */
public final class Spans {
    private final Semaphore available;
    private final int bytes;
    private final Deque<byte[]> idle = new ConcurrentLinkedDeque<>();

    public Spans(int count, int bytes) {
        this.available = new Semaphore(count);
        this.bytes = bytes;
    }

    public byte[] take() {
        available.acquireUninterruptibly();
        byte[] span = idle.pollFirst();
        return span == null ? new byte[bytes] : span;
    }

    public void give(byte[] span) {
        idle.addFirst(span);
        available.release();
    }
}
