package io.tarn.placement;

import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;

/**
 * A fixed number of page-aligned direct buffers, each allocated when first needed and grown to the largest request. The
 * one returned last is lent first, as it is likeliest to be in the processor's cache. Borrowers must wait for nothing
 * but disks, so that a slow client never holds up the others.
 */
final class BufferPool {
    private final Semaphore available;
    private final Deque<ByteBuffer> free = new ConcurrentLinkedDeque<>();

    BufferPool(int buffers) {
        available = new Semaphore(buffers);
    }

    ByteBuffer take(int bytes) {
        available.acquireUninterruptibly();
        ByteBuffer buffer = free.pollFirst();
        if (buffer != null && buffer.capacity() >= bytes) return buffer.clear();
        try {
            // Doubling keeps the outgrown buffers, which wait for the collector, smaller than the live one.
            int capacity = Integer.highestOneBit(Math.max(bytes, Page.BYTES) * 2 - 1);
            if (capacity >= HugePages.BYTES) return HugePages.allocate(capacity);
            return ByteBuffer.allocateDirect(capacity + Page.BYTES).alignedSlice(Page.BYTES);
        } catch (RuntimeException | OutOfMemoryError e) {
            available.release();
            throw e;
        }
    }

    /** In place of {@link #give}, for a buffer that may still be in use. */
    void writeOff() {
        available.release();
    }

    void give(ByteBuffer buffer) {
        free.addFirst(buffer);
        available.release();
    }
}
