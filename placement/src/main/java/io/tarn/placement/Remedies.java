package io.tarn.placement;

import io.tarn.ec.Scheme;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.LayoutRecord;
import io.tarn.placement.stored.Order;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import java.util.function.ToIntFunction;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Works out the next step from a container's layout to what it should be, in one topology. Every cause, whether a dead
 * node, a bad page, a drain or a cluster that has grown, ends in the same kind of {@link Order}.
 */
final class Remedies {
    private final Topology topology;
    private final PlacementConfig config;
    private final RandomGenerator random;
    private final Map<Scheme, Integer> fittingData = new HashMap<>();

    Remedies(Topology topology, PlacementConfig config, RandomGenerator random) {
        this.topology = topology;
        this.config = config;
        this.random = random;
    }

    /** Null if nothing can be done with the nodes as they are. */
    @Nullable
    Order plan(ContainerState state, Diagnosis found) {
        Layout layout = state.layout();
        if (Integer.bitCount(found.away()) > layout.scheme().parity()) return null;
        Order.Builder order = found.needsRepair() ? repair(state, found) : improve(state, found);
        if (order == null) return null;
        return order.setAwayShards(found.away())
                .setUrgent(found.needsRepair() && found.spare() <= 0)
                .build();
    }

    private Order.@Nullable Builder repair(ContainerState state, Diagnosis found) {
        Order.Builder order = move(state, found.lost(), _ -> true, Placer::anyRack);
        if (order.getFreshShards() != 0 || found.needsMending()) return order;
        // There is no node to spare, but fewer data shards on the nodes that are left have the full parity again.
        return reencode(state, 1);
    }

    private Order.@Nullable Builder improve(ContainerState state, Diagnosis found) {
        Scheme wanted = state.wantedScheme(topology);
        int data = fittingData.computeIfAbsent(wanted, topology::fittingData);
        if (state.isLive() && data > 0 && !state.layout().scheme().equals(new Scheme(data, wanted.parity()))) {
            Order.Builder order = reencode(state, data);
            if (order != null) return order;
        }
        if (found.leaving() != 0) return ifAny(move(state, found.leaving(), _ -> true, Placer::anyRack));
        return ifAny(move(state, found.crowded(), _ -> true, Placer::rackLimit));
    }

    private static Order.@Nullable Builder ifAny(Order.Builder moves) {
        return moves.getFreshShards() == 0 ? null : moves;
    }

    /** Moves one shard to one of these nodes, if that leaves the layout evenly spread. */
    @Nullable
    Order shift(ContainerState state, int from, IntPredicate to) {
        Order.Builder order = ifAny(move(state, 1 << state.layout().nodes().indexOf(from), to, Placer::evenOverRacks));
        return order == null ? null : order.build();
    }

    /** Finds new nodes for as many of the shards as it can. */
    private Order.Builder move(ContainerState state, int shards, IntPredicate to, ToIntFunction<Placer> rackLimit) {
        Layout layout = state.layout();
        Placer placer = new Placer(topology, layout.scheme(), random);
        for (int shard : Shards.in(Shards.all(layout) & ~shards)) {
            Entry node = topology.node(layout.nodes().get(shard));
            if (node != null) placer.keep(node);
        }
        IntPredicate usable =
                to.and(node -> !layout.nodes().contains(node)).and(hasRoom(layout.shardBytes(state.length())));
        LayoutRecord.Builder target = state.stored().getLayout().toBuilder();
        int fresh = 0;
        for (int shard : Shards.in(shards)) {
            Entry node = placer.add(usable, rackLimit.applyAsInt(placer));
            if (node == null) break;
            target.setNodes(shard, node.number());
            fresh |= 1 << shard;
        }
        return Order.newBuilder().setContainer(state.stored()).setTarget(target).setFreshShards(fresh);
    }

    /** To the wanted scheme, or to one with its parity and at least this many data shards. */
    private Order.@Nullable Builder reencode(ContainerState state, int leastData) {
        if (state.length() == 0) return null;
        Scheme wanted = state.wantedScheme(topology);
        List<Integer> nodes = new Placer(topology, wanted, random).fill(hasRoom(state.length() / wanted.data()));
        int data = nodes.size() - wanted.parity();
        if (data < leastData) return null;
        // A container of less than a stripe gets smaller cells, not a stripe of padding.
        int cellPages = (int) Math.min(Layout.CELL_PAGES, Math.ceilDiv(state.length(), data * Page.PAYLOAD_BYTES));
        Layout target = new Layout(state.id(), 0, new Scheme(data, wanted.parity()), cellPages, nodes);
        return Order.newBuilder()
                .setContainer(state.stored())
                .setTarget(ContainerState.record(target))
                .setFreshShards(Shards.all(target));
    }

    private IntPredicate hasRoom(long bytes) {
        return number -> {
            Entry node = Objects.requireNonNull(topology.node(number));
            return node.freeBytes() - bytes >= config.reserveBytes(node.totalBytes()) / 4;
        };
    }
}
