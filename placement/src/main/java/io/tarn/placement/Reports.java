package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.ec.Scheme;
import io.tarn.placement.ClusterReport.Failures;
import io.tarn.placement.ClusterReport.NodeState;
import io.tarn.placement.ClusterReport.NodeSummary;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.Overview;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Puts the leader's figures into a report for people. */
final class Reports {
    /** Of a lost rack's nodes, the report's list has the rest. */
    private static final int NODES_NAMED = 5;

    private Reports() {}

    static ClusterReport of(Overview overview) {
        Topology topology = new Topology(overview.getTopology());
        List<NodeSummary> nodes =
                topology.nodes().stream().map(Reports::summary).toList();
        return new ClusterReport(
                ContainerState.scheme(overview.getScheme()).toString(),
                nodes,
                problems(overview, topology, nodes),
                new Failures(overview.getSurvivesRacks(), overview.getSurvivesHosts(), overview.getSurvivesDisks()),
                new ClusterReport.Backlog(
                        overview.getUnreadable(),
                        overview.getDegraded(),
                        overview.getAwaitingRepair(),
                        overview.getBeyondRepair(),
                        overview.getAwaitingReencoding(),
                        overview.getAwaitingMove(),
                        overview.getRunning(),
                        topology.nodesAndCold().stream()
                                .mapToLong(node -> node.status().getUsage().getGarbageFiles())
                                .sum()),
                overview.getComplete(),
                overview.getTotals().getContainers(),
                overview.getTotals().getSealedBytesOnDisk(),
                overview.getTopology().getCold().getUsage().getBytes());
    }

    private static NodeSummary summary(Entry node) {
        NodeRecord record = node.record();
        long shards = node.status().getUsage().getShards();
        NodeState state = switch (record.getService()) {
            case MAINTENANCE -> NodeState.MAINTENANCE;
            case DRAINING -> shards == 0 ? NodeState.DRAINED : NodeState.DRAINING;
            default -> node.isUp() ? NodeState.UP : node.isLost() ? NodeState.DEAD : NodeState.DOWN;
        };
        return new NodeSummary(
                node.number(),
                node.address(),
                record.getRack(),
                record.getDisk(),
                record.getDeviceClass(),
                record.getPath(),
                state,
                node.isUp(),
                Duration.ofSeconds(node.status().getDownSeconds()),
                node.status().getReport().getProblem(),
                shards,
                node.storedBytes(),
                node.freeBytes(),
                node.totalBytes());
    }

    private static List<String> problems(Overview overview, Topology topology, List<NodeSummary> nodes) {
        List<String> problems = new ArrayList<>();
        count(problems, overview.getUnreadable(), "container", "unreadable until nodes return");
        count(problems, overview.getBeyondRepair(), "container", "damaged beyond what parity can repair");
        checkCold(problems, topology.cold(), overview.getColdRefusal());
        checkWrites(problems, topology, ContainerState.scheme(overview.getScheme()));
        List<NodeSummary> down = nodes.stream()
                .filter(node ->
                        !node.up() && node.state() != NodeState.MAINTENANCE && node.state() != NodeState.DRAINED)
                .toList();
        for (NodeSummary node : down.subList(0, Math.min(down.size(), NODES_NAMED))) {
            problems.add("Node %d at %s has been down for %d s: %s"
                    .formatted(
                            node.number(),
                            node.address(),
                            node.downFor().toSeconds(),
                            node.problem().isEmpty() ? "no heartbeat" : node.problem()));
        }
        count(problems, down.size() - NODES_NAMED, "more node", "down");
        count(problems, overview.getDegraded(), "container", "less protected than usual");
        count(problems, overview.getAwaitingMove(), "container", "on draining nodes or too little spread");
        return problems;
    }

    static String nameOf(int node) {
        return Layout.isCold(node) ? "the cold tier" : "node " + node;
    }

    private static void checkCold(List<String> problems, @Nullable Entry cold, String refusal) {
        if (cold == null) return;
        String outage = cold.status().getReport().getProblem();
        if (!outage.isEmpty()) {
            problems.add("The cold tier, with %d containers, is out of reach: %s"
                    .formatted(cold.status().getUsage().getShards(), outage));
        } else if (!refusal.isEmpty()) {
            problems.add("A container cannot go cold. " + refusal);
        }
    }

    private static void checkWrites(List<String> problems, Topology topology, Scheme scheme) {
        try {
            Scheme possible = Placer.choose(topology, scheme, _ -> true).scheme();
            if (!possible.equals(scheme))
                problems.add("New data is written as %s: too few %s work for %s"
                        .formatted(possible, topology.unitName(), scheme));
            topology.checkRoomToRebuild(scheme);
        } catch (StoreException e) {
            problems.add(String.valueOf(e.getMessage()));
        }
    }

    private static void count(List<String> problems, long count, String noun, String what) {
        if (count > 0) problems.add(count + " " + noun + (count == 1 ? " is " : "s are ") + what);
    }
}
