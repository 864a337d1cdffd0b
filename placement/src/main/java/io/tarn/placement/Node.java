package io.tarn.placement;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** A capacity node, here or elsewhere: shard files and nothing about what they mean. Safe for any number of threads. */
interface Node {
    /** The node works, but the call came too late, twice or out of turn. */
    final class Refused extends IOException {
        Refused(String message) {
            super(message);
        }
    }

    /** No answer came, so nothing is known about the shard. */
    final class Unreachable extends IOException {
        Unreachable(String message) {
            super(message);
        }
    }

    /** Writes to one shard file, one call at a time. After a failure, what was not synced before may be lost or torn. */
    interface Writer extends Closeable {
        /** The position, and the buffer's address and size, are multiples of {@link Page#BYTES}. */
        void write(long position, ByteBuffer pages) throws IOException;

        /** Makes the file's name durable, and all that this writer wrote. */
        void sync() throws IOException;

        /**
         * Writes the pages, if there are any, and syncs, as one call that nobody waits for. The result may fail with
         * an {@link UncheckedIOException}. The buffer is in use until it is done.
         */
        default CompletableFuture<Void> start(long position, ByteBuffer pages, boolean sync, Executor diskThreads) {
            return CompletableFuture.runAsync(
                    () -> {
                        try {
                            if (pages.hasRemaining()) write(position, pages);
                            if (sync) sync();
                        } catch (IOException e) {
                            throw new UncheckedIOException(e);
                        }
                    },
                    diskThreads);
        }
    }

    /** Opens a shard, creating it if need be. That may be left to the first write, and fail only then. */
    Writer open(ShardId shard) throws IOException;

    /** Fills a direct buffer, or stops short, without an exception, if the shard is short or missing. */
    void read(ShardId shard, long position, ByteBuffer into) throws IOException;

    /** Looks at the shard afresh, so that later reads see a file lost or replaced from outside. -1 if it is missing. */
    long length(ShardId shard) throws IOException;

    /** Shortens the shard if it exists and is longer. */
    void truncate(ShardId shard, long length) throws IOException;
}
