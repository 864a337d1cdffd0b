package io.tarn.placement;

import io.tarn.ec.Scheme;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Tier;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How one topology's fast and capacity nodes divide the containers between them.
 *
 * <p>A class never costs protection. Parity, and how many shards may share a host or a rack, are those of the whole
 * cluster, and a small class gets fewer data shards. Unless both can hold one data shard with its parity in that way,
 * they are not <em>apart</em>, and all nodes are one pool.
 */
final class Classes {
    /**
     * Where a container's shards belong.
     *
     * @param tier null for any node
     */
    record Home(Scheme scheme, @Nullable Tier tier) {
        boolean admits(@Nullable Entry node) {
            return tier == null || (node != null && node.tier() == tier);
        }
    }

    private record Widths(int fast, int capacity) {}

    private final Topology topology;
    private final boolean mixed;
    private final Map<Scheme, Widths> widths = new ConcurrentHashMap<>();

    Classes(Topology topology, boolean mixed) {
        this.topology = topology;
        this.mixed = mixed;
    }

    /** Whether there are members of both classes. */
    boolean isMixed() {
        return mixed;
    }

    boolean areApart(Scheme scheme) {
        return home(scheme, Tier.FAST).tier != null;
    }

    /** What is bound for the cold tier waits on capacity nodes. Like the cluster's size, this ignores failures. */
    Home home(Scheme wanted, Tier tier) {
        if (!mixed) return new Home(wanted, null);
        Widths data = widths.computeIfAbsent(
                wanted,
                _ -> new Widths(
                        fittingData(wanted, node -> node.tier() == Tier.FAST),
                        fittingData(wanted, node -> node.tier() == Tier.CAPACITY)));
        if (data.fast == 0 || data.capacity == 0) return new Home(wanted, null);
        return tier == Tier.FAST
                ? new Home(new Scheme(data.fast, wanted.parity()), Tier.FAST)
                : new Home(new Scheme(data.capacity, wanted.parity()), Tier.CAPACITY);
    }

    /** The most data shards, up to the scheme's, that fit with its parity on these members. Zero if not even one. */
    int fittingData(Scheme wanted, Predicate<Entry> which) {
        Map<Integer, Map<Integer, Long>> racks = topology.nodes().stream()
                .filter(which.and(Entry::isMember))
                .collect(Collectors.groupingBy(
                        Entry::rack, Collectors.groupingBy(topology::unit, Collectors.counting())));
        // Racks that are down count, or an outage would widen the class's containers into the racks that are left.
        int allRacks = Math.max(1, topology.count(Entry::isMember, Entry::rack));
        for (int data = wanted.data(); data > 0; data--) {
            Scheme scheme = new Scheme(data, wanted.parity());
            long room = 0;
            for (Map<Integer, Long> units : racks.values()) {
                long inRack = units.values().stream()
                        .mapToLong(nodes -> Math.min(nodes, topology.mostShardsInUnit(scheme)))
                        .sum();
                room += Math.min(inRack, Math.max(scheme.parity(), Math.ceilDiv(scheme.shards(), allRacks)));
            }
            if (room >= scheme.shards()) return data;
        }
        return 0;
    }

    /** Chooses a new container's nodes in its own class, or else in the other. Null if neither has enough. */
    Placer.@Nullable Choice choose(Scheme wanted, Tier tier, IntPredicate usable) {
        if (!areApart(wanted)) return null;
        for (Tier each : List.of(tier, tier == Tier.FAST ? Tier.CAPACITY : Tier.FAST)) {
            Home home = home(wanted, each);
            Placer placer = new Placer(topology, home.scheme);
            List<Integer> nodes = placer.fill(usable.and(node -> home.admits(topology.node(node))), placer.rackLimit());
            int data = nodes.size() - wanted.parity();
            if (data > 0) return new Placer.Choice(new Scheme(data, wanted.parity()), nodes);
        }
        return null;
    }
}
