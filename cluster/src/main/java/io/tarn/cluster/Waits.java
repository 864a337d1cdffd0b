package io.tarn.cluster;

import io.tarn.cluster.StoreException.Reason;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Waiting for callers that have no use for InterruptedException: only closing interrupts them. */
final class Waits {
    private Waits() {}

    static StoreException stopping() {
        return new StoreException(Reason.UNAVAILABLE, "The server is stopping.");
    }

    static StoreException interrupted() {
        Thread.currentThread().interrupt();
        return stopping();
    }

    static void sleep(Duration time) {
        try {
            Thread.sleep(time);
        } catch (InterruptedException _) {
            throw interrupted();
        }
    }

    /** Null if the time ran out. */
    static <T> @Nullable T result(Future<T> future, Duration time) throws ExecutionException {
        try {
            return future.get(time.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException _) {
            return null;
        } catch (InterruptedException _) {
            throw interrupted();
        }
    }

    /** Waits on a monitor that the caller holds. False if the time ran out. */
    static boolean until(Object monitor, BooleanSupplier condition, long deadlineNanos) {
        while (!condition.getAsBoolean()) {
            long left = deadlineNanos - System.nanoTime();
            if (left <= 0) {
                return false;
            }
            try {
                TimeUnit.NANOSECONDS.timedWait(monitor, left);
            } catch (InterruptedException _) {
                throw interrupted();
            }
        }
        return true;
    }

    /** Waits even if interrupted, so that nothing outlives closing. */
    static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException _) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    static long nanosAfter(Duration time) {
        return System.nanoTime() + time.toNanos();
    }

    static boolean isPast(long nanos) {
        return System.nanoTime() - nanos >= 0;
    }
}
