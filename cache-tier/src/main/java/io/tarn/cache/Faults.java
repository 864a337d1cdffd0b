package io.tarn.cache;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts the cache disks' faults, and logs a few: a dead disk has one for every read. */
final class Faults {
    interface Action {
        void run() throws IOException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(CacheTier.class);
    private static final Duration QUIET = Duration.ofSeconds(10);

    private final AtomicLong count = new AtomicLong();
    private volatile long quietUntilNanos = System.nanoTime();

    void report(String what, Object cause) {
        count.incrementAndGet();
        if (System.nanoTime() - quietUntilNanos < 0) return;
        quietUntilNanos = System.nanoTime() + QUIET.toNanos();
        LOG.warn("The cache {}, which costs only speed: {}", what, String.valueOf(cause));
    }

    /** Returns whether the action succeeded. */
    boolean attempt(String what, Action action) {
        try {
            action.run();
            return true;
        } catch (IOException e) {
            report("cannot " + what, e);
            return false;
        }
    }

    long count() {
        return count.get();
    }
}
