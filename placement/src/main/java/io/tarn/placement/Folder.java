package io.tarn.placement;

import java.io.IOException;

/** A node that this process serves, with the calls that no other process may make. */
interface Folder extends Node, AutoCloseable {
    enum Health {
        SOUND,
        /** Found new or damaged by this very inspection, and made ready for writes. */
        RESET,
        /** Reset earlier, perhaps before a restart, and not yet {@link Folder#rebuilt}. */
        REBUILDING
    }

    record Space(long freeBytes, long totalBytes) {}

    /** Checks the node's identity. Throws {@link IllegalStateException} if it is valid but not the one expected. */
    Health inspect() throws IOException;

    /**
     * Records that every shard the node should hold has been marked as damaged. If it was reset since the last call, that
     * may have been halfway through the marking, so it records nothing and returns false.
     */
    boolean rebuilt() throws IOException;

    Space space() throws IOException;

    /** Durably removes the shard if it exists. */
    void delete(ShardId shard) throws IOException;

    @Override
    void close();
}
