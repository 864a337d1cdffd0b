package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.placement.stored.ColdTarget;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.Garbage;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.NodeUsage;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.TierPolicy;
import io.tarn.placement.stored.Totals;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The part of the container manager's state machine that keeps each node's record, usage and garbage. */
record NodeRules(Transaction tx, Totals.Builder totals) {
    NodeRecord register(NodeRecord draft) {
        int number = draft.getNumber() == 0 ? numberFor(draft) : draft.getNumber();
        NodeRecord known = Tables.node(tx, number);
        // A recovery leaves a gap in the numbers, for the nodes that joined after its backup.
        boolean isNew = known.getNumber() == 0 && (draft.getNumber() == 0 || number < lastNumber());
        if (!isNew && known.getService() == Service.FORGOTTEN) {
            throw new StoreException(
                    Reason.CONFLICT,
                    "%s holds node %d, which is not part of the cluster. Empty the folder to add it as a new node"
                            .formatted(draft.getPath(), number));
        }
        if (isNew) changeUsage(number, usage -> usage.setScrubBeganMillis(tx.timeMillis()));
        // An empty folder may be only what an unmounted disk has left behind.
        String mount = isNew || draft.getNumber() != 0 ? draft.getMount() : known.getMount();
        return put(draft.toBuilder()
                .setNumber(number)
                .setMount(mount)
                .setService(isNew ? Service.IN_SERVICE : known.getService()));
    }

    /** An empty folder in a known node's place is that node, wiped. */
    private int numberFor(NodeRecord draft) {
        return Tables.nodes(tx).stream()
                .filter(node -> node.getService() != Service.FORGOTTEN
                        && node.getAddress().equals(draft.getAddress())
                        && node.getPath().equals(draft.getPath()))
                .map(NodeRecord::getNumber)
                .findFirst()
                .orElse(lastNumber() + 1);
    }

    private int lastNumber() {
        return Tables.nodes(tx).stream().mapToInt(NodeRecord::getNumber).max().orElse(0);
    }

    NodeRecord setService(Command.SetService change) {
        int number = change.getNode();
        NodeRecord node = Tables.node(tx, number);
        if (node.getService() == Service.FORGOTTEN) return node;
        if (change.getService() == Service.FORGOTTEN) {
            long shards = Tables.usage(tx, number).getShards();
            if (shards > 0) {
                throw new StoreException(
                        Reason.CONFLICT,
                        "Node %d still has %d shards that are not yet anywhere else".formatted(number, shards));
            }
            Tables.garbage(tx, number, totals.getLastChange(), Integer.MAX_VALUE)
                    .forEach(this::deleted);
        }
        return put(node.toBuilder().setService(change.getService()));
    }

    private NodeRecord put(NodeRecord.Builder node) {
        tx.put(Tables.key(Tables.NODES, node.getNumber()), node.build());
        return node.build();
    }

    /** The cold target moves only when it is empty, and then gets a number that no staged layout has. */
    TierPolicy setPolicy(Command.SetPolicy change) {
        TierPolicy old = Tables.policy(tx);
        if (!old.equals(change.getExpected()))
            throw new StoreException(Reason.CONFLICT, "The tier policy was changed meanwhile. Try again");
        TierPolicy.Builder policy = change.getPolicy().toBuilder();
        ColdTarget was = old.getCold();
        if (!placeOf(was).equals(placeOf(policy.getCold()))) {
            NodeUsage usage = Tables.usage(tx, was.getNode());
            if (usage.getShards() + usage.getGarbageFiles() > 0) {
                throw new StoreException(
                        Reason.CONFLICT,
                        "The cold tier still has %d objects in the bucket %s. Empty it first with 'tarn tier cold-off'"
                                .formatted(usage.getShards() + usage.getGarbageFiles(), was.getBucket()));
            }
            policy.getColdBuilder().setNode(Math.max(was.getNode() + 1, Layout.FIRST_COLD_NODE));
        } else if (old.hasCold()) {
            policy.getColdBuilder().setNode(was.getNode());
        }
        tx.put(Tables.key(Tables.POLICY), policy.build());
        return policy.build();
    }

    private static List<String> placeOf(ColdTarget target) {
        return List.of(target.getRemote(), target.getBucket(), target.getPrefix());
    }

    NodeUsage scrubbed(Command.Scrubbed progress) {
        return changeUsage(progress.getNode(), usage -> {
            if (!usage.hasScrubAt()) usage.setScrubBeganMillis(tx.timeMillis());
            if (progress.hasAt()) usage.setScrubAt(progress.getAt());
            else usage.clearScrubAt();
        });
    }

    void discard(Garbage file) {
        if (Tables.node(tx, file.getNode()).getService() == Service.FORGOTTEN || tx.get(Tables.key(file)) != null)
            return;
        tx.put(Tables.key(file), file);
        countGarbage(file, 1);
    }

    Garbage deleted(Garbage file) {
        Garbage known = tx.get(Tables.key(file), Garbage.parser());
        if (known != null) {
            tx.delete(Tables.key(file));
            countGarbage(known, -1);
        }
        return file;
    }

    private void countGarbage(Garbage file, int sign) {
        changeUsage(
                file.getNode(),
                usage -> usage.setGarbageFiles(usage.getGarbageFiles() + sign)
                        .setGarbageBytes(usage.getGarbageBytes() + sign * file.getBytes()));
        countOnDisk(file.getNode(), sign * file.getBytes());
    }

    private void countOnDisk(int node, long bytes) {
        if (!Layout.isCold(node)) totals.setSealedBytesOnDisk(totals.getSealedBytesOnDisk() + bytes);
    }

    /** Brings the totals, and each node's index and usage, into step with a container's change. */
    void recount(long container, @Nullable ContainerState before, @Nullable ContainerState after) {
        totals.setContainers(totals.getContainers() + (after == null ? 0 : 1) - (before == null ? 0 : 1));
        List<Integer> was = before == null ? List.of() : before.layout().nodes();
        List<Integer> is = after == null ? List.of() : after.layout().nodes();
        long bytesWas = before == null ? 0 : before.layout().shardBytes(before.length());
        long bytesIs = after == null ? 0 : after.layout().shardBytes(after.length());
        for (int node : was) {
            if (!is.contains(node)) tx.delete(Tables.key(Tables.PLACED, node, container));
            count(node, is.contains(node) ? 0 : -1, (is.contains(node) ? bytesIs : 0) - bytesWas);
        }
        for (int node : is) {
            if (was.contains(node)) continue;
            tx.put(Tables.key(Tables.PLACED, node, container), new byte[0]);
            count(node, 1, bytesIs);
        }
    }

    private void count(int node, int shards, long bytes) {
        if (shards == 0 && bytes == 0) return;
        changeUsage(node, usage -> usage.setShards(usage.getShards() + shards).setBytes(usage.getBytes() + bytes));
        countOnDisk(node, bytes);
    }

    private NodeUsage changeUsage(int node, Consumer<NodeUsage.Builder> change) {
        NodeUsage.Builder usage = Tables.usage(tx, node).toBuilder();
        change.accept(usage);
        tx.put(Tables.key(Tables.USAGE, node), usage.build());
        return usage.build();
    }
}
