package io.tarn.cli;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** From its making until it is closed, SIGTERM and Ctrl-C ask the program to stop, and wait for it. */
final class Shutdown implements AutoCloseable {
    private final Duration patience;
    private final CountDownLatch asked = new CountDownLatch(1);
    private final CountDownLatch finished = new CountDownLatch(1);

    /** Giving up after the patience is safe: it is no worse than a crash. */
    Shutdown(Duration patience) {
        this.patience = patience;
        Runtime.getRuntime().addShutdownHook(new Thread(this::holdExit, "shutdown"));
    }

    void awaitSignal() throws InterruptedException {
        asked.await();
    }

    private void holdExit() {
        asked.countDown();
        try {
            if (!finished.await(patience.toSeconds(), TimeUnit.SECONDS)) {
                LoggerFactory.getLogger(Shutdown.class).warn("Stopping without waiting for unfinished work");
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        finished.countDown();
    }
}
