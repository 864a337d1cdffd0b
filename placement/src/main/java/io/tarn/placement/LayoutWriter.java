package io.tarn.placement;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends whole stripes to the shard files of a new layout. One call at a time, each waited for before the next. */
final class LayoutWriter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LayoutWriter.class);

    private final Codec.Coded coded;
    private final Layout layout;
    private final Nodes nodes;
    private final AtomicReferenceArray<Node.@Nullable Writer> files;

    private volatile long writtenRows;
    private volatile long syncedRows;
    private volatile boolean failed;

    LayoutWriter(Codec.Coded coded, Nodes nodes) {
        this.coded = coded;
        this.layout = coded.layout;
        this.nodes = nodes;
        this.files = new AtomicReferenceArray<>(layout.shards());
    }

    void createFiles() {
        Nodes.await(onEachShard(shard -> node -> files.set(shard, node.open(layout.shard(shard)))));
    }

    Layout layout() {
        return layout;
    }

    /** Where the next append will start. */
    long writtenBytes() {
        return payloadBytes(writtenRows);
    }

    /** Every byte before this is durable in every shard, whatever failed later. */
    long syncedBytes() {
        return payloadBytes(syncedRows);
    }

    private long payloadBytes(long rows) {
        return rows * layout.scheme().data() * Page.PAYLOAD_BYTES;
    }

    /** After a failure the files end in bytes that cannot be trusted, so nothing may follow them. */
    boolean hasFailed() {
        return failed;
    }

    /** Makes the rows that come next. The caller closes them once they are written. */
    Rows encode(List<ByteBuffer> payload, BufferPool pool) {
        long bytes = 0;
        for (ByteBuffer piece : payload) bytes += piece.remaining();
        Rows rows = new Rows(coded, writtenRows, Math.toIntExact(layout.rows(bytes)), pool);
        try {
            rows.encode(payload);
            return rows;
        } catch (RuntimeException e) {
            rows.close();
            throw e;
        }
    }

    /** Starts writing. Each shard's sync follows its write on the same thread, which saves a hand-off. */
    CompletableFuture<Void> append(Rows rows, boolean sync) {
        return onEachShard(shard -> _ -> {
                    file(shard).write(rows.position(0), rows.pages(shard, 0, rows.count()));
                    if (sync) file(shard).sync();
                })
                .thenRun(() -> {
                    long end = rows.position(rows.count()) / Page.BYTES;
                    writtenRows = end;
                    if (sync) syncedRows = end;
                });
    }

    /** Must not be repeated after it fails: the kernel reports lost writes once, and then claims success. */
    void sync() {
        if (syncedRows == writtenRows) return;
        Nodes.await(onEachShard(shard -> _ -> file(shard).sync()));
        syncedRows = writtenRows;
    }

    private CompletableFuture<Void> onEachShard(IntFunction<Nodes.DiskCall> call) {
        return nodes.onEachShard(layout, call).whenComplete((_, failure) -> {
            if (failure != null) failed = true;
        });
    }

    private Node.Writer file(int shard) throws IOException {
        Node.Writer file = files.get(shard);
        if (file == null) throw new ClosedChannelException();
        return file;
    }

    @Override
    public void close() {
        for (int shard = 0; shard < files.length(); shard++) {
            Node.Writer file = files.getAndSet(shard, null);
            if (file != null) close(layout.shard(shard), file);
        }
    }

    /** Nothing depends on the close: what matters was synced before it. */
    static void close(ShardId shard, Node.Writer file) {
        try {
            file.close();
        } catch (IOException e) {
            LOG.warn("Cannot close {}: {}", shard.fileName(), e.toString());
        }
    }
}
