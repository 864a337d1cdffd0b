package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.Folder.Space;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Refuses writes before a disk is really full, so that metadata, deletion and compaction, which share it, keep working.
 * Writes go around full disks while enough others have room.
 *
 * <p>Local disks are asked again after a short time or a small share of the room that was left, not on every write.
 * Remote ones are known from heartbeats, and refuse for themselves if those lag.
 */
final class SpaceReserve {
    private static final long LEAST_RESERVE_BYTES = 256L << 20;
    private static final int SMALL_DISK_SHARE = 8;

    /** Background work leaves this share of the reserve for metadata. */
    private static final int METADATA_SHARE = 4;

    /** A byte written takes up to five on one disk, and other programs write too. */
    private static final int ALLOWANCE_SHARE = 16;

    private static final long FRESH_NANOS = Duration.ofMillis(100).toNanos();

    private final Nodes nodes;
    private final PlacementConfig config;
    private final Consumer<Boolean> spaceIsShort;
    private final Map<Integer, Space> local = new ConcurrentHashMap<>();
    private final AtomicLong allowanceBytes = new AtomicLong();
    private volatile long measuredAt = System.nanoTime();
    private volatile boolean someAreFull;

    /** @param spaceIsShort told after each look at the disks whether one is within a reserve of refusing clients */
    SpaceReserve(Nodes nodes, PlacementConfig config, Consumer<Boolean> spaceIsShort) {
        this.nodes = nodes;
        this.config = config;
        this.spaceIsShort = spaceIsShort;
    }

    static long bytesOn(long diskBytes, int parity, long containerBytes) {
        // Space comes back only once a whole container is rewritten, at worst as plain copies that all share one disk.
        // Half as much again covers the metadata's share, checksums, and the last append's overshoot.
        long fullBytes = Math.max(LEAST_RESERVE_BYTES, containerBytes * (parity + 1) * 3 / 2);
        return Math.min(fullBytes, diskBytes / SMALL_DISK_SHARE);
    }

    /** Throws {@code STORAGE_FULL} unless enough nodes have room to write. */
    void admit(Urgency urgency, long bytes) {
        if (!isFresh(bytes)) measure(urgency, bytes);
        else if (someAreFull) refuseIfTooFew(urgency, bytes);
    }

    /** As {@link #admit}, but asks the disks now. */
    void measure(Urgency urgency, long bytes) {
        look();
        refuseIfTooFew(urgency, bytes);
    }

    /** Throws {@code STORAGE_FULL} if a write would leave a local node no room for metadata. */
    void admitTo(int node, long bytes) {
        if (!isFresh(bytes)) look();
        Space space = local.get(node);
        if (space != null && room(space, Urgency.BACKGROUND) < bytes) throw full(node, space, Urgency.BACKGROUND);
    }

    boolean hasRoom(int node, Urgency urgency) {
        Space space = spaceOf(node);
        return space == null || room(space, urgency) > 0;
    }

    private boolean isFresh(long bytes) {
        return allowanceBytes.addAndGet(-bytes) >= 0 && System.nanoTime() - measuredAt < FRESH_NANOS;
    }

    private void look() {
        for (int node : nodes.local()) {
            try {
                local.put(node, nodes.folder(node).space());
            } catch (IOException e) {
                local.remove(node);
                nodes.failed(node, e);
            }
        }
        long leastRoom = Long.MAX_VALUE;
        boolean isShort = false;
        boolean full = false;
        for (Topology.Entry node : nodes.topology().nodes()) {
            Space space = spaceOf(node.number());
            if (space == null) continue;
            long room = room(space, Urgency.CLIENT);
            full |= room <= 0;
            isShort |= room < config.reserveBytes(space.totalBytes());
            if (local.containsKey(node.number())) leastRoom = Math.min(leastRoom, room);
        }
        spaceIsShort.accept(isShort);
        someAreFull = full || !hasRoomToRebuild();
        allowanceBytes.set(leastRoom / ALLOWANCE_SHARE);
        measuredAt = System.nanoTime();
    }

    private boolean hasRoomToRebuild() {
        try {
            nodes.topology().checkRoomToRebuild(config.schemeIn(nodes.topology()));
            return true;
        } catch (StoreException _) {
            return false;
        }
    }

    private void refuseIfTooFew(Urgency urgency, long bytes) {
        StoreException refusal = null;
        int withRoom = 0;
        Topology topology = nodes.topology();
        for (Topology.Entry node : topology.nodes()) {
            Space space = spaceOf(node.number());
            if (space == null) continue;
            if (room(space, urgency) >= bytes) withRoom++;
            else if (refusal == null) refusal = full(node.number(), space, urgency);
        }
        if (refusal != null && withRoom <= config.schemeIn(topology).parity()) throw refusal;
        if (urgency == Urgency.CLIENT) topology.checkRoomToRebuild(config.schemeIn(topology));
    }

    /** Null for a node that is down or not yet heard from. */
    private @Nullable Space spaceOf(int node) {
        Space space = local.get(node);
        if (space != null) return space;
        Topology.Entry entry = nodes.topology().node(node);
        return entry == null || !entry.isUp() || entry.totalBytes() == 0
                ? null
                : new Space(entry.freeBytes(), entry.totalBytes());
    }

    private long room(Space space, Urgency urgency) {
        long reserve = config.reserveBytes(space.totalBytes());
        return space.freeBytes() - (urgency == Urgency.CLIENT ? reserve : reserve / METADATA_SHARE);
    }

    private StoreException full(int node, Space space, Urgency urgency) {
        return new StoreException(
                Reason.STORAGE_FULL,
                "The disk of node %d is full: %d MiB are free, and %d MiB are kept in reserve"
                        .formatted(node, space.freeBytes() >> 20, (space.freeBytes() - room(space, urgency)) >> 20));
    }
}
