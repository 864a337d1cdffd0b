package io.tarn.metadata;

import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Citation;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Row;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Totals;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one key in one branch: at most one current, and older ones that held epochs still see.
 *
 * <p>Each stored row counts as one reference to its blob. {@link #add} and {@link #forget} are the only ways in and
 * out, so a count changes in the same write batch as its row.
 */
final class Rows {
    private final long branch;
    private final byte[] key;

    Rows(long branch, byte[] key) {
        this.branch = branch;
        this.key = key;
    }

    /** The object that a point sees, in its own branch or one it inherits from. */
    static @Nullable StoredObject find(View view, Point point, byte[] key) {
        return findIn(view, Layers.of(view, point, key).points(), key);
    }

    static @Nullable StoredObject findIn(View view, List<Point> layers, byte[] key) {
        for (Point layer : layers) {
            Row row = new Rows(layer.getBranch(), key).seenBy(view, layer.getEpoch());
            if (row != null) {
                return objectOf(row);
            }
        }
        return null;
    }

    static @Nullable StoredObject objectOf(Row row) {
        return row.hasObject() ? row.getObject() : null;
    }

    @Nullable
    Row current(View view) {
        return view.get(currentKey(), Row.parser());
    }

    /** This branch's own row at an epoch. */
    @Nullable
    Row seenBy(View view, long epoch) {
        Row current = current(view);
        if (current != null && current.getBorn() <= epoch) {
            return current;
        }
        // The marker answers from a Bloom filter, where a seek would read every level.
        if (epoch == Branches.HEAD || view.get(historyMarker()) == null) {
            return null;
        }
        Row old = newestOldBornBy(view, epoch);
        return old != null && epoch < old.getDied() ? old : null;
    }

    @Nullable
    Row newestOldBornBy(View view, long epoch) {
        List<Row> found = Records.under(view, historyMarker(), historyKey(epoch), 1, Row.parser());
        return found.isEmpty() ? null : found.getFirst();
    }

    @Nullable
    Row oldest(View view) {
        Row oldest = current(view);
        if (view.get(historyMarker()) != null) {
            try (Cursor old = view.scan(historyKey(Branches.HEAD), Key.afterPrefix(historyMarker()))) {
                for (; old.valid(); old.next()) {
                    oldest = old.value(Row.parser());
                }
            }
        }
        return oldest;
    }

    /** Writes at the head of the branch. Null deletes. */
    void write(Transaction tx, @Nullable StoredObject after) {
        Branch state = Branches.get(tx, branch);
        Row replaced = current(tx);
        StoredObject before = replaced == null ? inherited(tx, state) : objectOf(replaced);
        if (before == null && after == null) {
            return;
        }
        // A copy onto itself must not let its blob's count reach zero in between.
        long kept = replaced != null
                        && after != null
                        && after.getBlob() == replaced.getObject().getBlob()
                ? after.getBlob()
                : 0;
        Blobs.retain(tx, kept);
        boolean held = state.getNewestHeld() != 0;
        if (replaced != null && held && replaced.getBorn() <= state.getNewestHeld()) {
            store(tx, replaced.toBuilder().setDied(state.getEpoch()).build());
        } else if (replaced != null) {
            forget(tx, replaced);
        }
        if (after != null) {
            add(tx, Row.newBuilder().setBorn(state.getEpoch()).setObject(after).build());
        } else if (inherited(tx, state) != null) {
            add(tx, Row.newBuilder().setBorn(state.getEpoch()).build());
        } else {
            tx.delete(currentKey());
        }
        Blobs.release(tx, kept);
        if (held) {
            tx.put(changedKey(state.getEpoch()), Table.NOTHING);
        }
        Branch.Builder updated = state.toBuilder()
                .setWrittenEpoch(state.getEpoch())
                .setTotals(adjust(state.getTotals(), key, before, after));
        if (replaced == null && before != null) {
            updated.setHiddenBytes(state.getHiddenBytes() + before.getSize());
        }
        Branches.save(tx, updated);
    }

    static Totals adjust(Totals totals, byte[] key, @Nullable StoredObject before, @Nullable StoredObject after) {
        int count = (after == null ? 0 : 1) - (before == null ? 0 : 1);
        long bytes = (after == null ? 0 : after.getSize()) - (before == null ? 0 : before.getSize());
        Totals.Builder sum = totals.toBuilder();
        return VersionKeys.isOne(key)
                ? sum.setVersions(sum.getVersions() + count)
                        .setVersionBytes(sum.getVersionBytes() + bytes)
                        .build()
                : sum.setObjects(sum.getObjects() + count)
                        .setBytes(sum.getBytes() + bytes)
                        .setSavedBytes(sum.getSavedBytes() + savedBytes(after) - savedBytes(before))
                        .build();
    }

    private static long savedBytes(@Nullable StoredObject object) {
        return object == null ? 0 : object.getCompressed().getSavedBytes();
    }

    private @Nullable StoredObject inherited(View view, Branch state) {
        if (!state.hasParent()) {
            return null;
        }
        List<Point> layers = Layers.of(view, Branches.head(branch), key).points();
        return findIn(view, layers.subList(1, layers.size()), key);
    }

    void add(Transaction tx, Row row) {
        store(tx, row);
        Blobs.retain(tx, row.getObject().getBlob());
        for (Citation input : row.getObject().getInputsList()) {
            tx.put(citedKey(input, row), Table.NOTHING);
            Snapshots.countCitation(tx, input.getSnapshotId());
        }
    }

    void remove(Transaction tx, Row row) {
        if (row.getDied() == 0) {
            tx.delete(currentKey());
        } else {
            tx.delete(historyKey(row.getBorn()));
            if (newestOldBornBy(tx, Branches.HEAD) == null) {
                tx.delete(historyMarker());
            }
        }
        forget(tx, row);
    }

    private void store(Transaction tx, Row row) {
        if (row.getDied() == 0) {
            tx.put(currentKey(), row);
        } else {
            tx.put(historyMarker(), Table.NOTHING);
            tx.put(historyKey(row.getBorn()), row);
        }
    }

    /** Accounts for a row that is no longer stored. */
    void forget(Transaction tx, Row row) {
        Blobs.release(tx, row.getObject().getBlob());
        row.getObject().getInputsList().forEach(input -> tx.delete(citedKey(input, row)));
    }

    private byte[] citedKey(Citation input, Row row) {
        return Table.CITED
                .key(input.getSnapshotId())
                .number(branch)
                .number(row.getBorn())
                .tail(key)
                .bytes();
    }

    byte[] currentKey() {
        return Table.CURRENT.key(branch).tail(key).bytes();
    }

    byte[] historyMarker() {
        return Table.HISTORY.key(branch).text(key).bytes();
    }

    byte[] historyKey(long born) {
        return Table.HISTORY.key(branch).text(key).number(~born).bytes();
    }

    static byte[] changedFrom(long branch, long epoch) {
        return new Rows(branch, Table.NOTHING).changedKey(epoch);
    }

    static byte[] keyOfChanged(byte[] entry) {
        return Key.tailAt(entry, Table.SECOND + Long.BYTES);
    }

    byte[] changedKey(long epoch) {
        return Table.CHANGED.key(branch).number(epoch).tail(key).bytes();
    }
}
