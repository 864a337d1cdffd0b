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
}
