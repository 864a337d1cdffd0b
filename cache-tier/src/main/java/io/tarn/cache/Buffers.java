package io.tarn.cache;

import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.function.Function;

/** A bounded number of direct buffers that hold one stored chunk each, allocated when first needed. */
final class Buffers {
    private final Semaphore available;
    private final Deque<ByteBuffer> free = new ConcurrentLinkedDeque<>();

    Buffers(int count) {
        available = new Semaphore(count);
    }

    <T> T lend(int bytes, Function<ByteBuffer, T> borrower) {
        available.acquireUninterruptibly();
        ByteBuffer buffer = free.pollFirst();
        try {
            if (buffer == null) buffer = ByteBuffer.allocateDirect(ChunkFormat.STORED_CHUNK_BYTES);
            return borrower.apply(buffer.clear().limit(bytes));
        } finally {
            // The one used last is likeliest to be in the processor's cache.
            if (buffer != null) free.addFirst(buffer);
            available.release();
        }
    }
}
