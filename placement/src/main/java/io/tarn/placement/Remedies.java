package io.tarn.placement;

import io.tarn.ec.Scheme;
import io.tarn.placement.Classes.Home;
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
    private final Map<Home, Integer> fittingData = new HashMap<>();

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
        if (layout.isCold() && !isUp(layout.nodes().getFirst())) return null;
        Order.Builder order = found.needsRepair() ? repair(state, found) : improve(state, found);
        if (order == null) return null;
        return order.setAwayShards(found.away())
                .setUrgent(found.needsRepair() && found.spare() <= 0)
                .build();
    }

    private Order.@Nullable Builder repair(ContainerState state, Diagnosis found) {
        Order.Builder order = moveAnywhere(state, found.lost(), Placer::anyRack);
        if (order.getFreshShards() != 0 || found.needsMending()) return order;
        // There is no node to spare, but fewer data shards on the nodes that are left have the full parity again.
        return reencodeAnywhere(state);
    }

    private Order.@Nullable Builder improve(ContainerState state, Diagnosis found) {
        if (state.layout().isCold()) return reencodeAnywhere(state);
        int cold = topology.policy().getCold().getNode();
        if (!found.mistiered() || !state.belongsInCold(topology) || !isUp(cold)) return improveOnDisks(state, found);
        // A drain must not wait for a service that may refuse every upload.
        Order.Builder move = found.needsMove() ? improveOnDisks(state, found) : null;
        return move != null ? move : rewrite(state, Layout.cold(state.id(), cold));
    }

    private Order.@Nullable Builder improveOnDisks(ContainerState state, Diagnosis found) {
        Home home = state.home(topology);
        int data = fittingData.computeIfAbsent(home, this::fittingDataIn);
        int strayed = strayed(state.layout(), home);
        Scheme fitting = new Scheme(Math.max(data, 1), home.scheme().parity());
        boolean rightScheme = state.layout().scheme().equals(fitting);
        if (state.isLive() && data > 0 && (!rightScheme || strayed == Shards.all(state.layout()))) {
            // With a rack down, more would be placed in a class than fits it, and be re-encoded again and again.
            Order.Builder order = reencode(state, home.tier() == null ? home : new Home(fitting, home.tier()), data);
            if (order != null) return order;
        }
        if (found.leaving() != 0) return ifAny(moveAnywhere(state, found.leaving(), Placer::anyRack));
        if (found.crowded() != 0) return ifAny(moveAnywhere(state, found.crowded(), Placer::rackLimit));
        return ifAny(move(state, strayed, in(home), Placer::rackLimit));
    }

    private int fittingDataIn(Home home) {
        return home.tier() == null
                ? topology.fittingData(home.scheme())
                : topology.classes().fittingData(home.scheme(), node -> home.admits(node) && !node.isLost());
    }

    private int strayed(Layout layout, Home home) {
        int shards = 0;
        for (int shard = 0; shard < layout.shards(); shard++) {
            if (!in(home).test(layout.nodes().get(shard))) shards |= 1 << shard;
        }
        return shards;
    }

    private IntPredicate in(Home home) {
        return node -> home.admits(topology.node(node));
    }

    private boolean isUp(int number) {
        Entry node = topology.node(number);
        return node != null && node.isUp();
    }

    boolean keepsClassesApart() {
        return topology.classes().areApart(config.schemeIn(topology));
    }

    /** Within the container's class if it can be, but protection comes first. */
    private Order.Builder moveAnywhere(ContainerState state, int shards, ToIntFunction<Placer> rackLimit) {
        Home home = state.home(topology);
        if (home.tier() != null) {
            Order.Builder order = move(state, shards, in(home), Placer::rackLimit);
            if (order.getFreshShards() == shards) return order;
        }
        return move(state, shards, _ -> true, rackLimit);
    }

    /** Likewise, with any number of data shards. */
    private Order.@Nullable Builder reencodeAnywhere(ContainerState state) {
        Order.Builder order = reencode(state, state.home(topology), 1);
        return order != null ? order : reencode(state, new Home(state.wantedScheme(topology), null), 1);
    }

    private static Order.@Nullable Builder ifAny(Order.Builder moves) {
        return moves.getFreshShards() == 0 ? null : moves;
    }

    /** Moves one shard to one of these nodes, if that leaves the layout evenly spread. */
    @Nullable
    Order shift(ContainerState state, int from, IntPredicate to) {
        int shard = 1 << state.layout().nodes().indexOf(from);
        Home home = state.home(topology);
        // A class may be in only some of the racks.
        Order.Builder order = ifAny(
                move(state, shard, to.and(in(home)), home.tier() == null ? Placer::evenOverRacks : Placer::rackLimit));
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

    /** To the home's scheme, or to one with its parity and at least this many data shards. */
    private Order.@Nullable Builder reencode(ContainerState state, Home home, int leastData) {
        if (state.length() == 0) return null;
        Scheme wanted = home.scheme();
        Placer placer = new Placer(topology, wanted, random);
        List<Integer> nodes = placer.fill(
                in(home).and(hasRoom(state.length() / wanted.data())),
                home.tier() == null ? placer.anyRack() : placer.rackLimit());
        int data = nodes.size() - wanted.parity();
        if (data < leastData) return null;
        // A container of less than a stripe gets smaller cells, not a stripe of padding.
        int cellPages = (int) Math.min(Layout.CELL_PAGES, Math.ceilDiv(state.length(), data * Page.PAYLOAD_BYTES));
        return rewrite(state, new Layout(state.id(), 0, new Scheme(data, wanted.parity()), cellPages, nodes));
    }

    private static Order.Builder rewrite(ContainerState state, Layout target) {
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
