package io.tarn.placement;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/**
 * The threads that wait for one local disk, and the watch on its calls.
 *
 * <p>A call that is stuck in the kernel cannot be ended. So once one has taken too long the disk is <em>hung</em>: those
 * who wait for these threads are told that their calls failed, and new calls fail at once, until every call that was
 * given up has returned. Such a call still has its buffer. A late write of other bytes fails its checksum, in pages that
 * were never acknowledged or are known to be damaged. A late read would spoil the next borrower's bytes, so its buffer
 * must be written off.
 */
final class DiskThreads implements AutoCloseable {
    /** Enough for a few whole rows of shards at once, so that their syncs share the file system's journal commit. */
    static final int THREADS = 16;

    static final Duration PATIENCE = Duration.ofSeconds(10);

    /** A call under way. Only {@link #look} uses its fields, so that a call costs no clock. */
    final class Watched implements AutoCloseable {
        private final Thread caller = Thread.currentThread();
        private boolean seen;
        private long seenAt;
        private boolean givenUp;

        /**
         * A virtual thread reads off its carrier, so one that could run is queueing for a core. It looks the same while
         * stuck opening a file, or reading NFS. That is left to the heartbeat's inspection, on a platform thread.
         */
        private boolean awaitsCore() {
            return caller.isVirtual() && caller.getState() == Thread.State.RUNNABLE;
        }

        @Override
        public void close() {
            running.remove(this);
        }
    }

    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS,
            THREADS,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("tarn-disk-", 1).daemon().factory());
    private final Set<Watched> running = ConcurrentHashMap.newKeySet();
    private final Set<CompletableFuture<?>> awaited = ConcurrentHashMap.newKeySet();
    private volatile boolean hung;

    DiskThreads() {
        threads.allowCoreThreadTimeOut(true);
    }

    static Node.Unreachable silence() {
        return new Node.Unreachable("its disk does not answer");
    }

    boolean isHung() {
        return hung;
    }

    /** For a call on the caller's own thread, which nothing can take back. */
    Watched watch() throws IOException {
        if (hung) throw silence();
        return begin();
    }

    private Watched begin() {
        Watched call = new Watched();
        running.add(call);
        return call;
    }

    /** @param start makes one task for the executor, which must do nothing if its result is in before it starts */
    @SuppressWarnings("UndefinedEquals") // A CompletableFuture equals only itself.
    <T> CompletableFuture<T> start(Function<Executor, CompletableFuture<T>> start) {
        if (hung) return CompletableFuture.failedFuture(failure());
        CompletableFuture<T> result = start.apply(task -> threads.execute(() -> {
            try (var _ = begin()) {
                task.run();
            }
        }));
        awaited.add(result);
        return result.whenComplete((_, _) -> awaited.remove(result));
    }

    private static CompletionException failure() {
        return new CompletionException(new UncheckedIOException(silence()));
    }

    /** Call about once a second. */
    synchronized void look(long nowNanos) {
        boolean stuck = false;
        for (Watched call : running) {
            if (!call.seen || call.awaitsCore()) call.seenAt = nowNanos;
            call.seen = true;
            stuck |= call.givenUp || nowNanos - call.seenAt >= PATIENCE.toNanos();
        }
        hung = stuck;
        if (!stuck) return;
        awaited.forEach(result -> result.completeExceptionally(failure()));
        running.forEach(call -> call.givenUp = true);
    }

    @Override
    public void close() {
        threads.shutdown();
        try {
            if (!hung) {
                var _ = threads.awaitTermination(PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
