package io.tarn.placement;

import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * How a store keeps its bytes.
 *
 * @param managerDir the container manager's log and database
 * @param nodeDirs one folder per capacity node, in the same order at every start
 * @param containerBytes a container takes no more appends once it holds this much
 * @param idleSeal how long a container rests before it is sealed, and again before it is re-encoded
 * @param grace how long files outlive their retirement or replacement
 */
public record PlacementConfig(
        Path managerDir,
        List<Path> nodeDirs,
        Scheme scheme,
        KernelKind kernel,
        long containerBytes,
        Duration idleSeal,
        Duration grace) {
    public PlacementConfig {
        nodeDirs = List.copyOf(nodeDirs);
        int shards = scheme.shards();
        if (nodeDirs.size() < shards) {
            throw new IllegalArgumentException(
                    "%s needs %d nodes, but there are %d".formatted(scheme, shards, nodeDirs.size()));
        }
        if (containerBytes <= 0)
            throw new IllegalArgumentException("container size must be positive: " + containerBytes);
        if (idleSeal.isNegative()) throw new IllegalArgumentException("negative idle time: " + idleSeal);
        if (grace.isNegative()) throw new IllegalArgumentException("negative grace period: " + grace);
    }

    /** The free space below which uploads are refused, on a disk of this size. */
    public long reserveBytes(long diskBytes) {
        return SpaceReserve.bytesOn(diskBytes, scheme, containerBytes);
    }
}
