package io.tarn.placement;

import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Order;
import io.tarn.placement.stored.Tier;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Moves shards from nodes that hold more than their share to those that hold less, where a share is in proportion to
 * capacity. Each move brings its two nodes closer together, so the moves come to an end. Classes that are kept
 * apart are balanced apart.
 */
final class Balancer {
    private static final double TOLERANCE = 0.02;
    private static final int SOURCES_A_STEP = 64;
    private static final int CONTAINERS_A_SOURCE = 16;

    /** With one new node to fill, all sources wait for the same process. */
    private static final int REFUSALS_A_STEP = 4;

    private final ContainerManager manager;
    private final Crew crew;
    private final Agenda agenda;
    private final long containerBytes;

    /** Where each node's containers are next looked at. A node that has been gone through is left until the next round. */
    private final Map<Integer, Long> cursors = new HashMap<>();

    private final Set<Integer> exhausted = new HashSet<>();
    private boolean roundMovedAny;
    private int refusals;

    Balancer(ContainerManager manager, Crew crew, Agenda agenda, long containerBytes) {
        this.manager = manager;
        this.crew = crew;
        this.agenda = agenda;
        this.containerBytes = containerBytes;
    }

    void reset() {
        exhausted.clear();
        roundMovedAny = false;
    }

    /** Returns whether there is more to look at. */
    boolean step(Topology topology, Remedies remedies) {
        if (topology.isOneDisk()) return false;
        Scales scales = new Scales(topology, remedies.keepsClassesApart());
        List<Entry> nodes = topology.writable();
        boolean anyShort = nodes.stream().anyMatch(node -> scales.excess(node) < 0 && scales.isOff(node));
        List<Entry> left = nodes.stream()
                .filter(node -> (anyShort || scales.isOff(node)) && !exhausted.contains(node.number()))
                .toList();
        // A node that is short may be able to take only from its own rack, and so from nodes that are not over.
        boolean anyOver = left.stream().anyMatch(node -> scales.excess(node) > 0);
        List<Entry> sources = left.stream()
                .filter(node -> !anyOver || scales.excess(node) > 0)
                .sorted(Comparator.comparingLong(scales::excess).reversed())
                .limit(SOURCES_A_STEP)
                .toList();
        if (sources.isEmpty() && roundMovedAny) {
            // Those moves may have opened the way for others.
            reset();
            return true;
        }
        boolean gotFurther = false;
        refusals = 0;
        for (Entry source : sources) {
            if (refusals < REFUSALS_A_STEP) gotFurther |= relieve(source, topology, scales, remedies);
        }
        return gotFurther;
    }

    /** Returns whether it got any further through the node's containers. */
    private boolean relieve(Entry source, Topology topology, Scales scales, Remedies remedies) {
        int from = source.number();
        long first = cursors.getOrDefault(from, 0L);
        List<ContainerState> states =
                manager.db().read(view -> Tables.containers(view, from, first, CONTAINERS_A_SOURCE));
        if (states.isEmpty()) {
            cursors.remove(from);
            exhausted.add(from);
        }
        for (ContainerState state : states) {
            long bytes = state.layout().shardBytes(state.length());
            boolean movable =
                    bytes > 0 && state.isLive() && !agenda.isAiling(state.id()) && !crew.isAtWorkOn(state.id());
            Order order = !movable
                    ? null
                    : remedies.shift(
                            state, from, to -> scales.helps(source, Objects.requireNonNull(topology.node(to)), bytes));
            if (order != null) {
                if (!crew.assign(order, topology)) {
                    refusals++;
                    return cursors.getOrDefault(from, 0L) != first;
                }
                scales.count(order);
                roundMovedAny = true;
            }
            cursors.put(from, state.id() + 1);
            if (order != null) break;
        }
        return true;
    }

    /** Each node's load against its share, with the moves under way counted as done. */
    private final class Scales {
        // By node number: the search for one move may weigh every node.
        private final long[] excess;
        private final double[] capacity;

        private final double[] share;

        Scales(Topology topology, boolean byClass) {
            int numbers =
                    topology.nodes().stream().mapToInt(Entry::number).max().orElse(0) + 1;
            excess = new long[numbers];
            capacity = new double[numbers];
            share = new double[numbers];
            for (List<Entry> pool : topology.writable().stream()
                    .collect(Collectors.partitioningBy(node -> byClass && node.tier() == Tier.FAST))
                    .values()) {
                for (Entry node : pool) capacity[node.number()] = node.storedBytes() + topology.weight(node);
                double fill = pool.stream().mapToDouble(Entry::storedBytes).sum()
                        / pool.stream().mapToDouble(this::capacity).sum();
                for (Entry node : pool) {
                    share[node.number()] = fill * capacity(node);
                    excess[node.number()] = node.storedBytes() - (long) share[node.number()];
                }
            }
            crew.jobs().forEach(this::count);
        }

        void count(Order order) {
            ContainerState state = new ContainerState(order.getContainer());
            add(state.layout(), -state.layout().shardBytes(state.length()));
            Layout target = ContainerState.layout(state.id(), order.getTarget());
            add(target, target.shardBytes(state.length()));
        }

        private void add(Layout layout, long bytes) {
            for (int node : layout.nodes()) {
                if (node < excess.length) excess[node] += bytes;
            }
        }

        private double capacity(Entry node) {
            return capacity[node.number()];
        }

        long excess(Entry node) {
            return excess[node.number()];
        }

        boolean isOff(Entry node) {
            return Math.abs(excess(node)) > Math.max((double) containerBytes, TOLERANCE * share[node.number()]);
        }

        boolean helps(Entry from, Entry to, long bytes) {
            return excess(to) < 0
                    && (isOff(from) || isOff(to))
                    && (excess(from) - bytes / 2.0) / capacity(from) > (excess(to) + bytes / 2.0) / capacity(to)
                    && from.disk() != to.disk();
        }
    }
}
