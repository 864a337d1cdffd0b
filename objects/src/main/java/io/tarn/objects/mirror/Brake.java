package io.tarn.objects.mirror;

import io.tarn.cluster.Pacer;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Slows an attempt's threads for clients, and stops them without an interrupt, which would close shard files. */
final class Brake {
    /** The end of an attempt that is no failure, as when its mirror is paused. */
    static final class Stopped extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private final Pacer pacer;
    private final AtomicReference<@Nullable RuntimeException> cause = new AtomicReference<>();

    Brake(Pacer pacer) {
        this.pacer = pacer;
    }

    /** The first cause is the one that counts, and is returned. */
    RuntimeException pull(RuntimeException why) {
        RuntimeException earlier = cause.compareAndExchange(null, why);
        return earlier == null ? why : earlier;
    }

    /** Throws the cause, once it has been pulled. */
    void check() {
        RuntimeException why = cause.get();
        if (why != null) {
            throw why;
        }
    }

    /** Runs one short step as background work. */
    <T> T paced(Supplier<T> step) {
        check();
        return pacer.call(step);
    }
}
