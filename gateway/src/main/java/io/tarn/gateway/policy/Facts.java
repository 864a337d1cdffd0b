package io.tarn.gateway.policy;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The values of condition keys. Each is asked for only when a statement that applies needs it. */
@FunctionalInterface
public interface Facts {
    /**
     * Empty if the request has no such key. Null if it depends on an object that is not at hand: a condition on it
     * then counts against the caller.
     */
    @Nullable
    List<String> valuesOf(ConditionKey key);

    /** Whether the key was checked by an earlier request of the same upload. Conditions on it favour the caller. */
    default boolean isSettled(ConditionKey key) {
        return false;
    }

    /** The values of a key that has one or none. */
    static List<String> of(@Nullable Object value) {
        return value == null ? List.of() : List.of(value.toString());
    }
}
