package io.tarn.cluster;

import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.CompressionType;
import org.rocksdb.DataBlockIndexType;
import org.rocksdb.Filter;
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

    // Also bounds the log that a restart replays.
    private static final long MEMTABLE_BYTES = 32L << 20;
    private static final long BLOCK_CACHE_BYTES = 128L << 20;

    static {
        RocksDB.loadLibrary();
    }

    private final Cache cache = new LRUCache(BLOCK_CACHE_BYTES);
    private final Filter filter = new BloomFilter(10);
    private final WriteOptions unlogged = new WriteOptions().setDisableWAL(true);
    private final Options options;
    private final RocksDB db;
    // One party for each moment in use: closing a handle under a reader would crash the JVM.
    private final Phaser moments = new Phaser(1);
    private volatile Moment newest;
    private volatile boolean closed;

    Database(Path dir) throws IOException {
        options = new Options()
                .setCreateIfMissing(true)
                .setWriteBufferSize(MEMTABLE_BYTES)
                .setMaxWriteBufferNumber(3)
                .setMemtablePrefixBloomSizeRatio(0.02)
                .setMemtableWholeKeyFiltering(true)
                .setAllowFAllocate(false)
                .setCompressionType(CompressionType.LZ4_COMPRESSION)
                .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
                .setKeepLogFileNum(2)
                .setTableFormatConfig(new BlockBasedTableConfig()
                        .setBlockCache(cache)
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
        newest = newMoment();
    }

    <T extends @Nullable Object> T read(Function<View, T> reader) {
        Moment moment;
        do {
            if (closed) {
                throw new StoreException(Reason.UNAVAILABLE, "The server is stopping.");
            }
            moment = newest;
        } while (!moment.enter());
        try {
            return reader.apply(moment);
        } finally {
            moment.leave();
        }
    }

    void write(Transaction tx) {
        try (WriteBatch batch = new WriteBatch()) {
            tx.copyTo(batch);
            while (!tryWrite(batch)) {
                LockSupport.parkNanos(Duration.ofMillis(200).toNanos());
            }
        } catch (RocksDBException e) {
            throw new Failure(e);
        }
        Moment previous = newest;
        newest = newMoment();
        previous.leave();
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

    /** The value that would be left after a power cut. */
    byte @Nullable [] getFlushed(byte[] key) {
        try (ReadOptions flushed = new ReadOptions().setReadTier(ReadTier.PERSISTED_TIER)) {
            return db.get(flushed, key);
        } catch (RocksDBException e) {
            throw new Failure(e);
        }
    }

    private Moment newMoment() {
        moments.register();
        return new Moment(db, moments::arriveAndDeregister);
    }

    /** Refuses new readers, and stops a write that is waiting for room. */
    void beginClosing() {
        closed = true;
    }

    /** Call once the writer has stopped. Flushes. */
    @Override
    public void close() {
        beginClosing();
        newest.leave();
        moments.arriveAndAwaitAdvance();
        db.close();
        closeOptions();
    }

    private void closeOptions() {
        options.close();
        unlogged.close();
        filter.close();
        cache.close();
    }
}
