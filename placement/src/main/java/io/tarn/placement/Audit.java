package io.tarn.placement;

import java.io.IOException;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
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

    private final ContainerManager manager;
    private final Nodes nodes;
    private final Damage damage;

    /** Reset nodes whose containers have not yet been queued for repair, and those whose containers have. */
    private final Set<Integer> unscanned = new HashSet<>();

    private final Set<Integer> rebuilding = new HashSet<>();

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
        Node.Health health = nodes.inspect(node);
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

    /** One pass over all containers. */
    final class Scan {
        private long next;
        private boolean done;

        boolean isDone() {
            return done;
        }

        void step() {
            List<ContainerState> states = manager.from(next, CONTAINERS_PER_STEP);
            for (ContainerState state : states) {
                if (isSuspect(state)) damage.suspect(state.id());
                next = state.id() + 1;
            }
            done = states.size() < CONTAINERS_PER_STEP;
            if (done) scanned();
        }
    }

    private boolean isSuspect(ContainerState state) {
        Layout layout = state.layout();
        if (layout == null || !state.isLive()) return false;
        if (!Collections.disjoint(unscanned, layout.nodes())) return true;
        try {
            for (int shard = 0; shard < layout.shards(); shard++) {
                long length = nodes.get(layout.nodes().get(shard)).length(layout.shard(shard));
                if (state.isSealed() ? Math.max(length, 0) != layout.shardBytes(state.length()) : length < 0)
                    return true;
            }
            return false;
        } catch (IOException _) {
            return true;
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
