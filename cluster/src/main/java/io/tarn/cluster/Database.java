package io.tarn.cluster;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.ratis.server.protocol.TermIndex;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.Checkpoint;
import org.rocksdb.CompressionType;
import org.rocksdb.DataBlockIndexType;
import org.rocksdb.Filter;
import org.rocksdb.FlushOptions;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.Options;
import org.rocksdb.ReadOptions;
import org.rocksdb.ReadTier;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Status;
import org.rocksdb.TablePropertiesCollectorFactory;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * A RocksDB with one writer and no write-ahead log: the Raft log is that. It has one column family, so what is on disk
 * is always a prefix of the writes.
 */
final class Database implements AutoCloseable {
    /** RocksDB itself failed. Unlike an error in the rules, this would not happen on every replica. */
    static final class Failure extends RuntimeException {
        Failure(RocksDBException cause) {
            super("the metadata database failed: " + cause.getMessage(), cause);
        }
    }

    static final byte[] REVISION = {0, 'r'};

    private static final byte[] APPLIED = {0, 'a'};
    // Also bounds the log that a restart replays. The members of one process share it, down to the least.
    private static final long MEMTABLE_BYTES = 32L << 20;
    private static final long LEAST_MEMTABLE_BYTES = 8L << 20;
    // A range takes no room in the memtable, but as long to replay as the keys in it.
    private static final int MOST_DELETED_RANGES = 300;
    // Every flush spans all tables, so merging a few rewrites the whole first level. Below it, small files let the
    // tables that only grow at their ends move down without being rewritten.
    private static final long FIRST_LEVEL_BYTES = 64L << 20;
    private static final long FIRST_LEVEL_FILE_BYTES = 16L << 20;

    static {
        RocksDB.loadLibrary();
    }

    // One for the process: of several members, only the one that is read needs much.
    private static final Cache BLOCK_CACHE = new LRUCache(256L << 20);

    private final Filter filter = new BloomFilter(10);
    private final WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
    private final Options options;
    private final RocksDB db;
    // One party for each moment in use and each scan that outlasts one: closing under them would crash the JVM.
    private final Phaser users = new Phaser(1);
    private final ChangeHistory history = new ChangeHistory();
    private final boolean keepsHistory;
    private volatile Moment newest;
    private volatile boolean closed;

