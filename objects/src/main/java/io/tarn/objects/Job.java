package io.tarn.objects;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one kind of background work on a thread of its own, one step at a time. */
public final class Job implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Job.class);
    private static final Duration REST_AFTER_FAILURE = Duration.ofSeconds(10);
    private static final Duration REST_AFTER_OUTAGE = Duration.ofSeconds(1);

    private final BooleanSupplier step;
    private final Lock oneAtATime = new ReentrantLock(true);
    // Never an interrupt: that would close whichever file the step is using.
    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread thread;

    private Job(String name, Duration rest, BooleanSupplier step) {
        this.step = step;
        this.thread = Thread.ofPlatform().daemon().name(name).unstarted(() -> run(name, rest));
    }

    /** Steps for as long as the step says that it found work, then rests. */
    public static Job draining(String name, Duration rest, BooleanSupplier step) {
        Job job = new Job(name, rest, step);
        job.thread.start();
        return job;
    }

    public static Job repeating(String name, Duration rest, Runnable step) {
        return draining(name, rest, () -> {
            step.run();
            return false;
        });
    }

    public boolean step() {
        oneAtATime.lock();
        try {
            return step.getAsBoolean();
        } finally {
            oneAtATime.unlock();
        }
    }

    private void run(String name, Duration rest) {
        boolean inOutage = false;
        try {
            for (Duration wait = Duration.ZERO; !closed.await(wait.toNanos(), TimeUnit.NANOSECONDS); ) {
                try {
                    wait = step() ? Duration.ZERO : rest;
                    inOutage = false;
                } catch (RuntimeException e) {
                    boolean outage = e instanceof StoreException refusal && refusal.reason() == Reason.UNAVAILABLE;
                    if (!outage) {
                        log.warn("Background work ({}) failed and will be tried again", name, e);
                    } else if (!inOutage && closed.getCount() > 0) {
                        log.warn("Background work ({}) waits: {}", name, e.getMessage());
                    }
                    inOutage = outage;
                    wait = outage ? REST_AFTER_OUTAGE : REST_AFTER_FAILURE;
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits for the step under way. */
    @Override
    public void close() {
        closed.countDown();
        try {
            thread.join();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
