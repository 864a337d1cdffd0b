package io.tarn.placement;

import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.Seed;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Garbage;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.Totals;
import io.tarn.placement.wire.Shelf;
import io.tarn.placement.wire.ShelvedFile;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes a container manager out of a backup agree with a namespace from an earlier moment. */
public final class ManagerRecovery {
    private static final int CONTAINERS_A_BATCH = 4096;
    private static final long CHANGE_GAP = 1L << 32;
    private static final int GENERATION_GAP = 1 << 16;
    /** Nodes that joined after the backup have numbers in this gap, and may register with them. */
    private static final int NODE_GAP = 1000;

    private final Seed seed;
    private final Set<Long> needed;

    /** Needed, but retired by the time of the newer backup, which let their files go. */
    private final Set<Long> givenUp = new HashSet<>();

    /** @param needed the containers in which that namespace has live bytes */
    public ManagerRecovery(Seed seed, Set<Long> needed) {
        this.seed = seed;
        this.needed = needed;
    }

    /** Takes a row of an older backup, if it is the only record of a needed container. */
    public void adopt(byte[] key, byte[] value) {
        if (key[0] != Tables.CONTAINERS || !needed.contains(Key.numberAt(key, 1))) return;
        ContainerState state = new ContainerState(View.parse(value, ContainerRecord.parser()));
        Optional<ContainerState> newer = seed.read(view -> Tables.container(view, state.id()));
        if (newer.filter(ContainerState::isLive).isEmpty()) givenUp.add(state.id());
        if (newer.isEmpty()) change(rules -> replace(rules, state.id(), null, state));
    }

    /**
     * Brings back what is needed but was retired since, forgets what the namespace has never heard of, so that nothing
     * touches its files, and moves the counters on.
     *
     * @param retiring what the namespace has retired, and is yet to say so
     */
    public void resume(Set<Long> retiring, long clock, int clockSeconds) {
        for (long first = 0; ; ) {
            long from = first;
            List<ContainerState> page = seed.read(view -> Tables.containers(view, 0, from, CONTAINERS_A_BATCH));
            if (page.isEmpty()) break;
            change(rules -> page.forEach(state -> {
                boolean isNeeded = needed.contains(state.id());
                if (isNeeded) replace(rules, state.id(), state, revived(state, clockSeconds));
                else if (state.isLive() && !retiring.contains(state.id())) replace(rules, state.id(), state, null);
            }));
            first = page.getLast().id() + 1;
        }
        change(rules -> {
            spareAdoptedFiles(rules);
            rules.totals().setLastChange(Seed.beyond(rules.totals().getLastChange(), clock, CHANGE_GAP));
            List<NodeRecord> nodes = Tables.nodes(rules.tx());
            int marker = (nodes.isEmpty() ? 0 : nodes.getLast().getNumber()) + NODE_GAP;
            NodeRecord.Builder node = NodeRecord.newBuilder().setNumber(marker).setService(Service.FORGOTTEN);
            rules.tx().put(Tables.key(Tables.NODES, marker), node.build());
        });
    }

    /** The newer backup may have made garbage of them at any change. */
    private static void spareAdoptedFiles(NodeRules rules) {
        try (Cursor rows = rules.tx().scanPrefix(Tables.key(Tables.GARBAGE))) {
            for (; rows.valid(); rows.next()) {
                Garbage file = rows.value(Garbage.parser());
                if (isExpected(rules.tx(), file.getNode(), shardOf(file))) rules.deleted(file);
            }
        }
    }

    private static boolean isExpected(View view, int node, ShardId shard) {
        return Tables.container(view, shard.container())
                .filter(state -> state.expects(node, shard))
                .isPresent();
    }

    private static ContainerState revived(ContainerState state, int clockSeconds) {
        long generation = Seed.beyond(state.stored().getLastGeneration(), clockSeconds, GENERATION_GAP);
        // Staged files are forgotten too: after the backup they may have become the layout.
        return new ContainerState(state.stored().toBuilder()
                .setRetired(false)
                .clearStaged()
                .setLastGeneration(Math.toIntExact(generation))
                .build());
    }

    private void change(Consumer<NodeRules> changes) {
        seed.change(tx -> {
            Totals.Builder totals = Tables.totals(tx).toBuilder();
            changes.accept(new NodeRules(tx, totals));
            tx.put(Tables.key(Tables.TOTALS), totals.build());
        });
    }

    private static void replace(
            NodeRules rules, long id, @Nullable ContainerState before, @Nullable ContainerState after) {
        Transaction tx = rules.tx();
        if (after == null) tx.delete(Tables.key(Tables.CONTAINERS, id));
        else tx.put(Tables.key(Tables.CONTAINERS, id), after.stored());
        rules.recount(id, before, after);
    }

    /**
     * Compares the records with the nodes' files, and returns how many needed containers have too few to be read.
     *
     * @param silentHosts their nodes are taken to have what they should, as is the cold tier, but for what was given up
     * @param unknown told of each file that no record names
     */
    public long inspect(
            Shelves shelves, List<Shelf> found, Set<String> silentHosts, BiConsumer<Shelf, ShelvedFile> unknown) {
        return seed.read(view -> {
            Map<Long, Integer> present = new HashMap<>();
            Set<Integer> seen = new HashSet<>();
            for (Shelf shelf : found) {
                if (!seen.add(shelf.getNode())) continue;
                Set<ShardId> garbage = garbage(view, shelf.getNode());
                shelves.forEachShard(shelf, file -> {
                    ShardId shard = shardOf(file.getName());
                    if (isExpected(view, shelf.getNode(), shard)) present.merge(shard.container(), 1, Integer::sum);
                    else if (!garbage.contains(shard)) unknown.accept(shelf, file);
                });
            }
            Set<Integer> presumed = new HashSet<>();
            for (NodeRecord node : Tables.nodes(view)) {
                if (silentHosts.contains(node.getAddress()) && !seen.contains(node.getNumber()))
                    presumed.add(node.getNumber());
            }
            return needed.stream()
                    .filter(id -> Tables.container(view, id)
                            .filter(state -> isReadable(state.layout(), present.getOrDefault(id, 0), presumed))
                            .isEmpty())
                    .count();
        });
    }

    private boolean isReadable(Layout layout, int present, Set<Integer> presumed) {
        if (givenUp.contains(layout.container()))
            return present >= layout.scheme().data();
        long shards =
                present + layout.nodes().stream().filter(presumed::contains).count();
        return layout.isCold() || shards >= layout.scheme().data();
    }

    private static Set<ShardId> garbage(View view, int node) {
        Set<ShardId> files = new HashSet<>();
        try (Cursor rows = view.scanPrefix(Tables.key(Tables.GARBAGE, node))) {
            for (; rows.valid(); rows.next()) files.add(shardOf(rows.value(Garbage.parser())));
        }
        return files;
    }

    private static ShardId shardOf(Garbage file) {
        return new ShardId(file.getContainer(), file.getGeneration(), file.getIndex());
    }

    private static ShardId shardOf(String fileName) {
        String[] parts = fileName.split("[-.]", -1);
        return new ShardId(
                Long.parseUnsignedLong(parts[0], 16), (int) Long.parseLong(parts[1]), Integer.parseInt(parts[2]));
    }
}
