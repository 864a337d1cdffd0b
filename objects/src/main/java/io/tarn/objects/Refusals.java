package io.tarn.objects;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.util.function.Supplier;

/** Refuses bad arguments, and takes the refusals that a caller expects. */
public final class Refusals {
    private static final int MOST_CONFLICTS = 20;

    private Refusals() {}

    public static StoreException invalid(String message) {
        return new StoreException(Reason.INVALID_ARGUMENT, message);
    }

    public static void refuseUnless(boolean fine, String message) {
        if (!fine) {
            throw invalid(message);
        }
    }

    /** What the call returns, or the fallback if it is refused for this reason. */
    public static <T> T orElse(Reason expected, T fallback, Supplier<T> call) {
        try {
            return call.get();
        } catch (StoreException e) {
            if (e.reason() != expected) {
                throw e;
            }
            return fallback;
        }
    }

    /** Repeats a change of documents, from its reads on, while others change them first. */
    public static <T> T despiteConflicts(Supplier<T> change) {
        for (int conflicts = 0; ; conflicts++) {
            try {
                return change.get();
            } catch (StoreException e) {
                if (e.reason() != Reason.CONFLICT || conflicts == MOST_CONFLICTS) {
                    throw e;
                }
            }
        }
    }

    /** As {@link #despiteConflicts}, for a change with no result. */
    public static void repeatOnConflict(Runnable change) {
        despiteConflicts(() -> {
            change.run();
            return true;
        });
    }
}
