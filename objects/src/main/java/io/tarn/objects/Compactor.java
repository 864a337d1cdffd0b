package io.tarn.objects;

import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Container;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Placed;
import io.tarn.placement.Hold;
import io.tarn.placement.Placement;
import io.tarn.placement.Upload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Copies the live bytes out of wasteful containers. It deletes nothing itself: the namespace retires a container when
 * its last extent has moved.
 */
final class Compactor {
    private static final Logger log = LoggerFactory.getLogger(Compactor.class);
    private static final int PAGE_OF_CONTAINERS = 10_000;
    // Each copy is padded to a page. Any less, and the padding of tiny objects' copies would call for another round.
    private static final long LEAST_COPY_BYTES = 64 << 10;
    // A copy may itself be padded by a page or two. Chasing that would never end.
    private static final long LEAST_WASTE_BYTES = 8 << 10;
    // Containers are merged once this many are each under this fraction of the full size.
    private static final int SMALL = 16;
    private static final long CROWD_BYTES = 64 << 20;
    private static final long TINY_EXTENT_BYTES = 1 << 10;
    private static final int EXTENTS_SAMPLED = 16;
    private static final long RETRY_NANOS = Duration.ofHours(1).toNanos();

    /** An unreadable extent. Each try at its container would copy what precedes it, only to throw that away. */
    private record Obstacle(Placed placed, long metAtNanos) {}

    private final Namespace namespace;
    private final Placement placement;
    private final BlobMover mover;
    private final StoreConfig.Upkeep upkeep;
    private final Map<Long, Obstacle> obstacles = new HashMap<>();

    Compactor(Namespace namespace, Placement placement, Pacer pacer, StoreConfig.Upkeep upkeep) {
        this.namespace = namespace;
        this.placement = placement;
        this.mover = new BlobMover(namespace, placement, pacer);
        this.upkeep = upkeep;
    }

    /** One pass over all containers. True if it emptied any. */
    boolean pass(BooleanSupplier keepGoing) {
        boolean emptied = false;
        obstacles.values().removeIf(obstacle -> !stillStands(obstacle));
        for (long container : candidates(namespace, upkeep)) {
            if (obstacles.containsKey(container)) {
                continue;
            }
            try (Hold hold = placement.hold(List.of(container))) {
                emptied |= hold != null && empty(container, keepGoing);
            } catch (StoreException e) {
                log.warn("Cannot compact container {} for now: {}", Long.toHexString(container), e.getMessage());
                if (e.reason() == StoreException.Reason.STORAGE_FULL) {
                    break; // the rest need more room still
                }
            }
        }
        return emptied;
    }

    /** Until it is repaired or deleted, or for an hour. */
    private boolean stillStands(Obstacle obstacle) {
        Extent extent = obstacle.placed().getExtent();
        return System.nanoTime() - obstacle.metAtNanos() < RETRY_NANOS
                && placement.isDamaged(extent.getContainer())
                && namespace
                        .blobs()
                        .placedIn(extent.getContainer(), extent.getOffset(), 1)
                        .contains(obstacle.placed());
    }

    /** The least to copy comes first: on a full disk, each container that is emptied makes room for the next. */
    static List<Long> candidates(Namespace namespace, StoreConfig.Upkeep upkeep) {
        List<Container> wasteful = new ArrayList<>();
        List<Container> small = new ArrayList<>();
        // While deletes are still arriving, what is copied now may be dead in a moment.
        long quietSince = System.currentTimeMillis() - upkeep.settle().toMillis();
        Pages.after(0L, id -> namespace.containers().list(id, PAGE_OF_CONTAINERS), Container::getId)
                .forEach(container -> {
                    long dead = container.getLength() - container.getLiveBytes();
                    boolean mostlyDead = dead > 3 * container.getLiveBytes();
                    if (container.getLease() != 0 || (container.getChangedMillis() > quietSince && !mostlyDead)) {
                        return;
                    }
                    if (dead > LEAST_WASTE_BYTES && dead >= container.getLength() * upkeep.compactAt()) {
                        if (dead >= container.getLiveBytes() || !isCrowded(namespace, container)) {
                            wasteful.add(container);
                        }
                    } else if (container.getLength() < upkeep.containerBytes() / SMALL) {
                        small.add(container);
                    }
                });
        if (small.size() >= SMALL) {
            wasteful.addAll(small);
        }
        return wasteful.stream()
                .sorted(Comparator.comparingLong(Container::getLiveBytes))
                .map(Container::getId)
                .toList();
    }

    /**
     * Until half is dead, moving a crowd of tiny extents costs more than it frees. The padding of their batches alone
     * passes the usual share, so a store of them would otherwise copy all that it was given.
     */
    private static boolean isCrowded(Namespace namespace, Container container) {
        if (container.getLiveBytes() < CROWD_BYTES) {
            return false;
        }
        List<Placed> sample = namespace.blobs().placedIn(container.getId(), 0, EXTENTS_SAMPLED);
        return BlobMover.bytesOf(sample) < sample.size() * TINY_EXTENT_BYTES;
    }

    private boolean empty(long container, BooleanSupplier keepGoing) {
        for (long from = 0; keepGoing.getAsBoolean(); ) {
            List<Placed> live = nextToCopy(container, from);
            if (live.isEmpty()) {
                return from > 0;
            }
            move(container, live);
            from = after(live);
        }
        return false;
    }

    private List<Placed> nextToCopy(long container, long from) {
        List<Placed> live = new ArrayList<>();
        for (long bytes = 0; bytes < LEAST_COPY_BYTES; ) {
            List<Placed> more = namespace
                    .blobs()
                    .placedIn(container, live.isEmpty() ? from : after(live), BlobMover.EXTENTS_A_MOVE);
            if (more.isEmpty()) {
                break;
            }
            live.addAll(more);
            bytes += BlobMover.bytesOf(more);
        }
        return live;
    }

    private static long after(List<Placed> live) {
        return live.getLast().getExtent().getOffset() + 1;
    }

    private void move(long container, List<Placed> live) {
        try (Upload upload = placement.uploadOutOf(container)) {
            mover.move(live, upload, placed -> obstacles.put(container, new Obstacle(placed, System.nanoTime())));
        }
    }
}
