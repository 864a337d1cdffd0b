package io.tarn.cli.bench;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.slf4j.LoggerFactory;

/** Deletes a run's data when it closes. Until then, Ctrl-C and SIGTERM interrupt the run and wait for that. */
final class Cleanup implements AutoCloseable {
    private final Folder folder;
    private final Semaphore finished = new Semaphore(0);
    private final Thread hook;
    private volatile boolean closing;
    private boolean cancelled;

    Cleanup(Folder folder) {
        this.folder = folder;
        Thread runner = Thread.currentThread();
        hook = new Thread(() -> {
            if (!closing) {
                runner.interrupt();
            }
            finished.acquireUninterruptibly();
        });
        Runtime.getRuntime().addShutdownHook(hook);
    }

    void cancel() {
        cancelled = true;
    }

    @Override
    public void close() throws IOException {
        closing = true;
        try {
            if (!cancelled) {
                folder.clean();
            }
        } catch (IOException e) {
            // Logged, as the run's own failure would hide this one.
            LoggerFactory.getLogger(Cleanup.class)
                    .warn("Objects may be left in {}", folder.dataset().folder());
            throw e;
        } finally {
            finished.release();
            try {
                Runtime.getRuntime().removeShutdownHook(hook);
            } catch (IllegalStateException _) {
                // The hook is running.
            }
        }
    }
}
