package io.tarn.placement;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends whole stripes to the shard files of a new layout, which the manager must know already. The first append
 * creates them. One call at a time, each waited for before the next, and each one call to every node.
 */
final class LayoutWriter implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LayoutWriter.class);

    private final Codec.Coded coded;
    private final Layout layout;
    private final Nodes nodes;
    private final AtomicReferenceArray<Node.@Nullable Writer> files;

    private volatile long writtenRows;
    private volatile long syncedRows;
    private volatile boolean failed;
    private volatile boolean closed;

    LayoutWriter(Codec.Coded coded, Nodes nodes) {
        this.coded = coded;
        this.layout = coded.layout;
        this.nodes = nodes;
        this.files = new AtomicReferenceArray<>(layout.shards());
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

    /** Starts writing. A sync is part of the same call, which saves a hand-off or a round trip. */
    CompletableFuture<Void> append(Rows rows, boolean sync) {
        return onEachShard(rows.position(0), shard -> rows.pages(shard, 0, rows.count()), sync)
                .thenRun(() -> {
                    long end = rows.position(rows.count()) / Page.BYTES;
                    writtenRows = end;
                    if (sync) syncedRows = end;
                });
    }

    void sync() {
        if (syncedRows == writtenRows) return;
        Nodes.await(onEachShard(0, _ -> ByteBuffer.allocate(0), true));
        syncedRows = writtenRows;
    }

    /** The result waits for all the calls, even if some fail. */
    private CompletableFuture<Void> onEachShard(long position, IntFunction<ByteBuffer> pages, boolean sync) {
        CompletableFuture<?>[] calls = new CompletableFuture<?>[layout.shards()];
        Arrays.setAll(calls, shard -> {
            int node = layout.nodes().get(shard);
            try {
                return nodes.write(node, file(shard), position, pages.apply(shard), sync);
            } catch (IOException e) {
                nodes.failed(node, e);
                return Nodes.failure(e);
            }
        });
        return CompletableFuture.allOf(calls).whenComplete((_, failure) -> {
            if (failure != null) failed = true;
        });
    }

    private Node.Writer file(int shard) throws IOException {
        if (closed) throw new Node.Refused("container " + layout.container() + " is closed");
        Node.Writer file = files.get(shard);
        if (file == null) {
            file = nodes.get(layout.nodes().get(shard)).open(layout.shard(shard));
            files.set(shard, file);
        }
        return file;
    }

    @Override
    public void close() {
        closed = true;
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
