package io.tarn.metadata;

import io.tarn.cluster.Key;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.Chores.Progress;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Row;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Removes the rows that no observer sees any more.
 *
 * <p>A key that differs between two neighbouring observers has an entry in {@link Table#CHANGED} after the first, and
 * not after the second. So when an observer goes, the entries from it to its later neighbour name every row that only it
 * saw. Those before it are left alone, or each expiry of a schedule would cost all changes since the last pin. Each step
 * looks at the observers as they are now, so sweeps may interleave.
 */
final class Sweeping {
    private Sweeping() {}

    static Progress sweep(Transaction tx, Point lost, byte[] resume, int limit) {
        Branch branch = Branches.findObserved(tx, lost.getBranch());
        if (branch == null) {
            return Progress.DONE;
        }
        long earlier = Branches.heldBefore(tx, branch.getId(), lost.getEpoch());
        long later = Branches.observerFrom(tx, branch, lost.getEpoch());
        // With no observer on one side, no entry between the neighbours is needed any more.
        boolean enclosed = earlier != 0 && later != 0;
        byte[] from = Rows.changedFrom(branch.getId(), (enclosed ? lost.getEpoch() : earlier) + 1);
        byte[] to = Rows.changedFrom(branch.getId(), (later == 0 ? Branches.HEAD : later) + 1);
        List<byte[]> entries = Records.keys(tx, Arrays.compareUnsigned(resume, from) > 0 ? resume : from, to, limit);
        for (byte[] entry : entries) {
            Rows rows = new Rows(branch.getId(), Rows.keyOfChanged(entry));
            prune(tx, rows, earlier, later);
            if (enclosed && born(tx, rows, earlier) != born(tx, rows, later)) {
                tx.put(entry, Table.NOTHING); // pruning drops it if a row was born there
            } else {
                tx.delete(entry);
            }
        }
        return progress(entries, limit);
    }

    private static void prune(Transaction tx, Rows rows, long earlier, long later) {
        Row current = rows.current(tx);
        if (current != null && livesOnlyBetween(current, earlier, later)) {
            rows.remove(tx, current);
        }
        Row old = rows.newestOldBornBy(tx, later == 0 ? Branches.HEAD : later);
        while (old != null && old.getDied() > earlier) {
            if (livesOnlyBetween(old, earlier, later)) {
                rows.remove(tx, old);
                tx.delete(rows.changedKey(old.getBorn()));
            }
            old = old.getBorn() == 0 ? null : rows.newestOldBornBy(tx, old.getBorn() - 1);
        }
    }

    /** Born after one observer and dead by the next, where 0 means that there is none. */
    private static boolean livesOnlyBetween(Row row, long earlier, long later) {
        return (earlier == 0 || row.getBorn() > earlier)
                && (later == 0 || (row.getDied() != 0 && row.getDied() <= later));
    }

    private static long born(View view, Rows rows, long epoch) {
        Row row = rows.seenBy(view, epoch);
        return row == null ? -1 : row.getBorn();
    }

    /** The bytes that a sweep would free if a snapshot let go of this point. */
    static long bytesOnlySeenBy(View view, Point point) {
        if (Branches.hold(view, point).getChildren() > 0) {
            return 0;
        }
        long earlier = Branches.heldBefore(view, point.getBranch(), point.getEpoch());
        long later = Branches.observerFrom(view, Branches.get(view, point.getBranch()), point.getEpoch() + 1);
        Map<Long, Long> referencesLeft = new HashMap<>();
        long bytes = 0;
        for (byte[] start = Table.NOTHING; !Arrays.equals(start, Layers.END); ) {
            KeyPage page = new KeyPage(view, start, Layers.END);
            if (later != 0) {
                page.addChanged(point.getBranch(), point.getEpoch(), later);
            } else if (earlier != 0) {
                page.addChanged(point.getBranch(), earlier, point.getEpoch());
            } else {
                page.addOwnRows(point);
            }
            for (byte[] key : page.keys()) {
                Row row = new Rows(point.getBranch(), key).seenBy(view, point.getEpoch());
                if (row != null
                        && livesOnlyBetween(row, earlier, later)
                        && isLastReference(view, row, referencesLeft)) {
                    bytes += row.getObject().getSize();
                }
            }
            start = page.end();
        }
        return bytes;
    }

    private static boolean isLastReference(View view, Row row, Map<Long, Long> referencesLeft) {
        long blob = row.getObject().getBlob();
        if (blob == 0) {
            return false;
        }
        Long known = referencesLeft.remove(blob);
        long left = (known == null ? Blobs.get(view, blob).getReferences() : known) - 1;
        if (left > 0) {
            referencesLeft.put(blob, left);
        }
        return left == 0;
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
}
