package io.tarn.cli.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A simulated accelerator and its data loader, whose readers stay at most two batches each ahead, as PyTorch's do. */
final class Accelerator {
    private static final int BATCHES_AHEAD_PER_READER = 2;

    /** How soon a waiting thread sees that the trial is over. */
    private static final long POLL_MILLIS = 50;

    private final Model model;
    private final Load.Work readSample;
    private final int readers;
    private final Timeline timeline;
    private final Semaphore room;
    private final AtomicLong samples = new AtomicLong();
    private final BlockingQueue<Long> loadedAtNanos = new LinkedBlockingQueue<>();

    Accelerator(Model model, Load.Work readSample, int readers, Timeline timeline) {
        this.model = model;
        this.readSample = readSample;
        this.readers = readers;
        this.timeline = timeline;
        room = new Semaphore(readers * BATCHES_AHEAD_PER_READER * model.batch);
    }

    List<Crew.Task> tasks() {
        List<Crew.Task> tasks = new ArrayList<>(Collections.<Crew.Task>nCopies(readers, this::load));
        tasks.add(_ -> compute());
        return tasks;
    }

    private boolean load(Connection connection) throws IOException, InterruptedException {
        if (room.tryAcquire(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
            readSample.request(connection);
            if (samples.incrementAndGet() % model.batch == 0) {
                loadedAtNanos.add(System.nanoTime());
            }
        }
        return true;
    }

    private boolean compute() throws InterruptedException {
        Long loadedAt = loadedAtNanos.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
        if (loadedAt != null) {
            TimeUnit.NANOSECONDS.sleep(timeline.step(loadedAt) - System.nanoTime());
            room.release(model.batch);
        }
        return true;
    }

    /** For after the trial. Batches that its thread was too late to take count too. */
    double busyShare() {
        for (Long loadedAt; (loadedAt = loadedAtNanos.poll()) != null; ) {
            timeline.step(loadedAt);
        }
        return timeline.busyShare();
    }
}
