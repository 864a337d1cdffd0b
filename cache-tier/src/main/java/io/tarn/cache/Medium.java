package io.tarn.cache;

import org.jspecify.annotations.Nullable;

/** What holds the segments. It reports its own faults, and the cache carries on without what was lost. */
interface Medium {
    enum State {
        CACHED,
        PINNED,
        REMOVED
    }

    /** How much more may be written, or a negative number if nothing can be, not even in place of something else. */
    long spareBytes();

    boolean create(int segment);

    /** After a failure nothing more is appended to the segment. */
    boolean append(int segment, Chunk chunk, byte[] stored, State state);

    byte @Nullable [] readForMove(int segment, int offset, int storedBytes);

    void mark(int segment, int ordinal, Chunk chunk, State state);

    void delete(int segment);
}
