package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/**
 * Reads one shard of a sealed container a slice at a time, and stops at the first page that is unsound or missing. A node
 * that does not answer says nothing about its pages, and is {@code UNAVAILABLE}.
 */
final class ShardCheck implements Job {
    private final Workshop shop;
    private final Codec.Coded coded;
    private final int shard;
    private final long rows;
    private long nextRow;
    private boolean sound = true;

    ShardCheck(Workshop shop, Layout layout, int shard, long length) {
        this.shop = shop;
        this.coded = shop.codec().of(layout);
        this.shard = shard;
        this.rows = layout.rows(length);
    }

    @Override
    public boolean step() {
        int count = (int) Math.min(rows - nextRow, SLICE_BYTES / Page.BYTES);
        if (count == 0) return false;
        ByteBuffer pages = shop.buffers().take(SLICE_BYTES);
        boolean mayBeInUse = false;
        try {
            int node = coded.layout.nodes().get(shard);
            long position = nextRow * Page.BYTES;
            pages.limit(count * Page.BYTES);
            shop.nodes().ask(node, () -> {
                shop.nodes().get(node).read(shard(), position, pages);
                return pages;
            });
            sound = !pages.hasRemaining();
            for (int row = 0; sound && row < count; row++)
                sound = Page.isSound(pages, row * Page.BYTES, coded.salts[shard], nextRow + row);
        } catch (Node.Unreachable e) {
            mayBeInUse = true;
            throw new StoreException(Reason.UNAVAILABLE, String.valueOf(e.getMessage()));
        } catch (IOException | UncheckedIOException _) {
            sound = false;
        } finally {
            if (mayBeInUse) shop.buffers().writeOff();
            else shop.buffers().give(pages);
        }
        nextRow += count;
        return sound && nextRow < rows;
    }

    ShardId shard() {
        return coded.layout.shard(shard);
    }

    boolean isSound() {
        return sound;
    }

    @Override
    public void close() {}
}
