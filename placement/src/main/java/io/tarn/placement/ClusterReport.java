package io.tarn.placement;

import java.time.Duration;
import java.util.List;

/**
 * The state of the cluster's data, as the container manager's leader sees it.
 *
 * @param scheme what new containers get when all nodes are up, such as {@code rs-4-2}
 * @param problems what is wrong, a sentence each and the worst first; empty if nothing is
 * @param survives how many more failures the weakest container can take
 * @param complete false while the leader is still going through the containers, when the figures may be too kind
 * @param bytesOnDisk of sealed containers, parity included
 * @param bytesInCold of the containers in the cold tier
 */
public record ClusterReport(
        String scheme,
        List<NodeSummary> nodes,
        List<String> problems,
        Failures survives,
        Backlog backlog,
        boolean complete,
        long containers,
        long bytesOnDisk,
        long bytesInCold) {
    public enum NodeState {
        UP,
        /** Silent or failing, and expected back. */
        DOWN,
        /** Down for so long that its shards are rebuilt elsewhere. */
        DEAD,
        MAINTENANCE,
        DRAINING,
        /** Holds nothing, and can be forgotten. */
        DRAINED
    }

    /**
     * One folder of shards.
     *
     * @param downFor zero if it is up
     * @param problem what its process says is wrong with it; empty if nothing
     * @param freeBytes of its disk, which other nodes may share
     */
    public record NodeSummary(
            int number,
            String address,
            String rack,
            String disk,
            String deviceClass,
            String path,
            NodeState state,
            boolean up,
            Duration downFor,
            String problem,
            long shards,
            long storedBytes,
            long freeBytes,
            long totalBytes) {}

    /** Any this many racks, or hosts, or disks. */
    public record Failures(int racks, int hosts, int disks) {}

    /**
     * Counts of containers, but for the last two.
     *
     * @param unreadable with too few shards in reach
     * @param degraded with a shard that is out of reach or damaged
     * @param awaitingRepair those of the degraded that are due to be rebuilt
     * @param beyondRepair in which the last repair met pages that it could not rebuild
     * @param awaitingReencoding not in the scheme that they should have
     * @param awaitingMove with a shard on a draining node, or too many in one place
     * @param running jobs under way
     * @param filesToDelete shard files that are no longer used
     */
    public record Backlog(
            long unreadable,
            long degraded,
            long awaitingRepair,
            long beyondRepair,
            long awaitingReencoding,
            long awaitingMove,
            long running,
            long filesToDelete) {}
}
