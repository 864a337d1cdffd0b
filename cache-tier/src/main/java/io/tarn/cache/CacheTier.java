package io.tarn.cache;

import io.tarn.cache.ChunkTable.Place;
import io.tarn.cache.Policy.Candidate;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongPredicate;

/**
 * A cache of immutable blobs on local disks, with copies of the hottest chunks in memory. Every byte served is
 * checksummed on that read, and whatever goes wrong with a disk is a miss. Calls block, and suit virtual threads.
 */
public final class CacheTier implements AutoCloseable {
    /** How long opening waits for the index. A larger one goes on loading, and what it has not reached is a miss. */
    private static final long LOAD_WAIT_MILLIS = 250;

    private final Arena arena = Arena.ofShared();
    private final ChunkTable table = new ChunkTable(arena);
    private final LongAdder hitCount = new LongAdder();
    private final LongAdder missCount = new LongAdder();
    private final long sizeBytes;
    private final Faults faults;
    private final ChunkFormat format;
    private final SegmentFiles files;
    private final Policy policy;
    private final SegmentLog log;
    private final Writer writer;
    private final Hits hits;
    private final Fetches fetches;

    private CacheTier(CacheConfig config, UUID storeId, List<Folder> folders, Faults faults) {
        this.faults = faults;
        format = new ChunkFormat(storeId);
        files = new SegmentFiles(folders, storeId, faults);
        sizeBytes = config.sizeBytes().orElseGet(files::defaultSizeBytes);
        policy = new Policy(arena, table, Math.max(sizeBytes, CacheConfig.SMALLEST_SIZE_BYTES));
        log = new SegmentLog(arena, table, policy, files, sizeBytes);
        writer = new Writer(log, files, faults);
        hits = new Hits(format, files, config.memoryBytes());
        fetches = new Fetches(format, this::isCached);
    }

    /**
     * Opens the cache with what it held before. What another store or format version left is discarded, and a folder
     * that does not work is left out.
     *
     * @param wasIssued whether the store had handed out a blob ID before now. One that was put back to an earlier
     *     state will hand the later IDs out again, for other bytes, so what is cached under them is discarded
     * @throws io.tarn.cluster.StoreException if another server uses one of the folders
     */
    public static CacheTier open(CacheConfig config, UUID storeId, LongPredicate wasIssued) {
        Faults faults = new Faults();
        List<Folder> folders = new ArrayList<>();
        try {
            for (Path dir : config.dirs()) {
                faults.attempt("use " + dir, () -> folders.add(new Folder(dir, config.headroomBytes())));
            }
        } catch (RuntimeException e) {
            folders.forEach(folder -> faults.attempt("unlock " + folder, folder::close));
            throw e;
        }
        CacheTier cache = new CacheTier(config, storeId, folders, faults);
        cache.writer
                .restore(wasIssued)
                .copy()
                .completeOnTimeout(null, LOAD_WAIT_MILLIS, TimeUnit.MILLISECONDS)
                .join();
        return cache;
    }

    /**
     * Fills the rest of the buffer with the blob's bytes from {@code offset} on. Throws what the origin throws.
     *
     * @return whether it was wholly a hit; bytes that were read ahead are not
     */
    public boolean read(BlobRef blob, long offset, ByteBuffer into, Origin origin) {
        long end = offset + into.remaining();
        boolean allHit = true;
        for (Chunk chunk : blob.chunks(offset, into.remaining())) {
            int from = (int) Math.max(0, offset - chunk.offset());
            int to = (int) Math.min(chunk.length(), end - chunk.offset());
            allHit &= read(blob, chunk, from, to, into, origin);
            policy.advance(to - from);
        }
        (allHit ? hitCount : missCount).increment();
        return allHit;
    }

    private boolean read(BlobRef blob, Chunk chunk, int from, int to, ByteBuffer into, Origin origin) {
        while (true) {
            Place place = table.find(chunk);
            if (place != null) {
                if (hits.read(chunk, place, from, to, into)) {
                    policy.hit(place.entry(), chunk, blob.size());
                    return true;
                }
                if (!place.equals(table.find(chunk))) continue; // It was moved or evicted meanwhile.
            }
            boolean damaged = place != null;
            boolean pinned = place != null && Use.isPinned(table.use(place.entry()));
            if (place != null) discard(chunk, place);
            byte[] stored = writer.queued(chunk);
            boolean hit = stored != null;
            if (stored == null) {
                stored = fetches.read(chunk, from, to, origin, damaged, bytes -> {
                    offer(pinned ? policy.demand(chunk, Use.PINNED) : policy.miss(chunk, blob.size()), bytes);
                });
            }
            if (stored == null) continue;
            if (format.decode(chunk, ByteBuffer.wrap(stored), 0, from, to, into)) return hit;
            faults.report("found a damaged chunk in memory", chunk);
            origin.read(chunk.offset() + from, into.slice(into.position(), to - from));
            into.position(into.position() + to - from);
            return false;
        }
    }

