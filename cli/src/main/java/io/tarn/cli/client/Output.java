package io.tarn.cli.client;

import io.tarn.cli.Terminal;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Where a command's answers go: to standard output, as text that is safe for a terminal or as JSON. */
public final class Output implements AutoCloseable {
    private static final Duration TICK = Duration.ofMillis(500);

    private final PrintWriter out;
    private final boolean json;
    private final ProgressBar bar;
    private @Nullable Thread ticker;
    private boolean closed;

    Output(PrintWriter out, PrintWriter err, boolean json) {
        this.out = out;
        this.json = json;
        this.bar = ProgressBar.onStandardError(err);
    }

    /** Prints the answer with {@code --json}, and otherwise runs the action, which calls {@link #line}. */
    public void show(Json answer, Runnable forPeople) {
        if (json) {
            line(answer.toString());
        } else {
            forPeople.run();
        }
    }

    public void show(Json answer, String forPeople) {
        line(json ? answer.toString() : forPeople);
    }

    public synchronized void line(String text) {
        bar.erase();
        bar.noteOutput(System.nanoTime());
        out.println(Terminal.printable(text));
        if (out.checkError()) {
            throw new UncheckedIOException(
                    new IOException("cannot write the output: it is closed, or its disk is full"));
        }
    }

    /** Says on standard error how far the work is. Any thread may call it, at any rate. */
    public synchronized void progress(String verb, long doneBytes, long totalBytes) {
        bar.update(verb, doneBytes, totalBytes, System.nanoTime());
    }

    /** From now on, a terminal shows that work goes on whenever nothing else is shown for a while. */
    synchronized void showWaits() {
        if (ticker == null && bar.isTerminal()) {
            ticker = Thread.ofPlatform().daemon().start(() -> {
                while (tick()) {
                    LockSupport.parkNanos(TICK.toNanos());
                }
            });
        }
    }

    private synchronized boolean tick() {
        if (!closed) {
            bar.showWait(System.nanoTime());
        }
        return !closed;
    }

    @Override
    public synchronized void close() {
        closed = true;
        bar.erase();
    }
}
