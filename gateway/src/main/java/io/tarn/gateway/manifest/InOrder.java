package io.tarn.gateway.manifest;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Runs tasks side by side, and hands their results to the thread that added them, in that order. The threads are
 * platform threads: hashing would keep a virtual thread's carrier from every other request.
 */
public final class InOrder<T> implements AutoCloseable {
    /** Enough to keep the threads busy behind one slow task, in little memory. */
    private static final int MAX_WAITING = 4096;

    private static final int THREADS = Math.clamp(Runtime.getRuntime().availableProcessors(), 4, 16);

    private final ExecutorService threads = Executors.newFixedThreadPool(
            THREADS, Thread.ofPlatform().daemon().name("hash-", 1).factory());
    private final Queue<CompletableFuture<T>> waiting = new ArrayDeque<>();
    private final Consumer<T> results;
    private volatile boolean closed;

    public InOrder(Consumer<T> results) {
        this.results = results;
    }

    /** Waits if too many results are outstanding. Throws what an earlier task threw. */
    public void add(Supplier<T> task) {
        waiting.add(CompletableFuture.supplyAsync(
                () -> {
                    checkOpen();
                    return task.get();
                },
                threads));
        while (waiting.size() > MAX_WAITING
                || (!waiting.isEmpty() && waiting.element().isDone())) {
            deliverOne();
        }
    }

    /** Waits for every result. */
    public void finish() {
        while (!waiting.isEmpty()) {
            deliverOne();
        }
    }

    /** Long tasks call this, to end early. They are never interrupted, as that would close files that others read. */
    public void checkOpen() {
        if (closed) {
            throw new CancellationException();
        }
    }

    private void deliverOne() {
        try {
            results.accept(waiting.remove().join());
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    @Override
    public void close() {
        closed = true;
        threads.close();
    }
}
