package io.tarn.objects.digest;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands out the MD5s of a store's uploads. Thread-safe.
 *
 * <p>One MD5 is a chain of dependent steps that nothing speeds up, but a vector runs several side by side for little
 * more than the cost of one. So while there are cores to spare each upload gets the JDK's MD5, and past that, large
 * uploads share vector lanes.
 *
 * <p>Vector code is a hundred times slower than scalar until C2 has compiled it, and stays so on some machines. The
 * first large upload therefore starts a background trial, and lanes are used only once that has seen them win.
 */
public final class Md5Lanes implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Md5Lanes.class);

    // An idle JIT needs a few dozen rounds. The rest allow for one that is busy with a starting server.
    private static final int TRIAL_ROUNDS = 1000;
    private static final int TRIAL_BYTES = 8 << 10;
    private static final Duration TRIAL_PAUSE = Duration.ofMillis(5);

    private final Md5Batcher batcher = new Md5Batcher(Runtime.getRuntime().availableProcessors());
    private final AtomicBoolean trialStarted = new AtomicBoolean();
    private volatile boolean lanesWin;
    private volatile boolean closed;

    /** Starts a hash. The expected size only picks the method; it is negative if unknown. */
    public Md5 open(long expectedBytes) {
        if (expectedBytes >= 0 && expectedBytes < Md5Batcher.MIN_JOB_BYTES) {
            return new JdkMd5(() -> {});
        }
        if (trialStarted.compareAndSet(false, true)) {
            Thread.ofPlatform().daemon().name("md5-trial").start(this::runTrial);
        }
        boolean crowded = batcher.streamOpened();
        AtomicBoolean open = new AtomicBoolean(true);
        Runnable onClose = () -> {
            if (open.getAndSet(false)) {
                batcher.streamClosed();
            }
        };
        return crowded && lanesWin ? new LaneMd5(batcher, onClose) : new JdkMd5(onClose);
    }

    /** Ends the trial if it is still running. Open hashes go on working. */
    @Override
    public void close() {
        closed = true;
    }

    private void runTrial() {
        try {
            ByteBuffer data = ByteBuffer.allocateDirect(TRIAL_BYTES);
            long scalarNanos = Long.MAX_VALUE; // the best so far, so that a pause cannot hand the lanes a win
            for (int round = 0; round < TRIAL_ROUNDS && !lanesWin && !closed; round++) {
                scalarNanos = Math.min(scalarNanos, nanosToHash(data, Md5Lanes::hashOneByOne));
                lanesWin = nanosToHash(data, VectorMd5::hash) < scalarNanos;
                Thread.sleep(TRIAL_PAUSE);
            }
            LOG.debug("MD5 on vector lanes: {}", lanesWin);
        } catch (NoClassDefFoundError e) {
            LOG.info("Uploads are hashed one by one, as the Vector API is not loaded");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static void hashOneByOne(List<Md5Job> jobs) {
        jobs.forEach(job -> ScalarMd5.hash(job.state, job.data));
    }

    private static long nanosToHash(ByteBuffer data, Consumer<List<Md5Job>> hasher) {
        List<Md5Job> jobs = Stream.generate(() -> data.slice().order(ByteOrder.LITTLE_ENDIAN))
                .limit(VectorMd5.LANES)
                .map(blocks -> new Md5Job(ScalarMd5.initialState(), blocks))
                .toList();
        long start = System.nanoTime();
        hasher.accept(jobs);
        return System.nanoTime() - start;
    }
}
