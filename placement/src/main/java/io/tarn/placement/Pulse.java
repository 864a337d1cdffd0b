package io.tarn.placement;

import io.tarn.cluster.View;
import io.tarn.placement.stored.Heartbeat;
import io.tarn.placement.stored.Liveness;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.NodeReport;
import io.tarn.placement.stored.NodeStatus;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.TierPolicy;
import io.tarn.placement.stored.TopologyRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/**
 * What the manager's leader has heard: which nodes work, their space, and which containers are being read. None of it
 * is stored, and times come from this process's monotonic clock alone. So silence counts only from when this leader
 * began to listen, and it begins again after hearing from nobody at all, as when it was paused or did not lead.
 */
final class Pulse {
    /** A silent process's readers are waited for this many times as long as its nodes are thought to be up. */
    private static final int HOLD_PATIENCES = 12;

    private static final int OVERDUE_SHARE = 10;

    /** The planner takes them within a second, unless it is stuck. */
    private static final int MOST_READS = 200_000;

    private record Heard(NodeReport report, long workedAt) {}

    private record Sender(long heardAt, Set<Long> held) {}

    private final long patience;
    private final long rebuildAfter;
    private final boolean alone;
    private final LongSupplier clock;
    private final Map<Integer, Heard> nodes = new HashMap<>();
    private final Map<String, Sender> processes = new HashMap<>();
    private final Map<String, Long> clientsSeenAt = new HashMap<>();
    private Map<Long, Long> reads = new HashMap<>();
    private volatile String coldProblem = "";
    private long listeningSince;
    private long lastHeardAt;

    /** @param alone whether there can be no other process */
    Pulse(HealingConfig config, boolean alone, LongSupplier clock) {
        this.patience = config.patience().toNanos();
        this.rebuildAfter = config.rebuildAfter().toNanos();
        this.alone = alone;
        this.clock = clock;
        listeningSince = lastHeardAt = clock.getAsLong();
    }

    long now() {
        return clock.getAsLong();
    }

    synchronized void forget() {
        nodes.clear();
        processes.clear();
        listeningSince = lastHeardAt = now();
    }

    private long listen() {
        if (now() - lastHeardAt > patience) forget();
        return now();
    }

    /** Returns whether some other process is serving clients. */
    synchronized boolean hear(Heartbeat beat) {
        long now = listen();
        if (processes.isEmpty()) listeningSince = now;
        lastHeardAt = now;
        for (NodeReport report : beat.getNodesList()) {
            int node = report.getNumber();
            nodes.put(node, new Heard(report, report.getProblem().isEmpty() ? now : workedAt(node)));
        }
        processes.put(beat.getAddress(), new Sender(now, Set.copyOf(beat.getHeldList())));
        if (reads.size() < MOST_READS) beat.getReadBytesMap().forEach((id, bytes) -> reads.merge(id, bytes, Long::sum));
        if (beat.getClientsSeen()) clientsSeenAt.put(beat.getAddress(), now);
        for (Iterator<Map.Entry<String, Long>> all = clientsSeenAt.entrySet().iterator(); all.hasNext(); ) {
            Map.Entry<String, Long> seen = all.next();
            if (now - seen.getValue() > patience / 3) all.remove();
            else if (!seen.getKey().equals(beat.getAddress())) return true;
        }
        return false;
    }

    /** How many bytes clients have read of each container since the last call. */
    synchronized Map<Long, Long> takeReads() {
        Map<Long, Long> taken = reads;
        reads = new HashMap<>();
        return taken;
    }

    /** Says why the leader cannot reach the cold tier, or with an empty text that it can. */
    void setColdProblem(String problem) {
        coldProblem = problem;
    }

    private long workedAt(int node) {
        Heard heard = nodes.get(node);
        return heard == null ? listeningSince : heard.workedAt;
    }

    Topology topology(View view) {
        TopologyRecord.Builder topology = TopologyRecord.newBuilder();
        long version = 0;
        for (NodeRecord node : Tables.nodes(view)) {
            if (node.getService() == Service.FORGOTTEN) continue;
            NodeStatus.Builder status = judge(node.getNumber()).setRecord(node);
            topology.addNodes(status.setUsage(Tables.usage(view, node.getNumber())));
            version = 1_000_003 * version + Objects.hash(node, status.getLivenessValue(), status.hasReport());
        }
        TierPolicy policy = Tables.policy(view);
        topology.setPolicy(policy);
        if (policy.hasCold()) topology.setCold(judgeCold(view, policy.getCold().getNode(), topology.getNodesList()));
        version = 1_000_003 * version + Objects.hash(policy, topology.getCold().getLivenessValue());
        // Space is always changing, so a large cluster is told of it only now and then.
        return new Topology(
                topology.setVersion(version + now() / (4 * patience)).build());
    }

    private NodeStatus.Builder judgeCold(View view, int node, List<NodeStatus> others) {
        String worker = others.stream()
                .filter(other -> other.getLiveness() == Liveness.UP)
                .map(other -> other.getRecord().getAddress())
                .findFirst()
                .orElse(null);
        String problem = coldProblem;
        return NodeStatus.newBuilder()
                .setRecord(Tables.node(view, node).toBuilder().setAddress(Objects.requireNonNullElse(worker, "")))
                .setUsage(Tables.usage(view, node))
                .setReport(NodeReport.newBuilder().setProblem(problem))
                .setLiveness(worker != null && problem.isEmpty() ? Liveness.UP : Liveness.DOWN);
    }

    private synchronized NodeStatus.Builder judge(int node) {
        long down = listen() - workedAt(node);
        NodeStatus.Builder status = NodeStatus.newBuilder();
        Heard heard = nodes.get(node);
        if (heard != null) status.setReport(heard.report);
        if (down <= patience && status.getReport().getProblem().isEmpty()) return status;
        return status.setDownSeconds(TimeUnit.NANOSECONDS.toSeconds(down))
                .setLiveness(
                        down >= rebuildAfter
                                ? Liveness.DEAD
                                : down >= rebuildAfter / OVERDUE_SHARE ? Liveness.OVERDUE : Liveness.DOWN);
    }

    /**
     * A moment up to which every hold is known: each process has reported since, or is given up for dead. A new leader
     * does not know which processes there are, and so gives all of them that long.
     */
    synchronized OptionalLong holdsKnownAt() {
        long now = listen();
        if (alone) return OptionalLong.of(now);
        if (now - listeningSince < HOLD_PATIENCES * patience) return OptionalLong.empty();
        processes.values().removeIf(process -> now - process.heardAt > HOLD_PATIENCES * patience);
        return processes.values().stream().mapToLong(Sender::heardAt).min();
    }

    /** The containers that readers in other processes are using. */
    synchronized Set<Long> heldOutside(String self) {
        Set<Long> held = new HashSet<>();
        processes.forEach((address, process) -> {
            if (!address.equals(self)) held.addAll(process.held);
        });
        return held;
    }
}
