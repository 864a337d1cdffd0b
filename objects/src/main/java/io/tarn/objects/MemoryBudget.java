package io.tarn.objects;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lends pooled direct buffers. Past the budget, callers wait their turn, and then get {@code BUSY}. */
final class MemoryBudget {
    private static final int SMALLEST_SHIFT = 12;
    private static final int LARGEST_SHIFT = 20;

    // Each has a container to itself, and so a file on k+m nodes.
    private static final int MOST_LONG_UPLOADS = 1024;

    // Counted in sixteenths of what uploads leave. Chunks halve with each one in use from here on.
    private static final int SHRINK_FROM = 4;
    private static final int NO_SPARE_FROM = 8;

    private final Duration patience;
    private final int totalPages;
    private final Semaphore pages;
    // Uploads get only a part, so that a crowd of slow ones can't stop reads.
    private final Semaphore uploadPages;
    private final Semaphore longUploads = new Semaphore(MOST_LONG_UPLOADS, true);
    private final AtomicLong roomForIdleBytes;
    // Stacks, one for each power of two: the buffer last returned is the likeliest to be in the CPU's cache.
    private final List<Deque<ByteBuffer>> idle = Stream.<Deque<ByteBuffer>>generate(ConcurrentLinkedDeque::new)
            .limit(LARGEST_SHIFT + 1)
            .toList();

    MemoryBudget(long bytes, Duration patience) {
        this.patience = patience;
        totalPages = Math.toIntExact(bytes >> SMALLEST_SHIFT);
        pages = new Semaphore(totalPages, true);
        uploadPages = new Semaphore(mostUploadPages(), true);
        roomForIdleBytes = new AtomicLong(bytes / 4);
    }

    /** A buffer whose limit is {@code bytes}, at most 1 MiB. */
    Chunk forRead(int bytes) {
        int shift = shiftFor(bytes);
        acquire(pages, pagesIn(shift));
        return lend(bytes, shift);
    }

    /**
     * The next chunk of a stream that has this much left. A stalled client keeps its chunks, so the more that reads
     * hold, the smaller the new ones are, down to a page.
     */
    Chunk forStream(long remainingBytes) {
        int halvings = Math.max(0, sixteenthsHeldByReads() - SHRINK_FROM + 1);
        return forRead((int) Math.min(remainingBytes, Math.max(1 << SMALLEST_SHIFT, Content.CHUNK_BYTES >> halvings)));
    }

    private int sixteenthsHeldByReads() {
        int room = totalPages - (mostUploadPages() - uploadPages.availablePermits());
        return (int) (16L * (room - pages.availablePermits()) / room);
    }

    private int mostUploadPages() {
        return totalPages / 4 * 3;
    }

    /** As {@link #forRead}, but null if memory is short, or others are waiting. */
    @Nullable
    Chunk spare(int bytes) {
        int shift = shiftFor(bytes);
        boolean plenty = sixteenthsHeldByReads() < NO_SPARE_FROM && !pages.hasQueuedThreads();
        return plenty && pages.tryAcquire(pagesIn(shift)) ? lend(bytes, shift) : null;
    }

    private Chunk lend(int bytes, int shift) {
        ByteBuffer buffer = take(shift);
        return new Chunk(buffer.clear().limit(bytes), () -> giveBack(buffer, shift));
    }

    /** A long upload is one that will fill its buffer more than once. */
    Turns forUpload(int bytes, boolean isLong) {
        if (isLong) {
            acquire(longUploads, 1);
        }
        Turns turns = new Turns(shiftFor(bytes), isLong);
        try {
            turns.begin();
            return turns;
        } catch (RuntimeException e) {
            turns.close();
            throw e;
        }
    }

    /**
     * One upload's buffer. While others wait, it is passed on each time that it has been emptied. So a burst larger than
     * the budget moves as a whole, and nobody waits for another's end. An upload that has begun is never refused.
     */
    final class Turns implements AutoCloseable {
        private final int shift;
        private final boolean isLong;
        private boolean hasShare;
        private boolean used;
        private @Nullable ByteBuffer buffer;

        private Turns(int shift, boolean isLong) {
            this.shift = shift;
            this.isLong = isLong;
        }

        private void begin() {
            acquire(uploadPages, pagesIn(shift));
            hasShare = true;
            acquire(pages, pagesIn(shift));
            buffer = take(shift);
        }

        /** An empty buffer, in place of the last. */
        ByteBuffer next() {
            if (buffer == null || (used && (uploadPages.hasQueuedThreads() || pages.hasQueuedThreads()))) {
                release();
                uploadPages.acquireUninterruptibly(pagesIn(shift));
                hasShare = true;
                pages.acquireUninterruptibly(pagesIn(shift));
                buffer = take(shift);
            }
            used = true;
            return buffer.clear();
        }

        private void release() {
            if (buffer != null) {
                giveBack(buffer, shift);
                buffer = null;
            }
            if (hasShare) {
                uploadPages.release(pagesIn(shift));
                hasShare = false;
            }
        }

        /** Call it once. */
        @Override
        public void close() {
            release();
            if (isLong) {
                longUploads.release();
            }
        }
    }

    private void acquire(Semaphore semaphore, int permits) {
        try {
            if (semaphore.tryAcquire(permits, patience.toNanos(), TimeUnit.NANOSECONDS)) {
                return;
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        throw new StoreException(Reason.BUSY, "Too many transfers are under way. Please reduce your request rate.");
    }

    private ByteBuffer take(int shift) {
        ByteBuffer buffer = idle.get(shift).pollFirst();
        if (buffer == null) {
            return ByteBuffer.allocateDirect(1 << shift);
        }
        roomForIdleBytes.addAndGet(buffer.capacity());
        return buffer;
    }

    private void giveBack(ByteBuffer buffer, int shift) {
        if (roomForIdleBytes.addAndGet(-buffer.capacity()) < 0) {
            dropIdleBuffers(shift);
        }
        idle.get(shift).addFirst(buffer);
        pages.release(pagesIn(shift));
    }

    /** Other sizes go first: they are left over from an earlier workload. */
    private void dropIdleBuffers(int shift) {
        for (int step = 1; step <= idle.size() && roomForIdleBytes.get() < 0; ) {
            ByteBuffer dropped = idle.get((shift + step) % idle.size()).pollLast();
            if (dropped == null) {
                step++;
            } else {
                roomForIdleBytes.addAndGet(dropped.capacity());
            }
        }
    }

    private static int shiftFor(int bytes) {
        return Math.max(SMALLEST_SHIFT, Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(1, bytes) - 1));
    }

    private static int pagesIn(int shift) {
        return 1 << (shift - SMALLEST_SHIFT);
    }
}