    /**
     * @param localMembers how many of its group are in this process
     * @param keepsHistory whether there may be readers with caches
     */
    Database(Path dir, int localMembers, boolean keepsHistory) throws IOException {
        this.keepsHistory = keepsHistory;
        options = new Options()
                .setCreateIfMissing(true)
                .setWriteBufferSize(Math.max(LEAST_MEMTABLE_BYTES, MEMTABLE_BYTES / localMembers))
                .setMaxWriteBufferNumber(3)
                .setMemtableMaxRangeDeletions(MOST_DELETED_RANGES)
                .setMaxBytesForLevelBase(FIRST_LEVEL_BYTES)
                .setTargetFileSizeBase(FIRST_LEVEL_FILE_BYTES)
                .setTargetFileSizeMultiplier(2)
                .setMemtablePrefixBloomSizeRatio(0.02)
                .setMemtableWholeKeyFiltering(true)
                .setAllowFAllocate(false)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setKeepLogFileNum(2)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(BLOCK_CACHE)
                        .setFilterPolicy(filter)
                        .setDataBlockIndexType(DataBlockIndexType.kDataBlockBinaryAndHash));
        // Compact files that are dense with deletions, or listings would wade through them.
        options.setTablePropertiesCollectorFactory(
                List.of(TablePropertiesCollectorFactory.NewCompactOnDeletionCollectorFactory(10_000, 5_000, 0.5)));
        try {
            db = RocksDB.open(options, dir.toString());
        } catch (RocksDBException e) {
            closeOptions();
            throw new IOException("cannot open the metadata in " + dir + ": " + e.getMessage(), e);
        }
        TermIndex position = flushedPosition();
        newest = newMoment(position == null ? -1 : position.getIndex());
    }

    /** Checks every block of a closed database, and returns the last log entry in it. */
    static TermIndex verify(Path dir) throws IOException {
        try (Database copy = new Database(dir, 1, false)) {
            copy.db.verifyChecksum();
            return Objects.requireNonNull(copy.flushedPosition(), "the copy is empty");
        } catch (RocksDBException e) {
            throw new IOException("the copy is damaged: " + e.getMessage(), e);
        }
    }

    /** The newest moment, or null once closing. Leave it after use. */
    @Nullable
    Moment enter() {
        while (!closed) {
            Moment moment = newest;
            if (moment.enter()) {
                return moment;
            }
        }
        return null;
    }

    /** Of the last log entry that was applied. */
    long index() {
        return newest.index();
    }

    boolean awaitIndex(long index, Duration time) {
        if (index() >= index) {
            return true;
        }
        synchronized (this) {
            return Waits.until(this, () -> index() >= index, Waits.nanosAfter(time));
        }
    }

    ChangeHistory history() {
        return history;
    }

    <T extends @Nullable Object> T read(Function<View, T> reader) {
        Moment moment = enter();
        if (moment == null) {
            throw Waits.stopping();
        }
        try {
            return reader.apply(moment);
        } finally {
            moment.leave();
        }
    }

    /** Applies one log entry, as one write batch that also holds its position. Only the writer's thread calls this. */
    <T> T apply(TermIndex position, long timeMillis, Function<Transaction, T> changes) {
        Moment previous = newest;
        Transaction tx = new Transaction(previous, timeMillis);
        T result = changes.apply(tx);
        if (keepsHistory) {
            history.add(previous.index(), position.getIndex(), tx.changedKeys());
        }
        if (tx.isNews()) {
            tx.put(REVISION, ByteBuffer.allocate(8).putLong(position.getIndex()).array());
        }
        tx.put(
                APPLIED,
                ByteBuffer.allocate(16)
                        .putLong(position.getTerm())
                        .putLong(position.getIndex())
                        .array());
        write(tx);
        synchronized (this) {
            newest = newMoment(position.getIndex());
            notifyAll();
        }
        previous.leave();
        return result;
    }

    private void write(Transaction tx) {
        try (WriteBatch batch = new WriteBatch()) {
            tx.copyTo(batch);
            while (!tryWrite(batch)) {
                LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
            }
        } catch (RocksDBException e) {
            throw new Failure(e);
        }
    }

    /** False while a flush has no room. RocksDB resumes by itself once it has. */
    private boolean tryWrite(WriteBatch batch) throws RocksDBException {
        try {
            db.write(unlogged, batch);
            return true;
        } catch (RocksDBException e) {
            if (closed || e.getStatus() == null || e.getStatus().getSubCode() != Status.SubCode.NoSpace) {
                throw e;
            }
            return false;
        }
    }

    /** The last log entry that would be left after a power cut. */
    @Nullable
    TermIndex flushedPosition() {
        try (ReadOptions flushed = new ReadOptions().setReadTier(ReadTier.PERSISTED_TIER)) {
            byte[] value = db.get(flushed, APPLIED);
            return value == null ? null : TermIndex.valueOf(Key.numberAt(value, 0), Key.numberAt(value, 8));
        } catch (RocksDBException e) {
            throw new Failure(e);
        }
    }

    /** Does not wait for it. */
    void startFlush() {
        try (FlushOptions later = new FlushOptions().setWaitForFlush(false).setAllowWriteStall(true)) {
            db.flush(later);
        } catch (RocksDBException _) {
            // The next write meets the same trouble, and knows whether to wait it out.
        }
    }

    /** Flushes, and makes a folder of hard links to the files. Must not overlap with closing. */
    void checkpoint(Path dir) throws IOException {
        try (Checkpoint checkpoint = Checkpoint.create(db)) {
            checkpoint.createCheckpoint(dir.toString());
        } catch (RocksDBException e) {
            throw new IOException("cannot make a checkpoint: " + e.getMessage(), e);
        }
    }

    private Moment newMoment(long index) {
        return new Moment(db, index, users);
    }

    /** Refuses new readers, and stops a write that is waiting for room. */
    void beginClosing() {
        closed = true;
    }

    boolean isClosing() {
        return closed;
    }

    /** Call once the writer has stopped. Flushes. */
    @Override
    public void close() {
        beginClosing();
        newest.leave();
        users.arriveAndAwaitAdvance();
        db.close();
        closeOptions();
    }

    private void closeOptions() {
        options.close();
        unlogged.close();
        filter.close();
    }
}
