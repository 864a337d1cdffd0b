package io.tarn.placement;

import io.tarn.ec.Scheme;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.ColdTarget;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.NodeUsage;
import io.tarn.placement.stored.Overview;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TierPolicy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The tiers' policy, and what they hold, from any process. */
public final class TierAdmin {
    /**
     * One tier.
     *
     * @param scheme what new containers get there
     * @param shards for the cold tier, its objects
     * @param storedBytes of sealed containers, parity included
     * @param garbageFiles shard files or objects that are no longer used
     */
    public record Usage(
            Tier tier, int nodes, String scheme, long shards, long storedBytes, long freeBytes, long garbageFiles) {}

    /**
     * The tiers as the leader sees them.
     *
     * @param tiers those that exist
     * @param moving containers that are not yet where they belong
     * @param notApart why all nodes are one pool; empty if they are not
     * @param coldProblem why the cold tier is out of reach; empty if it is not
     */
    public record Report(TierPolicy policy, List<Usage> tiers, long moving, String notApart, String coldProblem) {}

    private final ContainerManager manager;
    private final ColdNode cold;
    private final PlacementConfig config;
    private final Runnable refreshTopology;

    TierAdmin(ContainerManager manager, ColdNode cold, PlacementConfig config, Runnable refreshTopology) {
        this.manager = manager;
        this.cold = cold;
        this.config = config;
        this.refreshTopology = refreshTopology;
    }

    /** Until this is called, the cold tier is out of reach. The store is asked for at each use, so it may load late. */
    public void connect(Supplier<ColdStore> store) {
        cold.connect(store);
    }

    public TierPolicy policy() {
        return manager.db().read(Tables::policy);
    }

    /** Refused with {@code CONFLICT} if it would abandon a cold target that is not empty. */
    public void change(UnaryOperator<TierPolicy.Builder> change) {
        TierPolicy old = policy();
        var command = Command.SetPolicy.newBuilder().setExpected(old).setPolicy(change.apply(old.toBuilder()));
        manager.submit(List.of(Command.newBuilder().setSetPolicy(command)));
        refreshTopology.run();
    }

    /** The name of the cold target's remote while it is open or holds anything, or else an empty text. */
    public String remoteInUse() {
        return manager.db().read(view -> {
            ColdTarget target = Tables.policy(view).getCold();
            NodeUsage usage = Tables.usage(view, target.getNode());
            return target.getClosing() && usage.getShards() + usage.getGarbageFiles() == 0 ? "" : target.getRemote();
        });
    }

    public boolean isPinned(long container, Tier tier) {
        return manager.find(container)
                .filter(state -> state.stored().getPinned() && state.stored().getTier() == tier)
                .isPresent();
    }

    /** Why bytes in this scheme, or in the store's, cannot be kept in the tier. Empty if they can. */
    public String obstacle(Tier tier, @Nullable Scheme scheme) {
        if (obstacle(manager.topology(), tier, scheme).isEmpty()) return "";
        // Another process may have set it up a moment ago.
        refreshTopology.run();
        return obstacle(manager.topology(), tier, scheme);
    }

    private String obstacle(Topology topology, Tier tier, @Nullable Scheme scheme) {
        if (tier == Tier.COLD) return topology.hasOpenCold() ? "" : "there is no cold tier";
        boolean onlyClass = !topology.classes().isMixed()
                && topology.nodes().stream().anyMatch(node -> node.isMember() && node.tier() == tier);
        return onlyClass ? "" : notApart(topology, scheme == null ? config.schemeIn(topology) : scheme);
    }

    private static String notApart(Topology topology, Scheme scheme) {
        for (Tier tier : List.of(Tier.FAST, Tier.CAPACITY)) {
            String name = tier == Tier.FAST ? "nvme" : "capacity";
            int hosts = topology.count(node -> node.isMember() && node.tier() == tier, Entry::host);
            if (hosts == 0) return "no node has the class " + name;
            if (topology.classes().fittingData(scheme, node -> node.tier() == tier) == 0) {
                return "the class %s, on %d of the hosts, is too small or in too few racks for the %d parity shards of %s"
                        .formatted(name, hosts, scheme.parity(), scheme);
            }
        }
        return "";
    }

    public Report report() {
        Overview overview = ClusterAdmin.overview(manager);
        Topology topology = new Topology(overview.getTopology());
        Scheme scheme = ContainerState.scheme(overview.getScheme());
        List<Usage> tiers = new ArrayList<>();
        for (Tier tier : List.of(Tier.FAST, Tier.CAPACITY)) {
            List<Entry> nodes = topology.nodes().stream()
                    .filter(node -> node.tier() == tier)
                    .toList();
            String home = topology.classes().home(scheme, tier).scheme().toString();
            if (!nodes.isEmpty()) tiers.add(usage(tier, nodes, home, sum(nodes, topology::roomBytes)));
        }
        Entry node = topology.cold();
        if (node != null && (node.isMember() || ColdNode.holdsAnything(node)))
            tiers.add(usage(Tier.COLD, List.of(node), "", 0));
        return new Report(
                topology.policy(),
                tiers,
                overview.getAwaitingTier(),
                notApart(topology, scheme),
                topology.record().getCold().getReport().getProblem());
    }

    private static Usage usage(Tier tier, List<Entry> nodes, String scheme, long freeBytes) {
        return new Usage(
                tier,
                nodes.size(),
                scheme,
                sum(nodes, node -> node.status().getUsage().getShards()),
                sum(nodes, Entry::storedBytes),
                freeBytes,
                sum(nodes, node -> node.status().getUsage().getGarbageFiles()));
    }

    private static long sum(List<Entry> nodes, ToLongFunction<Entry> figure) {
        return nodes.stream().mapToLong(figure).sum();
    }
}
