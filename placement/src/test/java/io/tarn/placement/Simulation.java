package io.tarn.placement;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/**
 * Prints how the container manager copes with a large cluster. Arguments: a scratch folder, nodes, containers. Planning
 * is measured in processor time.
 */
final class Simulation {
    private static final int NODES_IN_RACK = 50;

    private Simulation() {}

    static void main(String[] args) throws IOException {
        int nodes = Integer.parseInt(args[1]);
        int containers = Integer.parseInt(args[2]);
        Path dir = Files.createTempDirectory(Path.of(args[0]), "simulation");
        try (SimulatedCluster cluster = new SimulatedCluster(dir, 1)) {
            run(cluster, nodes, containers);
        } finally {
            TestStore.deleteTree(dir);
        }
    }

    private static void run(SimulatedCluster cluster, int nodes, int containers) {
        cluster.keepsOrders = false;
        // Half the nodes are twice the size of the others, and all end up half full.
        long small = SimulatedCluster.CONTAINER_BYTES * 2 * containers / nodes;
        for (int node = 0; node < nodes; node++) cluster.addNode("rack" + node / NODES_IN_RACK, small << node % 2);
        long start = System.nanoTime();
        cluster.write(containers);
        print(
                "placed and sealed %,d containers on %,d nodes in %.1f s; imbalance %.1f%%",
                containers, nodes, (System.nanoTime() - start) / 1e9, 100 * cluster.imbalance());

        cluster.plan();
        print("a new leader went through them all in %.1f s", seconds(cluster));
        settle(cluster, "rebalanced");
        for (int step = 0; step < 100; step++) cluster.plan();
        print("a step with nothing to do takes %.1f ms", seconds(cluster) * 10);

        cluster.down.addAll(cluster.nodesIn("rack0"));
        cluster.pass(HealingConfig.DEFAULT.rebuildAfter());
        cluster.plan();
        print(
                "lost a rack: ranked %,d containers and sent the first %,d orders in %.1f s",
                cluster.report().backlog().awaitingRepair(), cluster.sent.size(), seconds(cluster));
        settle(cluster, "rebuilt the rack");
        print(
                "%,d containers are degraded; data survives %s",
                cluster.report().backlog().degraded(), cluster.report().survives());

        cluster.addNode("rack1", small);
        cluster.beat();
        settle(cluster, "added a node");
    }

    private static void settle(SimulatedCluster cluster, String what) {
        cluster.shardsMoved = 0;
        cluster.settle();
        print(
                "%s: %,d shards moved, with %.1f s of planning; imbalance %.1f%%",
                what, cluster.shardsMoved, seconds(cluster), 100 * cluster.imbalance());
    }

    /** Of planning, since the last call. */
    private static double seconds(SimulatedCluster cluster) {
        double seconds = cluster.planningNanos / 1e9;
        cluster.planningNanos = 0;
        return seconds;
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation's library is not a dependency.
    private static void print(String format, Object... figures) {
        System.out.println(String.format(Locale.ROOT, format, figures));
    }
}
