package io.tarn.gateway.payload;

import io.tarn.gateway.protocol.S3Error;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Bounds the heap that requests' bodies, and what is parsed from them, take together. A full heap ends the process. */
public final class HeapBudget {
    /** Under the 60 seconds after which AWS's clients give up on a silent server. */
    public static final Duration PATIENCE = Duration.ofSeconds(25);

    private final Semaphore heap;
    private final Duration patience;

    /** @param inTurn whether a request that would fit waits behind a larger one that does not */
    public HeapBudget(int bytes, boolean inTurn, Duration patience) {
        this.heap = new Semaphore(bytes, inTurn);
        this.patience = patience;
    }

    public Share emptyShare() {
        return new Share();
    }

    /** One request's part of the budget, for its own thread. */
    public final class Share implements AutoCloseable {
        private int heldBytes;

        /** Grows or shrinks to this size. Without room it waits, and then throws {@code SlowDown}. */
        public void resize(int bytes) {
            resize(bytes, patience);
        }

        /** As {@link #resize}, without the wait. */
        public void resizeNow(int bytes) {
            resize(bytes, Duration.ZERO);
        }

        private void resize(int bytes, Duration wait) {
            if (bytes < heldBytes) {
                heap.release(heldBytes - bytes);
            } else if (bytes > heldBytes && !acquire(bytes - heldBytes, wait)) {
                throw S3Error.SlowDown.because(
                        "Too many large requests are under way. Please reduce your request rate.");
            }
            heldBytes = bytes;
        }

        private boolean acquire(int bytes, Duration wait) {
            try {
                return wait.isZero()
                        ? heap.tryAcquire(bytes)
                        : heap.tryAcquire(bytes, wait.toNanos(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                return false;
            }
        }

        @Override
        public void close() {
            resizeNow(0);
        }
    }
}
