package io.tarn.placement;

import io.tarn.cluster.StoreException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps late writes away from shards that were sealed, moved or deleted meanwhile. A writer may be paused or cut off
 * for any length of time, so this rests on no clock, and on nothing that a restart forgets.
 *
 * <p>Each writer has a limit that only falls. It starts at what the manager allows: nothing for a shard that is not
 * expected on this node, and the final size for a sealed one. Truncation and deletion lower it. They follow the
 * manager's decision, and a writer is listed before it asks, so it learns of the decision one way or the other.
 *
 * <p>Below the limit a late write is harmless: a page has one content for life, whoever writes or rebuilds it.
 */
final class FencedFolder implements Folder {
    private static final long CLOSED = -1;

    private final Folder folder;
    private final int number;
    private final ContainerManager manager;
    private final Set<FencedWriter> writers = ConcurrentHashMap.newKeySet();
    private final AtomicReference<Syncs> syncs = new AtomicReference<>(Syncs.NONE);

    FencedFolder(Folder folder, int number, ContainerManager manager) {
        this.folder = folder;
        this.number = number;
        this.manager = manager;
    }

    Syncs syncs() {
        return Objects.requireNonNull(syncs.get());
    }

    /** Waits for the manager, but leaves the disk to the first write. */
    @Override
    public Writer open(ShardId shard) throws IOException {
        FencedWriter writer = new FencedWriter(shard);
        writers.add(writer);
        try {
            writer.lowerLimit(allowedBytes(shard));
            return writer;
        } catch (IOException | RuntimeException e) {
            writer.close();
            throw e;
        }
    }

    private long allowedBytes(ShardId shard) throws Refused {
        ContainerState state;
        try {
            state = manager.find(shard.container()).orElse(null);
        } catch (StoreException e) {
            throw new Refused("node %d cannot ask the container manager: %s".formatted(number, e.getMessage()));
        }
        if (state == null || !state.expects(number, shard))
            throw new Refused("%s does not belong on node %d".formatted(shard.fileName(), number));
        Layout layout = state.layout();
        boolean isFinal = state.isSealed() && layout != null && layout.has(shard);
        return isFinal ? layout.shardBytes(state.length()) : Long.MAX_VALUE;
    }

    @Override
    public void truncate(ShardId shard, long length) throws IOException {
        for (FencedWriter writer : writers) {
            if (writer.shard.equals(shard)) writer.lowerLimit(length);
        }
        folder.truncate(shard, length);
    }

    @Override
    public void delete(ShardId shard) throws IOException {
        for (FencedWriter writer : writers) {
            if (writer.shard.equals(shard)) writer.release();
        }
        folder.delete(shard);
    }

    /** Its monitor is held while the disk works, so that no write is under way once the limit has fallen. */
    private final class FencedWriter implements Writer {
        private final ShardId shard;
        private @Nullable Writer file;
        private long limit = Long.MAX_VALUE;
        private long end;
        private volatile boolean closed;

        FencedWriter(ShardId shard) {
            this.shard = shard;
        }

        synchronized void lowerLimit(long bytes) {
            limit = Math.min(limit, bytes);
        }

        @Override
        public synchronized void write(long position, ByteBuffer pages) throws IOException {
            end = Math.max(end, position + pages.remaining());
            file().write(position, pages);
        }

        @Override
        public synchronized void sync() throws IOException {
            try {
                long startNanos = System.nanoTime();
                file().sync();
                syncs.accumulateAndGet(new Syncs(1, System.nanoTime() - startNanos), Syncs::plus);
            } catch (IOException e) {
                // The kernel reports lost writes once, and then claims success.
                limit = CLOSED;
                throw e;
            }
        }

        private Writer file() throws IOException {
            if (closed || end > limit)
                throw new Refused("%s takes no more writes on node %d".formatted(shard.fileName(), number));
            if (file == null) file = folder.open(shard);
            return file;
        }

        /** Does not wait, as a write may be stuck in a hung disk. */
        @Override
        public void close() {
            closed = true;
            Thread.startVirtualThread(this::release);
        }

        synchronized void release() {
            limit = CLOSED;
            writers.remove(this);
            if (file != null) LayoutWriter.close(shard, file);
            file = null;
        }
    }

    @Override
    public void read(ShardId shard, long position, ByteBuffer into) throws IOException {
        folder.read(shard, position, into);
    }

    @Override
    public long length(ShardId shard) throws IOException {
        return folder.length(shard);
    }

    @Override
    public Health inspect() throws IOException {
        return folder.inspect();
    }

    @Override
    public boolean rebuilt() throws IOException {
        return folder.rebuilt();
    }

    @Override
    public Space space() throws IOException {
        return folder.space();
    }

    @Override
    public void close() {
        writers.forEach(FencedWriter::close);
        folder.close();
    }

    @Override
    public String toString() {
        return folder.toString();
    }
}
