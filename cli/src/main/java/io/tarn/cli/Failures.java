package io.tarn.cli;

import io.tarn.cluster.StoreException;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.concurrent.CompletionException;

/** Tells the user why a command failed: in one line, unless the cause is a bug. */
final class Failures {
    private Failures() {}

    static void report(Throwable failure, PrintWriter err) {
        Throwable cause = failure.getCause();
        String message = failure.getMessage();
        switch (failure) {
            case CompletionException _, UncheckedIOException _ when cause != null -> report(cause, err);
            // The message of these three is only the path.
            case AccessDeniedException e -> report(e.getFile() + ": permission denied", err);
            case NoSuchFileException e -> report(e.getFile() + ": no such file or folder", err);
            case FileAlreadyExistsException e -> report(e.getFile() + " is not a folder", err);
            case IOException _, IllegalArgumentException _, IllegalStateException _, StoreException _
            when message != null -> report(message, err);
            default -> failure.printStackTrace(err);
        }
    }

    static void report(String reason, PrintWriter err) {
        err.println("tarn: " + Terminal.printable(reason));
    }
}
