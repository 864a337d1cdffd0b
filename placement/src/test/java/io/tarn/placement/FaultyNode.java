package io.tarn.placement;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** A real node that fails on request, and knows which of its bytes a power cut would take. */
final class FaultyNode implements Folder {
    volatile boolean failWrites;
    volatile boolean failSyncs;
    volatile boolean failDeletes;
    volatile boolean hidden;
    volatile boolean silent;
    volatile long freeBytes = 1L << 40;
    volatile Runnable beforeSync = () -> {};
    volatile Runnable beforeRead = () -> {};

    private final Folder real;
    private final Map<ShardId, Long> syncedBytes = new ConcurrentHashMap<>();

    FaultyNode(Folder real) {
        this.real = real;
    }

    void forgetUnsynced() throws IOException {
        for (Map.Entry<ShardId, Long> shard : syncedBytes.entrySet()) real.truncate(shard.getKey(), shard.getValue());
    }

    @Override
    public Writer open(ShardId shard) throws IOException {
        Writer file = real.open(shard);
        syncedBytes.put(shard, real.length(shard));
        return new Writer() {
            @Override
            public void write(long position, ByteBuffer pages) throws IOException {
                if (failWrites) {
                    file.write(position, pages.slice(0, Page.BYTES));
                    throw new IOException("torn write");
                }
                file.write(position, pages);
            }

            @Override
            public void sync() throws IOException {
                beforeSync.run();
                if (failSyncs) throw new IOException("failed sync");
                file.sync();
                syncedBytes.put(shard, real.length(shard));
            }

            @Override
            public void close() throws IOException {
                file.close();
            }
        };
    }

    @Override
    public void read(ShardId shard, long position, ByteBuffer into) throws IOException {
        beforeRead.run();
        if (silent) throw new Unreachable("no answer");
        if (hidden) throw new IOException("unreachable");
        real.read(shard, position, into);
    }

    @Override
    public Space space() {
        return new Space(freeBytes, 1L << 40);
    }

    @Override
    public void delete(ShardId shard) throws IOException {
        if (failDeletes) throw new IOException("failed delete");
        real.delete(shard);
    }

    @Override
    public Health inspect() throws IOException {
        return real.inspect();
    }

    @Override
    public boolean rebuilt() throws IOException {

        return real.rebuilt();
    }

    @Override
    public long length(ShardId shard) throws IOException {
        return real.length(shard);
    }

    @Override
    public void truncate(ShardId shard, long length) throws IOException {
        real.truncate(shard, length);
    }

    @Override
    public void close() {
        real.close();
    }
}
