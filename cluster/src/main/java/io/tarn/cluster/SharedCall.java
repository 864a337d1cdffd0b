package io.tarn.cluster;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A call whose answer serves everyone who needed it before it was sent. One is in flight at a time. */
final class SharedCall<T> {
    private record Flight<T>(long sentNanos, CompletableFuture<T> answer) {
        boolean serves(long neededNanos) {
            return sentNanos - neededNanos > 0;
        }
    }

    private final Supplier<T> call;
    private volatile @Nullable Flight<T> answered;
    private @Nullable Flight<T> flying;
    private @Nullable CompletableFuture<T> next;
    private boolean running;

    SharedCall(Supplier<T> call) {
        this.call = call;
    }

    /** The answer to a call that was sent after this time. */
    T sentAfter(long nanos) {
        Flight<T> known = answered;
        return Futures.join(known != null && known.serves(nanos) ? known.answer() : join(nanos));
    }

    private synchronized CompletableFuture<T> join(long nanos) {
        if (flying != null && flying.serves(nanos)) {
            return flying.answer();
        }
        if (next == null) {
            next = new CompletableFuture<>();
        }
        if (!running) {
            running = true;
            Thread.startVirtualThread(this::run);
        }
        return next;
    }

    private void run() {
        for (Flight<T> flight = takeOff(); flight != null; flight = takeOff()) {
            try {
                flight.answer().complete(call.get());
                answered = flight;
            } catch (RuntimeException | Error e) {
                flight.answer().completeExceptionally(e);
            }
        }
    }

    private synchronized @Nullable Flight<T> takeOff() {
        flying = next == null ? null : new Flight<>(System.nanoTime(), next);
        running = flying != null;
        next = null;
        return flying;
    }
}
