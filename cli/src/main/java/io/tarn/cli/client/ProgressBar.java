package io.tarn.cli.client;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** A bar that redraws itself on a terminal. In a log it is a plain line now and then. */
final class ProgressBar {
    private static final int WIDTH = 24;
    private static final String ERASE_LINE = "\r\033[K";
    private static final Duration SILENCE = Duration.ofSeconds(2);

    private final PrintWriter err;
    private final boolean terminal;
    private final long intervalNanos;
    private final long startNanos;
    private long shownAtNanos;
    private long outputAtNanos;
    private boolean drawn;

    ProgressBar(PrintWriter err, boolean terminal, long nowNanos) {
        this.err = err;
        this.terminal = terminal;
        this.intervalNanos = (terminal ? Duration.ofMillis(200) : Duration.ofSeconds(10)).toNanos();
        this.startNanos = nowNanos;
        this.shownAtNanos = nowNanos;
        this.outputAtNanos = nowNanos;
    }

    /** The JDK can tell only whether standard input and output are both terminals. */
    static ProgressBar onStandardError(PrintWriter err) {
        String device;
        try {
            device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
        } catch (IOException _) {
            device = "";
        }
        return new ProgressBar(err, device.startsWith("/dev/pts/") || device.startsWith("/dev/tty"), System.nanoTime());
    }

    void update(String verb, long doneBytes, long totalBytes, long nowNanos) {
        if (nowNanos - shownAtNanos < intervalNanos) {
            return;
        }
        shownAtNanos = nowNanos;
        outputAtNanos = nowNanos;
        double share = totalBytes <= 0 ? 1 : Math.min(1, (double) doneBytes / totalBytes);
        String figures = (int) (100 * share) + "%, " + Units.bytes(doneBytes) + " of " + Units.bytes(totalBytes);
        if (terminal) {
            int filled = (int) (WIDTH * share);
            err.print(ERASE_LINE + verb + " [" + "#".repeat(filled) + "-".repeat(WIDTH - filled) + "] " + figures);
            drawn = true;
        } else {
            err.println(verb + ": " + figures);
        }
        err.flush();
    }

    boolean isTerminal() {
        return terminal;
    }

    void noteOutput(long nowNanos) {
        outputAtNanos = nowNanos;
    }

    /** For work whose end is not known. */
    void showWait(long nowNanos) {
        if (terminal && nowNanos - outputAtNanos >= SILENCE.toNanos()) {
            err.print(ERASE_LINE + "Working, " + Units.elapsed(Duration.ofNanos(nowNanos - startNanos)) + " so far");
            err.flush();
            drawn = true;
        }
    }

    void erase() {
        if (drawn) {
            drawn = false;
            err.print(ERASE_LINE);
            err.flush();
        }
    }
}
