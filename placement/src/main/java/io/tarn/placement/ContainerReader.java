package io.tarn.placement;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads containers, checking every page and rebuilding the bad ones from the rest of their row.
 *
 * <p>Layouts are cached and never expire. An old one cannot give wrong bytes, as no shard's name is used twice. A read
 * that gets by without some shard has the layout looked up again behind its back; only one that fails waits for that.
 */
final class ContainerReader {
    private static final Logger LOG = LoggerFactory.getLogger(ContainerReader.class);

    /** Layouts take about 400 bytes each, and this many cover 12 TiB of full containers. */
    private static final int CACHED_LAYOUTS = 50_000;

    private static final long REVIEW_NANOS = Duration.ofSeconds(2).toNanos();

    /** @param failedShards a mask of those that reads have failed on since the lookup */
    private record Known(Codec.Coded coded, AtomicLong lookedUpAt, AtomicInteger failedShards) {}

    private final ContainerManager manager;
    private final Nodes nodes;
    private final Codec codec;
    private final ColdReader cold;
    private final Runnable refreshTopology;
    private final WindowRead.Buffers buffers = new WindowRead.Buffers(new BufferPool(128), new BufferPool(8));
    private final LoadingCache<Long, @Nullable Known> layouts;

    ContainerReader(ContainerManager manager, Nodes nodes, Codec codec, Runnable refreshTopology) {
        this.manager = manager;
        this.nodes = nodes;
        this.codec = codec;
        this.cold = new ColdReader(nodes.cold());
        this.refreshTopology = refreshTopology;
        this.layouts = Caffeine.newBuilder()
                .maximumSize(CACHED_LAYOUTS)
                .executor(Runnable::run)
                .build(this::lookUp);
    }

    private @Nullable Known lookUp(long container) {
        Layout layout = manager.find(container).map(ContainerState::layout).orElse(null);
        if (layout == null) return null;
        if (layout.nodes().stream().anyMatch(node -> nodes.topology().node(node) == null)) refreshTopology.run();
        return new Known(codec.of(layout), new AtomicLong(System.nanoTime()), new AtomicInteger());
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
        Known known = layouts.get(container);
        while (known != null && into.hasRemaining()) {
            Layout layout = known.coded.layout;
            if (layout.isCold()) {
                known = readCold(known, origin + into.position(), into);
                continue;
            }
            WindowRead window = new WindowRead(
                    nodes, buffers, known.coded, known.failedShards.get(), origin + into.position(), into);
            if (window.run()) {
                if (window.metDamage()) manager.reportDamage(layout);
                if (window.doubtsLayout()) reviewSoon(known, window.failedShards());
                continue;
            }
            // The files may be gone because the container was moved or re-encoded.
            known = review(known);
            if (known != null && known.coded.layout.equals(layout))
                throw unreadable(layout, origin + into.position(), window);
        }
        if (known == null) throw new StoreException(Reason.DATA_LOST, "Container " + container + " does not exist");
    }

    /** Reads some of what is wanted, or none if the container has moved. Returns the layout to go on with. */
    private @Nullable Known readCold(Known known, long offset, ByteBuffer into) {
        Layout layout = known.coded.layout;
        boolean reached = true;
        try {
            if (cold.read(known.coded, offset, into)) {
                // It may be back on disks, long before the object is deleted.
                reviewSoon(known, 0);
                return known;
            }
        } catch (IOException _) {
            reached = false;
        }
        Known latest = review(known);
        if (latest == null || !latest.coded.layout.equals(layout)) return latest;
        // Where the cold tier is, and what it said, is for the log and the operator.
        if (!reached)
            throw new StoreException(Reason.UNAVAILABLE, "These bytes are in the cold tier, which is out of reach");
        manager.reportDamage(layout);
        throw new StoreException(
                Reason.DATA_LOST, "Container %d is damaged or missing in the cold tier".formatted(layout.container()));
    }

    private StoreException unreadable(Layout layout, long offset, WindowRead window) {
        if (window.metDamage()) manager.reportDamage(layout);
        String what = "Container %d is unreadable at offset %d: more than %d of its %d shards are "
                .formatted(layout.container(), offset, layout.scheme().parity(), layout.shards());
        return window.silence() == null
                ? new StoreException(Reason.DATA_LOST, what + "damaged")
                : new StoreException(Reason.UNAVAILABLE, what + "out of reach or damaged (" + window.silence() + ")");
    }

    private void reviewSoon(Known known, int failedShards) {
        if (failedShards != 0) known.failedShards.updateAndGet(shards -> shards | failedShards);
        long last = known.lookedUpAt.get();
        long now = System.nanoTime();
        if (now - last < REVIEW_NANOS || !known.lookedUpAt.compareAndSet(last, now)) return;
        Thread.startVirtualThread(() -> {
            try {
                review(known);
            } catch (StoreException e) {
                LOG.debug("The layout of container {} stays as it was", known.coded.layout.container(), e);
            }
        });
    }

    /** The old layout stays in use meanwhile, and also if the manager does not answer. */
    private @Nullable Known review(Known old) {
        long container = old.coded.layout.container();
        Known latest = lookUp(container);
        layouts.asMap().computeIfPresent(container, (_, cached) -> cached.equals(old) ? latest : cached);
        return latest;
    }
}
