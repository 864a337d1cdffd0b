package io.tarn.placement;

import io.tarn.cluster.StoreException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Checks every page of a sealed container, and rewrites in place those that are bad or missing. It writes only what it
 * has rebuilt from sound pages, over what is unsound already, so stopping at any point does no harm. Rows with too few
 * sound pages are left untouched: a disk that comes back may yet complete them.
 */
final class Repair implements Job {
    /** Told at the end, unless a node refused the repair. */
    interface Outcome {
        void repaired(long pages, long lostRows);
    }

    private final Workshop shop;
    private final Codec.Coded coded;
    private final Layout layout;
    private final long length;
    private final Outcome outcome;
    private final Map<Integer, Node.Writer> files = new ConcurrentHashMap<>();
    private final Map<Integer, StoreException> refusals = new HashMap<>();

    private long nextRow;
    private long repairedPages;
    private long lostRows;

    Repair(Workshop shop, Layout layout, long length, Outcome outcome) {
        this.shop = shop;
        this.coded = shop.codec().of(layout);
        this.layout = layout;
        this.length = length;
        this.outcome = outcome;
    }

    @Override
    public boolean step() {
        if (nextRow == 0) {
            // This also makes the nodes let go of files that were deleted from outside but are still open and readable.
            for (int shard = 0; shard < layout.shards(); shard++) {
                ShardId id = layout.shard(shard);
                attempt(shard, node -> node.truncate(id, layout.shardBytes(length)));
            }
        }
        int count = (int) Math.min(layout.rows(length) - nextRow, SLICE_BYTES / Page.BYTES / layout.shards());
        if (count > 0) {
            repairRows(count);
            nextRow += count;
            return true;
        }
        files.forEach((shard, file) -> attempt(shard, _ -> file.sync()));
        if (!refusals.isEmpty()) throw refusals.values().iterator().next();
        outcome.repaired(repairedPages, lostRows);
        return false;
    }

    private void repairRows(int count) {
        try (Rows rows = new Rows(coded, nextRow, count, shop.buffers())) {
            int damagedMask = 0;
            for (int shard = 0; shard < layout.shards(); shard++) {
                if (!rows.load(shop.nodes(), shard)) damagedMask |= 1 << shard;
            }
            if (damagedMask == 0) return;
            shop.space().admit(Urgency.BACKGROUND, SLICE_BYTES);
            rows.rebuild(damagedMask);
            lostRows += IntStream.range(0, count)
                    .filter(row -> !rows.canRebuild(row))
                    .count();
            for (int shard = 0; shard < layout.shards(); shard++) writeRebuilt(rows, shard);
        }
    }

    private void writeRebuilt(Rows rows, int shard) {
        int row = 0;
        while (row < rows.count()) {
            int end = row;
            while (end < rows.count() && !rows.isSound(shard, end) && rows.canRebuild(end)) end++;
            if (end > row) {
                long position = rows.position(row);
                ByteBuffer pages = rows.pages(shard, row, end - row);
                attempt(shard, node -> {
                    if (!files.containsKey(shard)) files.put(shard, node.open(layout.shard(shard)));
                    Objects.requireNonNull(files.get(shard)).write(position, pages);
                });
                repairedPages += end - row;
            }
            row = end + 1;
        }
    }

    /** One node that cannot be written must not keep the others from being repaired. */
    private void attempt(int shard, Nodes.DiskCall call) {
        if (refusals.containsKey(shard)) return;
        try {
            Nodes.await(shop.nodes().onDisk(layout.nodes().get(shard), call));
        } catch (StoreException e) {
            refusals.put(shard, e);
        }
    }

    @Override
    public void close() {
        files.forEach((shard, file) -> LayoutWriter.close(layout.shard(shard), file));
    }
}
