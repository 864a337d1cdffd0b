package io.tarn.placement;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A capacity node: shard files and nothing about what they mean. Safe for any number of threads. */
interface Node extends AutoCloseable {
    enum Health {
        SOUND,
        /** Found new or damaged by this very inspection, and made ready for writes. */
        RESET,
        /** Reset earlier, perhaps before a restart, and not yet {@link Node#rebuilt}. */
        REBUILDING
    }

    record Space(long freeBytes, long totalBytes) {}

    /** Writes to one shard file. After a failure, what was not synced before may be missing or torn. */
    interface Writer extends Closeable {
        /** The position, and the buffer's address and size, are multiples of {@link Page#BYTES}. */
        void write(long position, ByteBuffer pages) throws IOException;

        void sync() throws IOException;
    }

    /** Checks the node's identity. Throws {@link IllegalStateException} if it is valid but not the one expected. */
    Health inspect() throws IOException;

    /** Records that every shard the node should hold has been checked since it was reset. */
    void rebuilt() throws IOException;

    Space space() throws IOException;

    /** Opens a shard, creating it if need be. Its name is durable on return. */
    Writer open(ShardId shard) throws IOException;

    /** Fills the buffer, or stops short, without an exception, if the shard is short or missing. */
    void read(ShardId shard, long position, ByteBuffer into) throws IOException;

    /** Looks at the shard afresh, so that later reads see a file lost or replaced from outside. -1 if it is missing. */
    long length(ShardId shard) throws IOException;

    /** Shortens the shard if it exists and is longer. */
    void truncate(ShardId shard, long length) throws IOException;

    /** Durably removes the shard if it exists. */
    void delete(ShardId shard) throws IOException;

    @Override
    void close();
}
