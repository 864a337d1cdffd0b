package io.tarn.placement;

import io.tarn.cluster.Group;
import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How a process takes part in keeping a store's bytes.
 *
 * @param manager the container manager's group, whose network also carries the shards
 * @param disks those that this process serves, perhaps none
 * @param scheme for uploads that choose none; null to follow the cluster's size
 * @param containerBytes a container takes no more appends once it holds this much
 * @param idleSeal how long a container rests before it is sealed, and again before it is re-encoded
 * @param grace how long files outlive their retirement or replacement
 */
public record PlacementConfig(
        Group manager,
        List<Disk> disks,
        String rack,
        String deviceClass,
        @Nullable Scheme scheme,
        KernelKind kernel,
        long containerBytes,
        Duration idleSeal,
        Duration grace,
        HealingConfig healing) {
    /** With no scheme given, the parity of a store on one disk: the only kind whose copies all share a reserve. */
    private static final int ONE_DISK_PARITY = 2;

    /** Node folders that fail together. */
    public record Disk(Path dir, List<Path> folders) {
        public Disk {
            folders = List.copyOf(folders);
        }
    }

    public PlacementConfig {
        disks = List.copyOf(disks);
        long nodes = disks.stream().mapToLong(disk -> disk.folders.size()).sum();
        if (scheme != null && manager.peers().isEmpty() && nodes < scheme.shards()) {
            throw new IllegalArgumentException(
                    "%s needs %d nodes, but there are %d".formatted(scheme, scheme.shards(), nodes));
        }
        if (containerBytes <= 0)
            throw new IllegalArgumentException("container size must be positive: " + containerBytes);
        if (idleSeal.isNegative()) throw new IllegalArgumentException("negative idle time: " + idleSeal);
        if (grace.isNegative()) throw new IllegalArgumentException("negative grace period: " + grace);
    }

    /** The free space below which uploads are refused, on a disk of this size. */
    public long reserveBytes(long diskBytes) {
        return SpaceReserve.bytesOn(diskBytes, scheme == null ? ONE_DISK_PARITY : scheme.parity(), containerBytes);
    }

    Scheme schemeIn(Topology topology) {
        return scheme == null ? topology.defaultScheme() : scheme;
    }
}
