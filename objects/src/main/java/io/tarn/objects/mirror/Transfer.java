package io.tarn.objects.mirror;

import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One direction of copying. */
interface Transfer extends AutoCloseable {
    /** Brings one key up to date. Doing so twice is harmless. */
    record Task(String key, Supplier<Outcome> work) {}

    /**
     * What came of a task.
     *
     * @param failure why the key is not up to date, if it is not
     */
    record Outcome(
            int copied, long bytes, int deleted, @Nullable String failure) {
        static final Outcome NOTHING = new Outcome(0, 0, 0, null);
        static final Outcome DELETED = new Outcome(0, 0, 1, null);

        static Outcome ofCopy(long bytes) {
            return new Outcome(1, bytes, 0, null);
        }

        static Outcome ofFailure(String reason) {
            return new Outcome(0, 0, 0, reason);
        }
    }

    /** The work that is left of the pass, in key order. It is read as it is needed. */
    Stream<Task> tasks(String afterKey);

    /** The work for a key that failed before. */
    Outcome retry(String key);

    /** Throws if no key at all could be copied now, which tells an outage from one object's trouble. */
    void requireWorking();

    @Override
    default void close() {}
}
