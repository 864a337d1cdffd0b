package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Refuses writes before a disk is really full, so that metadata, deletion and compaction, which share it, keep working.
 * The disks are asked again after a short time or a small share of the room that was left, not on every write.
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
    private final long reserveBytes;
    private final Consumer<Boolean> spaceIsShort;
    private final AtomicLong allowanceBytes = new AtomicLong();
    private volatile long measuredAt = System.nanoTime();

    /** @param spaceIsShort told after each look at the disks whether one is within a reserve of refusing clients */
    SpaceReserve(Nodes nodes, Scheme scheme, long containerBytes, Consumer<Boolean> spaceIsShort) {
        this.nodes = nodes;
        this.reserveBytes = fullBytes(scheme, containerBytes);
        this.spaceIsShort = spaceIsShort;
    }

    private static long fullBytes(Scheme scheme, long containerBytes) {
        // Space comes back only once a whole container is rewritten, at worst as plain copies that all share one disk.
        // Half as much again covers the metadata's share, checksums, and the last append's overshoot.
        return Math.max(LEAST_RESERVE_BYTES, containerBytes * (scheme.parity() + 1) * 3 / 2);
    }

    static long bytesOn(long diskBytes, Scheme scheme, long containerBytes) {
        return bytesOn(diskBytes, fullBytes(scheme, containerBytes));
    }

    private static long bytesOn(long diskBytes, long fullBytes) {
        return Math.min(fullBytes, diskBytes / SMALL_DISK_SHARE);
    }

    /** Throws {@code STORAGE_FULL} unless there is room to write. */
    void admit(Urgency urgency, long bytes) {
        if (allowanceBytes.addAndGet(-bytes) >= 0 && System.nanoTime() - measuredAt < FRESH_NANOS) return;
        measure(urgency, bytes);
    }

    /** As {@link #admit}, but asks the disks now. */
    void measure(Urgency urgency, long bytes) {
        long leastRoom = Long.MAX_VALUE;
        boolean isShort = false;
        for (int node = 0; node < nodes.count(); node++) {
            Node.Space space;
            try {
                space = nodes.get(node).space();
            } catch (IOException e) {
                nodes.failed(node, e);
                continue;
            }
            long reserve = bytesOn(space.totalBytes(), reserveBytes);
            long floor = urgency == Urgency.CLIENT ? reserve : reserve / METADATA_SHARE;
            if (space.freeBytes() - bytes < floor) {
                allowanceBytes.set(0);
                spaceIsShort.accept(true);
                throw new StoreException(
                        Reason.STORAGE_FULL,
                        "The disk of node %d is full: %d MiB are free, and %d MiB are kept in reserve"
                                .formatted(node + 1, space.freeBytes() >> 20, floor >> 20));
            }
            leastRoom = Math.min(leastRoom, space.freeBytes() - reserve);
            isShort |= space.freeBytes() < 2 * reserve;
        }
        spaceIsShort.accept(isShort);
        allowanceBytes.set(leastRoom / ALLOWANCE_SHARE);
        measuredAt = System.nanoTime();
    }
}