    private void discard(Chunk chunk, Place place) {
        faults.report("found a damaged chunk", chunk);
        writer.offer(() -> {
            if (place.equals(table.find(chunk))) log.remove(chunk);
        });
    }

    private void offer(Candidate candidate, byte[] stored) {
        if (!log.mayAdmit(candidate) || !writer.offer(candidate, stored)) {
            policy.remember(candidate.chunk(), candidate.use());
        }
    }

    /**
     * Starts to fetch a range that is about to be read, as far as there is room, and returns at once. The part past the
     * blob's end is ignored. This is no access: the policy hears of a chunk when it is read.
     *
     * @param whenDone runs once, on any thread, when the origin will not be called again
     */
    public void prefetch(BlobRef blob, long offset, long length, Origin origin, Runnable whenDone) {
        long start = Math.min(offset, blob.size());
        List<CompletableFuture<?>> started = new ArrayList<>();
        for (Chunk chunk : blob.chunks(start, Math.min(length, blob.size() - start))) {
            CompletableFuture<?> fetch = fetches.readAhead(chunk, origin);
            if (!fetch.isDone()) started.add(fetch);
        }
        var _ = CompletableFuture.allOf(started.toArray(CompletableFuture[]::new))
                .whenComplete((_, _) -> whenDone.run());
    }

    /** Whether a read of the range would be a hit now. Costs one look-up for each 256 KiB, and is no access. */
    public boolean contains(BlobRef blob, long offset, long length) {
        for (Chunk chunk : blob.chunks(offset, length)) {
            if (!isCached(chunk)) return false;
        }
        return true;
    }

    public long residentBytes(BlobRef blob) {
        long bytes = 0;
        for (Chunk chunk : blob.chunks()) {
            if (isCached(chunk)) bytes += chunk.length();
        }
        return bytes;
    }

    /** Whether any of the blob is pinned. */
    public boolean isPinned(BlobRef blob) {
        for (Chunk chunk : blob.chunks()) {
            Place place = table.find(chunk);
            if (place != null && Use.isPinned(table.use(place.entry()))) return true;
        }
        return false;
    }

    private boolean isCached(Chunk chunk) {
        return writer.queued(chunk) != null || table.find(chunk) != null;
    }

    /** The cache's own clock, which advances as bytes are read and warmed. */
    public long now() {
        return policy.now();
    }

    /**
     * Begins to stage a dataset, or a further part of one. Pinned blobs are never evicted, and stay pinned across
     * restarts.
     *
     * @param since {@link #now} when the dataset's first part began, so that no part evicts an earlier one
     */
    public Warming warm(boolean pin, long since) {
        flush(); // What an earlier run cached must be known first.
        return new Warming(table, policy, log, writer, fetches, pin, since);
    }

    public void unpin(BlobRef blob) {
        writer.run(() -> blob.chunks().forEach(log::unpin));
    }

    /** Removes the blob, pinned or not. */
    public void evict(BlobRef blob) {
        writer.run(() -> blob.chunks().forEach(this::remove));
    }

    /** Removes the pinned blobs whose IDs pass the test, such as deleted ones. The test runs on the calling thread. */
    public void evictPinned(LongPredicate test) {
        flush();
        Chunk tested = null;
        boolean passed = false;
        for (int entry = 1; entry <= table.lastEntry(); entry++) {
            if (!Use.isPinned(table.use(entry))) continue;
            Chunk chunk = table.chunk(entry);
            if (table.find(chunk) == null) continue; // The entry was being reused.
            if (tested == null || tested.blob() != chunk.blob()) passed = test.test(chunk.blob());
            tested = chunk;
            if (passed) writer.run(() -> remove(chunk));
        }
    }

    /**
     * Gives about so many bytes back to the disk that a path is on, as far as the cache holds any there. The least
     * valuable chunks go first, and pinned ones last and only if asked. Other disks lose nothing.
     */
    public void release(Path disk, long bytes, boolean evenPins) {
        writer.run(() -> log.release(files.onDiskOf(disk), bytes, evenPins));
    }

    private void remove(Chunk chunk) {
        log.remove(chunk);
        hits.forget(chunk);
        fetches.forget(chunk);
    }

    /** Waits until the index is loaded and the chunks admitted so far are in their files. Syncs nothing. */
    public void flush() {
        writer.run(() -> {});
    }

    public CacheStats stats() {
        return new CacheStats(
                sizeBytes,
                log.usedBytes(),
                policy.residentBytes(),
                policy.pinnedBytes(),
                policy.chunks(),
                hitCount.sum(),
                missCount.sum(),
                fetches.originBytes(),
                log.evictedChunks(),
                faults.count());
    }

    /** Writes what is queued. Reads must have ended: later ones throw. */
    @Override
    public synchronized void close() {
        if (!arena.scope().isAlive()) return;
        writer.close();
        files.close();
        arena.close();
    }
}
