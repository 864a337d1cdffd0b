package io.tarn.cache;

import io.tarn.cache.Policy.Candidate;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that changes the cache, and the bounded queue before it. Queued chunks can already be read.
 *
 * <p>The writer falls behind for one of two reasons. If it waits for the disk, the queue fills and then chunks are
 * dropped, so that no reader waits for a disk. If it only lacks a core, because readers have them all, they step aside:
 * dropping would lose most of a first epoch on a small machine. Linux tells the two apart; elsewhere nobody waits.
 */
final class Writer implements AutoCloseable {
    /** Rides out the cleaning of a segment, or a pause of the disk, at the speed of a first epoch. */
    private static final int QUEUE_BYTES = 48 << 20;

    /** Past this backlog readers step aside. A short queue is also cheap for the garbage collector. */
    private static final int BACKLOG_BYTES = 8 << 20;

    /** Bounds the chunks whose threads pause, or wait for room, before the queue. There may be thousands of threads. */
    private static final int WAITING_BYTES = 32 << 20;

    private static final Duration PAUSE = Duration.ofMillis(4);
    private static final int MOST_PAUSES = 50;

    /** The heap that a queued task takes beside its chunk. */
    private static final int TASK_BYTES = 256;

    private final SegmentLog log;
    private final SegmentFiles files;
    private final Faults faults;
    private final BlockingQueue<Runnable> queue = new LinkedBlockingQueue<>();
    private final Semaphore room = new Semaphore(QUEUE_BYTES);
    private final Semaphore waitingRoom = new Semaphore(WAITING_BYTES);
    private final Map<Chunk, byte[]> queued = new ConcurrentHashMap<>();
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            queue,
            Thread.ofPlatform().name("cache-writer").daemon().factory());

    private volatile @Nullable ThreadActivity activity;

    Writer(SegmentLog log, SegmentFiles files, Faults faults) {
        this.log = log;
        this.files = files;
        this.faults = faults;
    }

    /** A chunk leaves the queue only after it has entered the table. */
    byte @Nullable [] queued(Chunk chunk) {
        return queued.get(chunk);
    }

    /** Queues the chunk unless the disk is too far behind. */
    boolean offer(Candidate candidate, byte[] stored) {
        if (lacksACore() && waitingRoom.tryAcquire(stored.length)) {
            for (int pauses = 0; pauses < MOST_PAUSES && lacksACore(); pauses++) LockSupport.parkNanos(PAUSE.toNanos());
            waitingRoom.release(stored.length);
        }
        if (!room.tryAcquire(TASK_BYTES + stored.length)) return false;
        var _ = admit(candidate, stored);
        return true;
    }

    private boolean lacksACore() {
        ThreadActivity known = activity;
        return QUEUE_BYTES - room.availablePermits() > BACKLOG_BYTES && known != null && !known.mayWaitForDisk();
    }

    /** Fetches the chunk in its turn, and waits for room in the queue. The result says whether it was cached. */
    CompletableFuture<Boolean> put(Candidate candidate, Supplier<byte[]> fetch) {
        int bytes = ChunkFormat.storedBytes(candidate.chunk().length());
        waitingRoom.acquireUninterruptibly(bytes);
        try {
            byte[] stored = fetch.get();
            room.acquireUninterruptibly(TASK_BYTES + stored.length);
            return admit(candidate, stored);
        } finally {
            waitingRoom.release(bytes);
        }
    }

    private CompletableFuture<Boolean> admit(Candidate candidate, byte[] stored) {
        queued.put(candidate.chunk(), stored);
        return start(TASK_BYTES + stored.length, () -> {
            try {
                return log.admit(candidate, stored);
            } finally {
                queued.remove(candidate.chunk(), stored);
            }
        });
    }

    /** Runs the change on the writer's thread, unless the disk is too far behind. */
    void offer(Runnable change) {
        if (room.tryAcquire(TASK_BYTES)) {
            var _ = start(TASK_BYTES, succeeding(change));
        }
    }

    CompletableFuture<Boolean> submit(BooleanSupplier change) {
        room.acquireUninterruptibly(TASK_BYTES);
        return start(TASK_BYTES, change);
    }

    /** Loads the index. Readers do not step aside for that, which may take many seconds. */
    CompletableFuture<Void> restore(LongPredicate wasIssued) {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        files.restore(log, wasIssued);
                    } catch (RuntimeException e) {
                        faults.report("cannot load its index", e);
                    }
                    activity = new ThreadActivity();
                },
                thread);
    }

    /** Runs the change after all that are queued, and returns when it and they would outlive the process. */
    void run(Runnable change) {
        submit(succeeding(() -> {
                    change.run();
                    files.flush();
                }))
                .join();
    }

    private static BooleanSupplier succeeding(Runnable change) {
        return () -> {
            change.run();
            return true;
        };
    }

    private CompletableFuture<Boolean> start(int bytes, BooleanSupplier change) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return change.getAsBoolean();
                    } catch (RuntimeException | Error e) {
                        faults.report("failed", e);
                        throw e;
                    } finally {
                        room.release(bytes);
                        if (queue.isEmpty()) files.flush();
                    }
                },
                thread);
    }

    /** Finishes what is queued. */
    @Override
    public void close() {
        thread.close();
    }
}
