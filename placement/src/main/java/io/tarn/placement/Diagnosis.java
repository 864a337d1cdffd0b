package io.tarn.placement;

import io.tarn.ec.Scheme;
import io.tarn.placement.ClusterReport.Failures;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Damage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;

/**
 * How a container's layout differs from what it should be. The sets are of {@link Shards}.
 *
 * @param spare how many more shards it can lose; negative if it is unreadable
 * @param away on nodes that are not up
 * @param lost those of {@code away} that are no longer waited for
 * @param leaving on draining nodes
 * @param crowded one too many for their unit or rack
 * @param misencoded it has another scheme than it should, whether or not the cluster has room for that one
 * @param mistiered it is not, or not wholly, in the tier where it belongs
 */
record Diagnosis(
        int generation,
        boolean sealed,
        boolean live,
        int spare,
        Failures survives,
        int away,
        int lost,
        int leaving,
        int crowded,
        Damage damage,
        boolean misencoded,
        boolean mistiered) {
    static final Failures ANY = new Failures(Integer.MAX_VALUE, Integer.MAX_VALUE, Integer.MAX_VALUE);

    static Diagnosis of(ContainerState state, Topology topology) {
        Layout layout = state.layout();
        if (layout.isCold()) return ofCold(state, topology);
        Classes.Home home = state.home(topology);
        boolean mistiered = state.belongsInCold(topology);
        List<Entry> intact = new ArrayList<>(layout.shards());
        Placer placer = new Placer(topology, layout.scheme());
        int away = 0;
        int lost = 0;
        int overdue = 0;
        int leaving = 0;
        int crowded = 0;
        for (int shard = 0; shard < layout.shards(); shard++) {
            Entry node = topology.node(layout.nodes().get(shard));
            int bit = 1 << shard;
            mistiered |= !home.admits(node);
            if (node == null || !node.isUp()) {
                away |= bit;
                if (node == null || node.isLost()) lost |= bit;
                else if (node.isOverdue()) overdue |= bit;
                continue;
            }
            if (!Shards.has(state.damage().getShards(), shard)) intact.add(node);
            if (!node.isMember()) leaving |= bit;
            else if (placer.isCrowded(node, placer.rackLimit())) crowded |= bit;
            else placer.keep(node);
        }
        int spare = intact.size() - layout.scheme().data();
        if (spare <= 0 || (spare == 1 && layout.scheme().parity() > 2)) lost |= overdue;
        return new Diagnosis(
                layout.generation(),
                state.isSealed(),
                state.isLive(),
                spare,
                survival(intact, spare),
                away,
                lost,
                state.isLive() ? leaving : 0,
                state.isLive() ? crowded : 0,
                state.damage(),
                state.isLive() && state.length() > 0 && !layout.scheme().equals(home.scheme()),
                state.isLive() && state.length() > 0 && mistiered);
    }

    /** No failure of ours touches it. An outage of the cold tier is reported once, and not for each container. */
    private static Diagnosis ofCold(ContainerState state, Topology topology) {
        boolean mistiered = state.isLive() && !state.belongsInCold(topology);
        return new Diagnosis(
                state.layout().generation(),
                true,
                state.isLive(),
                0,
                ANY,
                0,
                0,
                0,
                0,
                state.damage(),
                false,
                mistiered);
    }

    static Failures survival(List<Entry> intact, int spare) {
        return new Failures(
                survives(intact, spare, Entry::rack),
                survives(intact, spare, Entry::host),
                survives(intact, spare, Entry::disk));
    }

    /** How many domains can be lost, if they are those with the most shards. */
    private static int survives(List<Entry> intact, int spare, ToIntFunction<Entry> domain) {
        int[] domains = new int[intact.size()];
        int[] shards = new int[intact.size()];
        for (int shard = 0; shard < domains.length; shard++) {
            domains[shard] = domain.applyAsInt(intact.get(shard));
            int first = 0;
            while (domains[first] != domains[shard]) first++;
            shards[first]++;
        }
        Arrays.sort(shards);
        int failures = 0;
        for (int left = spare; failures < shards.length; failures++) {
            left -= shards[shards.length - 1 - failures];
            if (left < 0) break;
        }
        return failures;
    }

    boolean isDegraded() {
        return away != 0 || damage.getShards() != 0 || damage.getAnywhere();
    }

    /** Whether there is damage on nodes that are up. */
    boolean needsMending() {
        return (damage.getShards() & ~away) != 0 || damage.getAnywhere();
    }

    boolean needsRepair() {
        return lost != 0 || needsMending();
    }

    boolean needsMove() {
        return (leaving | crowded) != 0;
    }

    boolean needsWork() {
        return needsRepair() || needsMove() || misencoded || mistiered;
    }

    boolean isHealthy() {
        return !isDegraded() && !needsWork();
    }

    /** Lower goes first: repairs by how exposed the container is, then moves, then re-encoding and tiering. */
    int rank() {
        return needsRepair() ? spare : Scheme.MAX_PARITY + (needsMove() ? 1 : 2);
    }
}
