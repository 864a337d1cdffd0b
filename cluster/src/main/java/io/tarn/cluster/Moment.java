package io.tarn.cluster;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Snapshot;

/** A RocksDB snapshot that all readers share until the next write. The last to leave releases it. */
final class Moment implements View {
    private final RocksDB db;
    private final long index;
    private final Snapshot snapshot;
    private final ReadOptions options;
    private final Phaser usersOfDb;
    private final AtomicInteger users = new AtomicInteger(1);
    private final Map<Object, Object> memos = new ConcurrentHashMap<>();

    Moment(RocksDB db, long index, Phaser usersOfDb) {
        usersOfDb.register();
        this.index = index;
        this.db = db;
        this.snapshot = db.getSnapshot();
        this.options = new ReadOptions().setSnapshot(snapshot);
        this.usersOfDb = usersOfDb;
    }

    /** Of the last log entry that it includes. */
    long index() {
        return index;
    }

    /** False if it has been released. */
    boolean enter() {
        return users.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
    }

    void leave() {
        if (users.decrementAndGet() == 0) {
            options.close();
            db.releaseSnapshot(snapshot);
            usersOfDb.arriveAndDeregister();
        }
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        try {
            return db.get(options, key);
        } catch (RocksDBException e) {
            throw new Database.Failure(e);
        }
    }

    @Override
    public <T> T memo(Object key, Class<T> type, Supplier<T> compute) {
        Object known = memos.get(key);
        if (known != null) {
            return type.cast(known);
        }
        T computed = compute.get();
        memos.put(key, computed);
        return computed;
    }

    @Override
    public Cursor scan(byte[] from, byte[] to) {
        Cursor cursor = new RocksCursor(to, new ReadOptions().setSnapshot(snapshot), () -> {});
        cursor.seek(from);
        return cursor;
    }

    /** The cursor keeps its own files and no snapshot, so it may be used after leaving the moment. */
    @Override
    public Cursor scanAll() {
        usersOfDb.register();
        Cursor cursor = new RocksCursor(
                Key.in(0xFF).bytes(), new ReadOptions().setFillCache(false), usersOfDb::arriveAndDeregister);
        cursor.seek(Key.in(1).bytes());
        return cursor;
    }

    private final class RocksCursor implements Cursor {
        private final Slice bound;
        private final ReadOptions bounded;
        private final RocksIterator iterator;
        private final Runnable onClose;
        private byte @Nullable [] key;

        RocksCursor(byte[] to, ReadOptions owned, Runnable onClose) {
            this.onClose = onClose;
            bound = new Slice(to);
            bounded = owned.setIterateUpperBound(bound);
            iterator = db.newIterator(bounded);
        }

        private void load() {
            key = iterator.isValid() ? iterator.key() : null;
            if (key == null) {
                try {
                    iterator.status(); // an I/O error also ends the iteration
                } catch (RocksDBException e) {
                    close();
                    throw new Database.Failure(e);
                }
            }
        }

        @Override
        public boolean valid() {
            return key != null;
        }

        @Override
        public byte[] key() {
            if (key == null) {
                throw new IllegalStateException("the cursor is past its end");
            }
            return key;
        }

        @Override
        public byte[] value() {
            key(); // RocksDB would crash rather than throw
            return iterator.value();
        }

        @Override
        public void next() {
            key();
            iterator.next();
            load();
        }

        @Override
        public void seek(byte[] target) {
            iterator.seek(target);
            load();
        }

        @Override
        public void close() {
            key = null;
            if (iterator.isOwningHandle()) {
                iterator.close();
                bounded.close();
                bound.close();
                onClose.run();
            }
        }
    }
}
