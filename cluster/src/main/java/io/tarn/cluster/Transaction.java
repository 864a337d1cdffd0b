package io.tarn.cluster;

import com.google.protobuf.MessageLite;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDBException;
import org.rocksdb.WriteBatch;

/** The changes of one log entry, laid over the database so that later commands see earlier ones. */
public final class Transaction implements View {
    private static final byte[] DELETED = new byte[0];
    // Shorter runs are not worth the look at what lies between them, or the seek that a range costs each scan.
    private static final int LEAST_RANGE_ROWS = 200;

    private final View base;
    private final long timeMillis;
    private final NavigableMap<byte[], byte[]> changes = new TreeMap<>(Arrays::compareUnsigned);
    // The commands of one entry mostly read the same bucket.
    private final Map<ByteBuffer, byte[]> unchanged = new HashMap<>();
    private final Deque<Runnable> undo = new ArrayDeque<>();
    private boolean news;

    Transaction(View base, long timeMillis) {
        this.base = base;
        this.timeMillis = timeMillis;
    }

    /** When the entry was proposed, by the leader's clock. */
    public long timeMillis() {
        return timeMillis;
    }

    public void put(byte[] key, byte[] value) {
        news |= key[0] != 0;
        byte[] before = changes.put(key, value);
        undo.push(before == null ? () -> changes.remove(key) : () -> changes.put(key, before));
    }

    public void put(byte[] key, MessageLite value) {
        put(key, value.toByteArray());
    }

    /** For a change that an idle store makes too, and that is therefore no reason for a new backup. */
    public void putRoutine(byte[] key, MessageLite value) {
        boolean before = news;
        put(key, value);
        news = before;
    }

    boolean isNews() {
        return news;
    }

    public void delete(byte[] key) {
        put(key, DELETED);
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        byte[] changed = changes.get(key);
        if (changed == null) {
            return unchanged.computeIfAbsent(ByteBuffer.wrap(key), _ -> base.get(key));
        }
        return isDeleted(changed) ? null : changed;
    }

    /** The row under the cursor and those behind it may be changed while it is open. */
    @Override
    public Cursor scan(byte[] from, byte[] to) {
        return new OverlayCursor(base.scan(from, to), from, to);
    }

    @SuppressWarnings("ReferenceEquality") // identity tells it from an empty value
    private static boolean isDeleted(byte[] value) {
        return value == DELETED;
    }

    void keepCommand() {
        undo.clear();
    }

    void undoCommand() {
        while (!undo.isEmpty()) {
            undo.pop().run();
        }
    }

    List<byte[]> changedKeys() {
        return List.copyOf(changes.keySet());
    }

    void copyTo(WriteBatch batch) throws RocksDBException {
        List<byte[]> deleted = new ArrayList<>();
        for (Map.Entry<byte[], byte[]> change : changes.entrySet()) {
            byte[] key = change.getKey();
            if (!deleted.isEmpty() && (!isDeleted(change.getValue()) || key[0] != deleted.getFirst()[0])) {
                copyDeletions(deleted, batch);
                deleted.clear();
            }
            if (isDeleted(change.getValue())) {
                deleted.add(key);
            } else {
                batch.put(key, change.getValue());
            }
        }
        copyDeletions(deleted, batch);
    }

    /**
     * Deletes neighbours as a range, which a scan jumps over. Single tombstones it must step through, until RocksDB has
     * compacted them all away.
     *
     * @param keys in order, in one table, and with no other change between them
     */
    private void copyDeletions(List<byte[]> keys, WriteBatch batch) throws RocksDBException {
        List<byte[]> rest = keys;
        while (rest.size() >= LEAST_RANGE_ROWS) {
            int count = countBeforeSurvivor(rest);
            if (count < LEAST_RANGE_ROWS) {
                break;
            }
            batch.deleteRange(rest.getFirst(), Key.after(rest.get(count - 1)));
            rest = rest.subList(count, rest.size());
        }
        for (byte[] key : rest) {
            batch.delete(key);
        }
    }

    /** How many of the keys come before the first stored row that lies among them and is not one of them. */
    private int countBeforeSurvivor(List<byte[]> keys) {
        try (Cursor stored = base.scan(keys.getFirst(), Key.after(keys.getLast()))) {
            for (int count = 0; stored.valid(); count++) {
                int order = Arrays.compareUnsigned(stored.key(), keys.get(count));
                if (order < 0) {
                    return count;
                } else if (order == 0) {
                    stored.next();
                }
            }
            return keys.size();
        }
    }

    private final class OverlayCursor implements Cursor {
        private final Cursor stored;
        private final byte[] to;
        private Map.@Nullable Entry<byte[], byte[]> row;

        OverlayCursor(Cursor stored, byte[] from, byte[] to) {
            this.stored = stored;
            this.to = to;
            settle(changes.ceilingEntry(from));
        }

        private void settle(Map.@Nullable Entry<byte[], byte[]> firstChange) {
            for (var change = firstChange; ; change = changes.higherEntry(change.getKey())) {
                if (change == null
                        || Arrays.compareUnsigned(change.getKey(), to) >= 0
                        || (stored.valid() && Arrays.compareUnsigned(stored.key(), change.getKey()) < 0)) {
                    row = stored.valid() ? Map.entry(stored.key(), stored.value()) : null;
                    return;
                }
                if (!isDeleted(change.getValue())) {
                    row = change;
                    return;
                }
                stepPast(change.getKey());
            }
        }

        private void stepPast(byte[] key) {
            if (stored.valid() && Arrays.equals(stored.key(), key)) {
                stored.next();
            }
        }

        @Override
        public boolean valid() {
            return row != null;
        }

        @Override
        public byte[] key() {
            return Objects.requireNonNull(row).getKey();
        }

        @Override
        public byte[] value() {
            return Objects.requireNonNull(row).getValue();
        }

        @Override
        public void next() {
            stepPast(key());
            settle(changes.higherEntry(key()));
        }

        @Override
        public void seek(byte[] key) {
            stored.seek(key);
            settle(changes.ceilingEntry(key));
        }

        @Override
        public void close() {
            stored.close();
        }
    }
}
