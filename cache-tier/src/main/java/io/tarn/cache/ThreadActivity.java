package io.tarn.cache;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the kernel says of the platform thread that made this. See proc_pid_stat(5). */
final class ThreadActivity {
    private static final Duration FRESH = Duration.ofMillis(2);

    private final @Nullable Path stat = ownStat();
    private volatile long freshUntilNanos = System.nanoTime();
    private volatile boolean waiting = true;

    private static @Nullable Path ownStat() {
        try {
            return Path.of("/proc/thread-self/stat").toRealPath();
        } catch (IOException e) {
            return null;
        }
    }

    /** True also if it cannot be known. */
    boolean mayWaitForDisk() {
        if (stat == null || System.nanoTime() - freshUntilNanos < 0) return waiting;
        freshUntilNanos = System.nanoTime() + FRESH.toNanos();
        try {
            String line = Files.readString(stat, StandardCharsets.ISO_8859_1);
            waiting = line.startsWith(") D", line.lastIndexOf(')'));
        } catch (IOException e) {
            waiting = true;
        }
        return waiting;
    }
}
