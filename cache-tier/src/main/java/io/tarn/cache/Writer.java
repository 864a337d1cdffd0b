package io.tarn.cache;

import io.tarn.cache.Policy.Candidate;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The one thread that changes the cache, and the bounded queue before it. Queued chunks can already be read. */
final class Writer implements AutoCloseable {
    /** Rides out the cleaning of a segment, or a pause of the disk, at the speed of a first epoch. */
    private static final int QUEUE_BYTES = 48 << 20;

    /** The heap that a queued task takes beside its chunk. */
    private static final int TASK_BYTES = 256;

    private final SegmentLog log;
    private final SegmentFiles files;
    private final Faults faults;
    private final BlockingQueue<Runnable> queue = new LinkedBlockingQueue<>();
    private final Semaphore room = new Semaphore(QUEUE_BYTES);
    private final Map<Chunk, byte[]> queued = new ConcurrentHashMap<>();
    private final LongAdder dropped = new LongAdder();
    private final ThreadPoolExecutor thread = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            queue,
            Thread.ofPlatform().name("cache-writer").daemon().factory());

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
        if (!room.tryAcquire(TASK_BYTES + stored.length)) {
            dropped.increment();
            return false;
        }
        var _ = admit(candidate, stored);
        return true;
    }

    /** Waits for room in the queue. The result says whether the chunk was cached. */
    CompletableFuture<Boolean> put(Candidate candidate, byte[] stored) {
        room.acquireUninterruptibly(TASK_BYTES + stored.length);
        return admit(candidate, stored);
    }

    private CompletableFuture<Boolean> admit(Candidate candidate, byte[] stored) {
        queued.put(candidate.chunk(), stored);
        return start(TASK_BYTES + stored.length, () -> {
            try {
                return log.admit(candidate, stored);
            } finally {
                queued.remove(candidate.chunk());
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

    /** Runs the change after all that are queued, and returns when it and they would outlive the process. */
    void run(Runnable change) {
        submit(succeeding(() -> {
                    change.run();
                    files.flush();
                }))
                .join();
    }

    static BooleanSupplier succeeding(Runnable change) {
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

    long dropped() {
        return dropped.sum();
    }

    /** Finishes what is queued. */
    @Override
    public void close() {
        thread.close();
    }
}
