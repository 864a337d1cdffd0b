package io.tarn.objects.digest;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Gathers jobs into batches for the vector lanes. It has no threads: whoever fills a batch, or tires of waiting, hashes
 * it for all its members, so any number of batches can run at once.
 *
 * <p>A batch costs about the same however full it is, so waiting for company saves CPU. That pays only when CPU is short
 * and company comes. So nothing waits unless streams crowd the cores, and the size to wait for is learned: it grows as
 * jobs arrive while others are being hashed, and drops to the number that did come whenever a wait runs out. A lone
 * stream never waits, and one that stalls costs the rest one wait.
 *
 * <p>The monitor guards the fields, and is never held while hashing or waiting.
 */
final class Md5Batcher {
    /** Less than this takes about as long to hash as to hand to another thread. */
    static final int MIN_JOB_BYTES = 32 << 10;

    // A job waits about three times as long as it would take to hash alone.
    private static final long WAIT_NANOS = 300_000;
    private static final long WAIT_NANOS_PER_BYTE = 5;

    /** Slow clients overlap a fast one now and then. When not even a pair forms, the next overlaps prove nothing. */
    private static final int OVERLAPS_IGNORED_AFTER_FAILED_PAIR = 16;

    /** Longer than the lull when uploads that share batches all end together. */
    private static final long CROWD_MEMORY_NANOS = 100_000_000;

    private final int cores;
    private List<Md5Job> waiting = new ArrayList<>();
    private int openStreams;
    private long crowdedUntilNanos = System.nanoTime();
    private int runningBatches;
    private int targetSize = 1;
    private int overlapsToIgnore;

    Md5Batcher(int cores) {
        this.cores = cores;
    }

    /** Counts a stream in, and says whether it is likely to share batches. */
    synchronized boolean streamOpened() {
        openStreams++;
        return isCrowded() || openStreams > cores;
    }

    synchronized void streamClosed() {
        openStreams--;
    }

    /** An upload spends about half its time off the CPU, so it takes two a core before there is none to spare. */
    private synchronized boolean isCrowded() {
        long now = System.nanoTime();
        if (openStreams > 2 * cores) {
            crowdedUntilNanos = now + CROWD_MEMORY_NANOS;
        }
        return crowdedUntilNanos - now > 0;
    }

    /** Hashes whole little-endian blocks into the state. Even an interrupt does not end this early. */
    void hash(int[] state, ByteBuffer blocks) {
        int bytes = blocks.remaining();
        if (bytes < MIN_JOB_BYTES || !blocks.isDirect() || !isCrowded()) {
            ScalarMd5.hash(state, blocks);
            return;
        }
        Md5Job job = new Md5Job(state, blocks);
        List<Md5Job> batch = join(job);
        if (batch.isEmpty() && !await(job, WAIT_NANOS + WAIT_NANOS_PER_BYTE * bytes)) {
            batch = stopWaiting(job);
        }
        if (!batch.isEmpty()) {
            run(batch);
        }
        job.done.join();
    }

    /** Returns the batch if this job fills it. */
    private synchronized List<Md5Job> join(Md5Job job) {
        if (runningBatches > 0 && overlapsToIgnore > 0) {
            overlapsToIgnore--;
        } else if (runningBatches > 0) {
            targetSize = Math.min(targetSize + 1, VectorMd5.LANES);
        }
        waiting.add(job);
        return waiting.size() >= targetSize ? takeBatch() : List.of();
    }

    /** Returns the job's batch, unless another thread has taken it. */
    private synchronized List<Md5Job> stopWaiting(Md5Job job) {
        if (!waiting.contains(job)) {
            return List.of();
        }
        overlapsToIgnore = targetSize == 2 ? OVERLAPS_IGNORED_AFTER_FAILED_PAIR : 0;
        targetSize = waiting.size();
        return takeBatch();
    }

    private List<Md5Job> takeBatch() {
        List<Md5Job> batch = waiting;
        waiting = new ArrayList<>();
        runningBatches++;
        return batch;
    }

    private static boolean await(Md5Job job, long nanos) {
        try {
            return job.done.get(nanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } catch (TimeoutException | ExecutionException e) {
            return false;
        }
    }

    /** Advances all jobs by the length of the shortest, releases those that end there, and goes on with the rest. */
    private void run(List<Md5Job> batch) {
        try {
            while (!batch.isEmpty()) {
                if (batch.size() == 1) {
                    ScalarMd5.hash(batch.getFirst().state, batch.getFirst().data);
                } else {
                    VectorMd5.hash(batch);
                }
                batch.removeIf(job -> !job.data.hasRemaining() && job.done.complete(true));
            }
        } catch (RuntimeException | Error e) {
            batch.forEach(job -> job.done.completeExceptionally(e));
        } finally {
            synchronized (this) {
                runningBatches--;
            }
        }
    }
}
