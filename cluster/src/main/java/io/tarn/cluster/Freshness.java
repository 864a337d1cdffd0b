package io.tarn.cluster;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Says how new the reads of one request must be, on the request's own thread. Outside these scopes, each read includes
 * all that was acknowledged before it.
 */
public final class Freshness {
    private static final ScopedValue<Freshness> CURRENT = ScopedValue.newInstance();
    // A long request must not live in the past: what it finds there may be deleted by now.
    private static final Duration MAX_AGE = Duration.ofSeconds(1);

    private boolean onlyAnnounced;
    private long sinceNanos = System.nanoTime();
    private @Nullable Reads lastRead;

    private Freshness(boolean onlyAnnounced) {
        this.onlyAnnounced = onlyAnnounced;
    }

    /** The reads inside include all that was acknowledged before this call, and the request's own writes. */
    public static void sinceNow(Runnable request) {
        ScopedValue.where(CURRENT, new Freshness(false)).run(request);
    }

    /** The reads inside include the commands that were announced before this call, and the request's own writes. */
    public static void announced(Runnable request) {
        ScopedValue.where(CURRENT, new Freshness(true)).run(request);
    }

    static boolean onlyAnnounced() {
        return CURRENT.isBound() && CURRENT.get().onlyAnnounced;
    }

    /** A read needs a barrier that was sent after this time. */
    @SuppressWarnings("ReferenceEquality")
    static long neededSince(Reads database) {
        long now = System.nanoTime();
        if (!CURRENT.isBound()) {
            return now;
        }
        Freshness scope = CURRENT.get();
        // What the request saw in one database may refer to something newer in the other.
        if ((scope.lastRead != null && scope.lastRead != database) || now - scope.sinceNanos > MAX_AGE.toNanos()) {
            scope.sinceNanos = now;
        }
        scope.lastRead = database;
        return scope.sinceNanos;
    }

    /** The request has read this database without a barrier. */
    static void noteRead(Reads database) {
        if (CURRENT.isBound()) {
            CURRENT.get().lastRead = database;
        }
    }

    /** The request's later reads must see what it has just done. */
    static void noteWrite() {
        if (CURRENT.isBound()) {
            Freshness scope = CURRENT.get();
            scope.sinceNanos = System.nanoTime();
            scope.onlyAnnounced = false;
        }
    }
}
