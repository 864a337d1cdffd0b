package io.tarn.metadata;

import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.Chores.Progress;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Chore;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Row;
import io.tarn.metadata.proto.StoredObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives a branch its own copy of each row that it inherits, as if born in epoch 0, and then cuts it loose. No bytes
 * move, and every observer sees the same before, during and after.
 */
final class Flattening {
    // Each layer costs a read a few microseconds.
    private static final int MOST_LAYERS = 5;
    // Flatten once this fraction of the inherited bytes is hidden, if nothing else could want them.
    private static final int HIDDEN_FRACTION = 8;

    private Flattening() {}

    /** A branch that is too deep, or that alone keeps deleted bytes alive; or 0. One is flattened at a time. */
    static long candidate(View view) {
        List<Branch> branches = Records.under(view, Table.BRANCH.all(), Branch.parser());
        if (branches.stream().anyMatch(Branch::getFlattening)) {
            return 0;
        }
        // Bases have lower ids than their children, so they come first.
        Map<Long, Integer> layers = new HashMap<>();
        for (Branch branch : branches) {
            int depth = 1;
            boolean wasteful = false;
            for (Point base : Branches.bases(branch)) {
                depth = Math.max(depth, 1 + layers.getOrDefault(base.getBranch(), 1));
                wasteful |= Branches.hold(view, base).getSnapshot() == 0
                        && (!Branches.get(view, base.getBranch()).getLive()
                                || branch.getHiddenBytes() * HIDDEN_FRACTION > branch.getInheritedBytes());
            }
            if ((depth > MOST_LAYERS || wasteful) && !Branches.isDead(branch)) {
                return branch.getId();
            }
            layers.put(branch.getId(), depth);
        }
        return 0;
    }

    static void begin(Transaction tx, long id) {
        Branch branch = Branches.findObserved(tx, id);
        if (branch != null && branch.hasParent() && !branch.getFlattening()) {
            Branches.save(tx, branch.toBuilder().setFlattening(true));
            Chores.add(tx, Chore.newBuilder().setFlatten(id));
        }
    }

    static Progress copyInherited(Transaction tx, long id, byte[] resume, int limit) {
        if (Branches.findObserved(tx, id) == null) {
            return Progress.DONE;
        }
        int count = 0;
        try (Walk inherited = Walk.inheritedBy(tx, id, resume)) {
            for (; inherited.nextKey(); count++) {
                if (count == limit) {
                    return new Progress(count, inherited.key());
                }
                if (inherited.hasValue()) {
                    adopt(tx, id, new Rows(id, inherited.key()), inherited.value());
                }
            }
        }
        Branches.detach(tx, id);
        Chores.add(tx, Chore.newBuilder().setDropWhiteouts(id));
        return new Progress(count, null);
    }

    private static void adopt(Transaction tx, long branch, Rows rows, StoredObject object) {
        Row.Builder row = Row.newBuilder().setObject(object);
        Row oldest = rows.oldest(tx);
        if (oldest == null) {
            rows.add(tx, row.build());
        } else if (Branches.heldBefore(tx, branch, oldest.getBorn()) != 0) {
            rows.add(tx, row.setDied(oldest.getBorn()).build());
        }
    }

    /** With no parent they hide nothing, and would only slow listings. */
    static Progress dropWhiteouts(Transaction tx, long id, byte[] resume, int limit) {
        List<byte[]> keys =
                Records.keys(tx, resume.length == 0 ? Table.CURRENT.row(id) : resume, Table.CURRENT.row(id + 1), limit);
        for (byte[] key : keys) {
            if (!Records.require(tx, key, Row.parser()).hasObject()) {
                tx.delete(key);
            }
        }
        return Sweeping.progress(keys, limit);
    }
}
