package io.tarn.placement;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds damage without reading data: shard files of the wrong size, and nodes that have lost their identity. Every
 * container on such a node is checked page by page, and the node stays marked until that is done, even across a restart.
 *
 * <p>Not thread-safe: {@link Maintenance} calls it under its lock.
 */
final class Audit {
    private static final Logger LOG = LoggerFactory.getLogger(Audit.class);

    /** A few thousand file look-ups, or some milliseconds. */
    private static final int CONTAINERS_PER_STEP = 500;

    /** A repair reads the whole container, so one that cannot succeed is seldom repeated. */
    private static final long RETRY_NANOS = Duration.ofHours(1).toNanos();

    private static final long UNREACHABLE = Long.MIN_VALUE;

    private record Attempt(List<Long> shardLengths, long atNanos) {}

    private final ContainerManager manager;
    private final Nodes nodes;
    private final Damage damage;

    /** Reset nodes whose containers have not yet been queued for repair, and those whose containers have. */
    private final Set<Integer> unscanned = new HashSet<>();

    private final Set<Integer> rebuilding = new HashSet<>();

    /** Nodes that did not pass their last inspection. */
    private final Set<Integer> failing = new HashSet<>();

    /** The last try at each container that is beyond repair, or has a shard on a node that is out of reach. */
    private Map<Long, Attempt> vainRepairs = Map.of();

    Audit(ContainerManager manager, Nodes nodes, Damage damage) {
        this.manager = manager;
        this.nodes = nodes;
        this.damage = damage;
    }

    /** Refuses to start with a folder of another store or version. */
    void start() {
        for (int node = 0; node < nodes.count(); node++) {
            try {
                inspect(node);
            } catch (IOException e) {
                nodes.failed(node, e);
            }
        }
        if (manager.totals().getContainers() == 0) {
            scanned();
            repairsDone();
        }
    }

    /** Readies lost folders for writing, and returns whether any calls for a {@link #scan}. */
    boolean inspectNodes() {
        for (int node = 0; node < nodes.count(); node++) {
            try {
                inspect(node);
            } catch (IOException | IllegalStateException e) {
                nodes.avoid(node, e);
            }
        }
        return !unscanned.isEmpty();
    }

    /** Gives every node that passes inspection another chance at writes. */
    void readmitNodes() {
        for (int node = 0; node < nodes.count(); node++) nodes.recovered(node);
        inspectNodes();
    }

    private void inspect(int node) throws IOException {
        failing.add(node);
        Node.Health health = nodes.inspect(node);
        failing.remove(node);
        if (health == Node.Health.RESET) {
            rebuilding.remove(node);
            nodes.recovered(node);
        }
        if (health != Node.Health.SOUND
                && !rebuilding.contains(node)
                && unscanned.add(node)
                && manager.totals().getContainers() > 0) {
            LOG.warn("Node {} ({}) was lost or damaged, and will be rebuilt", node + 1, nodes.get(node));
        }
    }

    Scan scan() {
        return new Scan();
    }

    /** Whether the container's repair is in vain for now, and is left to a later scan. */
    boolean isPutOff(long container) {
        return vainRepairs.containsKey(container);
    }

    /** One pass over all containers. */
    final class Scan {
        private final Map<Long, Attempt> stillVain = new HashMap<>();
        private long next;
        private boolean done;

        boolean isDone() {
            return done;
        }

        void step() {
            List<ContainerState> states = manager.from(next, CONTAINERS_PER_STEP);
            for (ContainerState state : states) {
                if (needsRepair(state)) damage.suspect(state.id());
                next = state.id() + 1;
            }
            done = states.size() < CONTAINERS_PER_STEP;
            if (done) {
                vainRepairs = stillVain;
                scanned();
            }
        }

        private boolean needsRepair(ContainerState state) {
            Layout layout = state.layout();
            if (layout == null || !state.isLive()) return false;
            if (!Collections.disjoint(unscanned, layout.nodes())) return true;
            List<Long> lengths = IntStream.range(0, layout.shards())
                    .mapToObj(shard -> lengthOf(layout, shard))
                    .toList();
            if (damage.isBeyondRepair(state.id()) || lengths.contains(UNREACHABLE))
                return isWorthAnotherTry(state.id(), lengths);
            long sealedLength = layout.shardBytes(state.length());
            return lengths.stream()
                    .anyMatch(length -> state.isSealed() ? Math.max(length, 0) != sealedLength : length < 0);
        }

        /** A node that returns, or a file that is put back, shows as a change of length. */
        private boolean isWorthAnotherTry(long container, List<Long> lengths) {
            Attempt last = vainRepairs.get(container);
            if (last != null && last.shardLengths.equals(lengths) && System.nanoTime() - last.atNanos < RETRY_NANOS) {
                stillVain.put(container, last);
                return false;
            }
            stillVain.put(container, new Attempt(lengths, System.nanoTime()));
            return true;
        }
    }

    private long lengthOf(Layout layout, int shard) {
        int node = layout.nodes().get(shard);
        try {
            return failing.contains(node) ? UNREACHABLE : nodes.get(node).length(layout.shard(shard));
        } catch (IOException _) {
            return UNREACHABLE;
        }
    }

    private void scanned() {
        rebuilding.addAll(unscanned);
        unscanned.clear();
    }

    /** Call when no repair is waiting. */
    void repairsDone() {
        for (int node : rebuilding) {
            try {
                nodes.get(node).rebuilt();
            } catch (IOException e) {
                nodes.avoid(node, e);
            }
        }
        rebuilding.clear();
    }
}
