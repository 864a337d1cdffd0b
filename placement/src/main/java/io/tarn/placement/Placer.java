package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.placement.Topology.Entry;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the nodes of one layout, a shard at a time, at random in proportion to free space. A node takes one shard and
 * a unit its limit, or the layout gets fewer. Even spread over racks, and then over disks, is given up only as far as
 * there is no other way.
 */
final class Placer {
    /** In a large cluster nearly every draw fits, so a choice costs the same for any number of nodes. */
    private static final int DRAWS = 16;

    record Choice(Scheme scheme, List<Integer> nodes) {}

    private final Topology topology;
    private final Scheme scheme;
    private final RandomGenerator random;
    private final int unitLimit;
    private final List<Entry> taken = new ArrayList<>();

    Placer(Topology topology, Scheme scheme) {
        this(topology, scheme, ThreadLocalRandom.current());
    }

    Placer(Topology topology, Scheme scheme, RandomGenerator random) {
        this.topology = topology;
        this.scheme = scheme;
        this.random = random;
        this.unitLimit = topology.mostShardsInUnit(scheme);
    }

    /** With too few nodes, takes fewer data shards and the same parity. Throws {@code UNAVAILABLE} below one. */
    static Choice choose(Topology topology, Scheme wanted, IntPredicate usable) {
        Placer placer = new Placer(topology, wanted);
        List<Integer> nodes = placer.fill(usable);
        if (nodes.size() <= wanted.parity()) {
            throw new StoreException(
                    Reason.UNAVAILABLE,
                    "Writes need %d working storage %s, but there are %d"
                            .formatted(
                                    Math.ceilDiv(wanted.parity() + 1, placer.unitLimit),
                                    topology.unitName(),
                                    placer.taken.stream()
                                            .map(topology::unit)
                                            .distinct()
                                            .count()));
        }
        return new Choice(new Scheme(nodes.size() - wanted.parity(), wanted.parity()), nodes);
    }

    /** Chooses nodes for as many of the scheme's shards as it can. */
    List<Integer> fill(IntPredicate usable) {
        return fill(usable, anyRack());
    }

    List<Integer> fill(IntPredicate usable, int rackLimit) {
        while (taken.size() < scheme.shards()) {
            if (add(usable, rackLimit) == null) break;
        }
        return taken.stream().map(Entry::number).toList();
    }

    /** Counts a shard that stays where it is. */
    void keep(Entry node) {
        taken.add(node);
    }

    /** Whether one more shard on this node would be too many for its unit or its rack. */
    boolean isCrowded(Entry node, int rackLimit) {
        int unit = topology.unit(node);
        int inUnit = 0;
        int inRack = 0;
        for (Entry other : taken) {
            if (topology.unit(other) == unit) inUnit++;
            if (other.rack() == node.rack()) inRack++;
        }
        return inUnit >= unitLimit || inRack >= rackLimit;
    }

    /** What a rack may hold for good: no more than parity, unless there are too few racks for that. */
    int rackLimit() {
        return Math.max(scheme.parity(), evenOverRacks());
    }

    int anyRack() {
        return scheme.shards();
    }

    int evenOverRacks() {
        return Math.ceilDiv(scheme.shards(), Math.max(1, topology.writableRacks()));
    }

    /** Chooses the node of one more shard, in a rack that then has at most {@code rackLimit}. */
    @Nullable
    Entry add(IntPredicate usable, int rackLimit) {
        for (int inRack = Math.min(evenOverRacks(), rackLimit); inRack <= rackLimit; inRack++) {
            for (int onDisk = topology.isOneDisk() ? scheme.shards() : 1; ; onDisk++) {
                Entry node = draw(usable, inRack, onDisk);
                if (node != null) {
                    taken.add(node);
                    return node;
                }
                if (onDisk >= unitLimit) break;
            }
        }
        return null;
    }

    private @Nullable Entry draw(IntPredicate usable, int inRack, int onDisk) {
        Predicate<Entry> fits = node -> usable.test(node.number())
                && !isCrowded(node, inRack)
                && sharing(node, Entry::disk) < onDisk
                && sharing(node, Entry::number) == 0;
        // Folders that share their space have nothing to balance.
        if (topology.isOneDisk() || topology.writable().isEmpty())
            return topology.writable().stream().filter(fits).findFirst().orElse(null);
        for (int i = 0; i < DRAWS; i++) {
            Entry node = topology.draw(random);
            if (fits.test(node)) return node;
        }
        Entry chosen = null;
        double weights = 0;
        for (Entry node : topology.writable()) {
            if (!fits.test(node)) continue;
            weights += topology.weight(node);
            if (random.nextDouble(weights) < topology.weight(node)) chosen = node;
        }
        return chosen;
    }

    private int sharing(Entry node, ToIntFunction<Entry> domain) {
        int shards = 0;
        for (Entry other : taken) {
            if (domain.applyAsInt(other) == domain.applyAsInt(node)) shards++;
        }
        return shards;
    }
}
