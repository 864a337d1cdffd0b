package io.tarn.cache;

import io.tarn.cache.ChunkTable.Place;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The staging of one dataset. Its chunks enter whatever the policy thinks, and none is evicted until this is closed, so
 * a dataset that fits ends wholly cached. Several threads may add blobs at once.
 */
public final class Warming implements AutoCloseable {
    public enum Result {
        CACHED,
        /** The cache is full of pins and of what is being warmed, or its disks take no writes. */
        NO_ROOM,
        /** Pins would take more than four fifths of the cache. The blob is not pinned. */
        TOO_MANY_PINS
    }

    final long since;
    private final ChunkTable table;
    private final Policy policy;
    private final SegmentLog log;
    private final Writer writer;
    private final Fetches fetches;
    private final int flags;
    private final Runnable endProtection;
    private final AtomicBoolean closed = new AtomicBoolean();

    /** Once room has run out, nothing more is fetched or searched for, so the rest of a dataset fails quickly. */
    private volatile boolean full;

    Warming(ChunkTable table, Policy policy, SegmentLog log, Writer writer, Fetches fetches, boolean pin, long since) {
        this.since = since;
        this.table = table;
        this.policy = policy;
        this.log = log;
        this.writer = writer;
        this.fetches = fetches;
        flags = Use.WARMED | (pin ? Use.PINNED : 0);
        endProtection = policy.protectWarmed(since);
    }

    boolean pins() {
        return Use.isPinned(flags);
    }

    /** Fetches what is missing of the blob and waits until it is on disk. Throws what the origin throws. */
    public Result add(BlobRef blob, Origin origin) {
        if (exceedsPins(blob)) return Result.TOO_MANY_PINS;
        boolean cached = false;
        try {
            cached = stage(blob, origin);
        } finally {
            // Half a pin would hold space that nobody knows of.
            boolean unpin = !cached && pins();
            writer.run(() -> {
                if (unpin) blob.chunks().forEach(log::unpin);
            });
        }
        if (cached) return Result.CACHED;
        if (exceedsPins(blob)) return Result.TOO_MANY_PINS;
        full = true;
        return Result.NO_ROOM;
    }

    /** The next chunk is fetched while the last is written. */
    private boolean stage(BlobRef blob, Origin origin) {
        CompletableFuture<Boolean> last = CompletableFuture.completedFuture(true);
        for (Chunk chunk : blob.chunks()) {
            CompletableFuture<Boolean> next = stage(chunk, origin);
            policy.advance(chunk.length());
            if (!last.join()) return false;
            last = next;
        }
        return last.join();
    }

    private CompletableFuture<Boolean> stage(Chunk chunk, Origin origin) {
        boolean inTable = table.find(chunk) != null;
        if (inTable && writer.submit(() -> log.refresh(chunk, flags)).join()) {
            return CompletableFuture.completedFuture(true);
        }
        if (full) return CompletableFuture.completedFuture(false);
        return writer.put(policy.demand(chunk, flags), () -> fetch(chunk, origin));
    }

    private byte[] fetch(Chunk chunk, Origin origin) {
        byte[] stored = writer.queued(chunk);
        while (stored == null) stored = fetches.read(chunk, 0, chunk.length(), origin, true, _ -> {});
        return stored;
    }

    private boolean exceedsPins(BlobRef blob) {
        if (!pins()) return false;
        long unpinned = 0;
        for (Chunk chunk : blob.chunks()) {
            Place place = table.find(chunk);
            if (place == null || !Use.isPinned(table.use(place.entry()))) unpinned += Segment.footprint(chunk.length());
        }
        return unpinned > 0 && !log.mayPin(unpinned);
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) endProtection.run();
    }
}
