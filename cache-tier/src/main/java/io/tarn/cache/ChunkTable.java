package io.tarn.cache;

import java.lang.foreign.Arena;
import java.util.concurrent.locks.StampedLock;
import org.jspecify.annotations.Nullable;

/**
 * Where each cached chunk is: numbered entries of 32 bytes, chained from buckets of 4.
 *
 * <p>One thread changes the table. Others read it optimistically and so write no shared memory. It grows by linear
 * hashing, one bucket for each new entry, so it never pauses to rehash and is never half empty.
 */
final class ChunkTable {
    record Place(int entry, int segment, int offset) {}

    private static final int NONE = 0;
    private static final int BLOB_HIGH = 0;
    private static final int BLOB_LOW = 1;
    private static final int INDEX = 2;
    private static final int LENGTH = 3;
    private static final int SEGMENT = 4;
    private static final int OFFSET = 5;
    private static final int USE = 6;
    private static final int NEXT = 7;
    private static final int FIELDS = 8;

    private final StampedLock lock = new StampedLock();
    private final NativeInts entries;
    private final NativeInts buckets;
    private volatile int bucketCount = 1;
    private volatile int lastEntry = NONE;
    private int firstFree = NONE;

    ChunkTable(Arena arena) {
        entries = new NativeInts(arena);
        buckets = new NativeInts(arena);
        buckets.growTo(1);
    }

    @Nullable
    Place find(Chunk chunk) {
        long stamp = lock.tryOptimisticRead();
        Place place = search(chunk, stamp);
        if (lock.validate(stamp)) return place;
        stamp = lock.readLock();
        try {
            return search(chunk, stamp);
        } finally {
            lock.unlockRead(stamp);
        }
    }

    private @Nullable Place search(Chunk chunk, long stamp) {
        for (int entry = buckets.get(bucket(chunk)); entry != NONE && lock.validate(stamp); entry = get(entry, NEXT)) {
            if (chunk(entry).equals(chunk)) return new Place(entry, get(entry, SEGMENT), offset(entry));
        }
        return null;
    }

    /** An entry that no search finds until it is linked. */
    int allocate(Chunk chunk) {
        int entry = firstFree;
        if (entry == NONE) {
            entry = lastEntry + 1;
            entries.growTo(at(entry, FIELDS));
            lastEntry = entry;
        } else {
            firstFree = get(entry, NEXT);
        }
        set(entry, BLOB_HIGH, (int) (chunk.blob() >>> 32));
        set(entry, BLOB_LOW, (int) chunk.blob());
        set(entry, INDEX, chunk.index());
        set(entry, LENGTH, chunk.length());
        return entry;
    }

    void place(int entry, int segment, int offset) {
        long stamp = lock.writeLock();
        set(entry, SEGMENT, segment);
        set(entry, OFFSET, offset);
        lock.unlockWrite(stamp);
    }

    void link(int entry) {
        buckets.growTo(bucketCount + 1L);
        long stamp = lock.writeLock();
        push(entry);
        if (bucketCount < lastEntry) splitNextBucket();
        lock.unlockWrite(stamp);
    }

    void unlink(int entry) {
        long stamp = lock.writeLock();
        int bucket = bucket(chunk(entry));
        int before = buckets.get(bucket);
        if (before == entry) {
            buckets.set(bucket, get(entry, NEXT));
        } else {
            while (get(before, NEXT) != entry) before = get(before, NEXT);
            set(before, NEXT, get(entry, NEXT));
        }
        lock.unlockWrite(stamp);
    }

    /** The entry must not be linked. */
    void free(int entry) {
        set(entry, NEXT, firstFree);
        firstFree = entry;
    }

    private void push(int entry) {
        int bucket = bucket(chunk(entry));
        set(entry, NEXT, buckets.get(bucket));
        buckets.set(bucket, entry);
    }

    private void splitNextBucket() {
        int count = bucketCount;
        int old = count - Integer.highestOneBit(count);
        int entry = buckets.get(old);
        buckets.set(old, NONE);
        bucketCount = count + 1;
        while (entry != NONE) {
            int next = get(entry, NEXT);
            push(entry);
            entry = next;
        }
    }

    private int bucket(Chunk chunk) {
        int count = bucketCount;
        int half = Integer.highestOneBit(count);
        int bucket = (int) chunk.hash() & (2 * half - 1);
        return bucket < count ? bucket : bucket - half;
    }

    /** Entries are numbered from one up to this. */
    int lastEntry() {
        return lastEntry;
    }

    Chunk chunk(int entry) {
        long blob = (long) get(entry, BLOB_HIGH) << 32 | Integer.toUnsignedLong(get(entry, BLOB_LOW));
        return new Chunk(blob, get(entry, INDEX), length(entry));
    }

    int length(int entry) {
        return get(entry, LENGTH);
    }

    int offset(int entry) {
        return get(entry, OFFSET);
    }

    /** The policy's word about the entry, zero at first. Any thread may swap it. */
    int use(int entry) {
        return get(entry, USE);
    }

    boolean swapUse(int entry, int expected, int use) {
        return entries.compareAndSet(at(entry, USE), expected, use);
    }

    private int get(int entry, int field) {
        return entries.get(at(entry, field));
    }

    private void set(int entry, int field, int value) {
        entries.set(at(entry, field), value);
    }

    private static long at(int entry, int field) {
        return (long) entry * FIELDS + field;
    }
}
