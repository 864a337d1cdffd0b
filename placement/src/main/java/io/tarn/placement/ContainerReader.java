package io.tarn.placement;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.nio.ByteBuffer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads containers, checking every page and rebuilding the bad ones from the rest of their row. */
final class ContainerReader {
    /** Layouts take about 300 bytes each, and this many cover 12 TiB of full containers. */
    private static final int CACHED_LAYOUTS = 50_000;

    /** One read from one shard: small enough to be checked and copied out while still in the processor's cache. */
    private static final int RUN_PAGES = Layout.CELL_PAGES;

    private final ContainerManager manager;
    private final Nodes nodes;
    private final Codec codec;
    private final LongConsumer damaged;
    private final BufferPool runBuffers = new BufferPool(128);
    private final BufferPool rebuildBuffers = new BufferPool(8);
    private final LoadingCache<Long, Codec.@Nullable Coded> layouts;

    /** @param damaged told of each container in which a read meets a bad page */
    ContainerReader(ContainerManager manager, Nodes nodes, Codec codec, LongConsumer damaged) {
        this.manager = manager;
        this.nodes = nodes;
        this.codec = codec;
        this.damaged = damaged;
        this.layouts = Caffeine.newBuilder()
                .maximumSize(CACHED_LAYOUTS)
                .executor(Runnable::run)
                .build(this::lookUp);
    }

    private Codec.@Nullable Coded lookUp(long container) {
        return manager.find(container)
                .map(ContainerState::layout)
                .map(codec::of)
                .orElse(null);
    }

    boolean exists(long container) {
        return layouts.get(container) != null;
    }

    /** Call after the container's layout is replaced or dropped. */
    void forget(long container) {
        layouts.invalidate(container);
    }

    void read(long container, long offset, ByteBuffer into) {
        if (offset < 0) throw new IllegalArgumentException("negative offset: " + offset);
        long origin = offset - into.position();
        Codec.Coded coded = layout(container);
        while (into.hasRemaining()) {
            if (readRun(coded, origin + into.position(), into)) continue;
            // The files may be gone because the container was re-encoded during this read.
            forget(container);
            Codec.Coded latest = layout(container);
            if (latest.layout.generation() == coded.layout.generation()) {
                damaged.accept(container);
                throw new StoreException(
                        Reason.DATA_LOST,
                        "Container %d is unreadable at offset %d: more than %d of its %d shards are damaged"
                                .formatted(
                                        container,
                                        origin + into.position(),
                                        coded.layout.scheme().parity(),
                                        coded.layout.shards()));
            }
            coded = latest;
        }
    }

    private Codec.Coded layout(long container) {
        Codec.Coded coded = layouts.get(container);
        if (coded == null) throw new StoreException(Reason.DATA_LOST, "Container " + container + " does not exist");
        return coded;
    }

    /** Copies out some pages that are adjacent in one shard. Returns false, having copied nothing, if it cannot. */
    private boolean readRun(Codec.Coded coded, long offset, ByteBuffer into) {
        Layout layout = coded.layout;
        long page = offset / Page.PAYLOAD_BYTES;
        int skip = (int) (offset % Page.PAYLOAD_BYTES);
        long wanted = Math.ceilDiv((long) skip + into.remaining(), Page.PAYLOAD_BYTES);
        int count = (int) Math.min(wanted, Math.min(RUN_PAGES, layout.adjacentPages(page)));
        int shard = layout.shardOf(page);
        long row = layout.rowOf(page);

        ByteBuffer pages = runBuffers.take(RUN_PAGES * Page.BYTES);
        try {
            boolean sound = Rows.read(nodes, layout, shard, row, pages.limit(count * Page.BYTES)) == count;
            for (int i = 0; sound && i < count; i++)
                sound = Page.isSound(pages, i * Page.BYTES, coded.salts[shard], row + i);
            if (sound) {
                copyPayload(pages, count, skip, into);
                return true;
            }
        } finally {
            runBuffers.give(pages);
        }

        try (Rows rows = new Rows(coded, row, count, rebuildBuffers)) {
            // The damaged shard comes first: its other pages may be the ones that their rows cannot do without.
            for (int i = 0; i < layout.shards() && !rows.canSupply(shard); i++)
                rows.load(nodes, (shard + i) % layout.shards());
            if (!rows.canSupply(shard)) return false;
            rows.rebuild(1 << shard);
            copyPayload(rows.pages(shard, 0, count), count, skip, into);
        }
        damaged.accept(layout.container());
        return true;
    }

    private static void copyPayload(ByteBuffer pages, int count, int skip, ByteBuffer into) {
        for (int page = 0; page < count; page++) {
            int from = page == 0 ? skip : 0;
            int bytes = Math.min(Page.PAYLOAD_BYTES - from, into.remaining());
            into.put(into.position(), pages, page * Page.BYTES + from, bytes).position(into.position() + bytes);
        }
    }
}
