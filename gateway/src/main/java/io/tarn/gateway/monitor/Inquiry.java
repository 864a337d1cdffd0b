package io.tarn.gateway.monitor;

import io.tarn.cluster.StoreException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A question that may hang, as one to a manager with no majority does. It is asked once at a time, for all askers. */
final class Inquiry<T> {
    private final Supplier<T> question;
    private @Nullable CompletableFuture<T> latest;

    Inquiry(Supplier<T> question) {
        this.question = question;
    }

    /** Asks, or joins the asking that is under way. */
    synchronized CompletableFuture<T> ask() {
        if (latest == null || latest.isDone()) {
            latest = CompletableFuture.supplyAsync(question, Thread::startVirtualThread);
        }
        return latest;
    }

    /** Empty if it failed, or is not there in time. */
    static <T> Optional<T> await(CompletableFuture<T> answer, long deadlineNanos) {
        try {
            return Optional.of(answer.get(deadlineNanos - System.nanoTime(), TimeUnit.NANOSECONDS));
        } catch (ExecutionException e) {
            if (!(e.getCause() instanceof StoreException)) {
                LoggerFactory.getLogger(Inquiry.class).warn("Could not read the store's state", e.getCause());
            }
        } catch (TimeoutException _) {
            // It goes on, and the next asker joins it.
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }
}
