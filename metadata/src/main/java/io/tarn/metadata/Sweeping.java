package io.tarn.metadata;

import io.tarn.cluster.Key;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.Chores.Progress;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Row;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Removes the rows that no observer sees any more.
 *
 * <p>A key that differs between two neighbouring observers has an entry in {@link Table#CHANGED} after the first, and
 * not after the second. So when an observer goes, the entries between its neighbours name every row that only it saw.
 * They are then filed under the later neighbour, or dropped if the two agree. Each step looks at the observers as they
 * are now, so sweeps may interleave.
 */
final class Sweeping {
    static final int CHANGED_KEY_AT = Table.SECOND + Long.BYTES;

    private Sweeping() {}

    static Progress sweep(Transaction tx, Point lost, byte[] resume, int limit) {
        Branch branch = tx.get(Table.BRANCH.row(lost.getBranch()), Branch.parser());
        if (branch == null || Branches.isDead(branch)) {
            return Progress.DONE;
        }
        long earlier = Branches.heldBefore(tx, branch.getId(), lost.getEpoch());
        long later = Branches.observerFrom(tx, branch, lost.getEpoch());
        byte[] from = changedFrom(branch.getId(), earlier + 1);
        byte[] to = changedFrom(branch.getId(), (later == 0 ? Branches.HEAD : later) + 1);
        List<byte[]> entries = Records.keys(tx, Arrays.compareUnsigned(resume, from) > 0 ? resume : from, to, limit);
        for (byte[] entry : entries) {
            Rows rows = new Rows(branch.getId(), Key.tailAt(entry, CHANGED_KEY_AT));
            prune(tx, rows, earlier, later);
            tx.delete(entry);
            if (earlier != 0 && later != 0 && born(tx, rows, earlier) != born(tx, rows, later)) {
                tx.put(rows.changedKey(later), Table.NOTHING);
            }
        }
        return progress(entries, limit);
    }

    /** Removes the rows that lived only between two observers, where 0 is none. */
    private static void prune(Transaction tx, Rows rows, long earlier, long later) {
        Row current = rows.current(tx);
        if (current != null && later == 0 && current.getBorn() > earlier) {
            rows.remove(tx, current);
        }
        long until = later == 0 ? Branches.HEAD : later;
        for (Row old = rows.newestOldBornBy(tx, until);
                old != null && (earlier == 0 || old.getBorn() > earlier);
                old = old.getBorn() == 0 ? null : rows.newestOldBornBy(tx, old.getBorn() - 1)) {
            if (old.getDied() <= until) {
                rows.remove(tx, old);
            }
        }
    }

    private static long born(View view, Rows rows, long epoch) {
        Row row = rows.seenBy(view, epoch);
        return row == null ? -1 : row.getBorn();
    }

    /** Removes a branch with no observers: its current rows, its index of changes, its old rows, then itself. */
    static Progress dropBranch(Transaction tx, long id, byte[] resume, int limit) {
        for (Table table : List.of(Table.CURRENT, Table.CHANGED, Table.HISTORY)) {
            byte[] from = Arrays.compareUnsigned(resume, table.row(id)) > 0 ? resume : table.row(id);
            List<byte[]> keys = Records.keys(tx, from, table.row(id + 1), limit);
            for (byte[] key : keys) {
                Row row = rowAt(tx, key);
                if (row != null) {
                    byte[] name =
                            table == Table.CURRENT ? Key.tailAt(key, Table.SECOND) : Key.textAt(key, Table.SECOND);
                    new Rows(id, name).forget(tx, row);
                }
                tx.delete(key);
            }
            if (!keys.isEmpty()) {
                return new Progress(keys.size(), Key.after(keys.getLast()));
            }
        }
        Branches.detach(tx, id);
        tx.delete(Table.BRANCH.row(id));
        return Progress.DONE;
    }

    private static @Nullable Row rowAt(View view, byte[] key) {
        byte[] value = view.get(key);
        return value == null || value.length == 0 ? null : View.parse(value, Row.parser());
    }

    static Progress progress(List<byte[]> keys, int limit) {
        return new Progress(keys.size(), keys.size() < limit ? null : Key.after(keys.getLast()));
    }

    static byte[] changedFrom(long branch, long epoch) {
        return Table.CHANGED.key(branch).number(epoch).bytes();
    }
}
