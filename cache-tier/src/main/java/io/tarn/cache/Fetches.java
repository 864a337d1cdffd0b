package io.tarn.cache;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reads from the back end, one at a time for each chunk, and holds fetched chunks for the readers they are meant for.
 *
 * <p>A chunk is held while it is read ahead or partly read, whatever the policy makes of it. A reader that goes on
 * where the last one stopped, or that arrived during the fetch, is part of the same access; otherwise a scan in small
 * reads would look like a repeat. The monitor guards the maps and is never held during I/O.
 */
final class Fetches {
    /** Bounds each of read-ahead and partly read chunks to 32 MiB. */
    private static final int HELD_CHUNKS = 128;

    /** After this, read-ahead that nobody came for may be displaced. */
    private static final Duration PATIENCE = Duration.ofSeconds(5);

    private static final class Fetch {
        /** Null if the fetch failed. */
        final CompletableFuture<byte @Nullable []> stored = new CompletableFuture<>();

        final long startNanos = System.nanoTime();
        int servedUpTo;
    }

    private final ChunkFormat format;
    private final Predicate<Chunk> isCached;
    private final Buffers buffers = new Buffers(128);
    private final Map<Chunk, Fetch> awaited = new HashMap<>();
    private final SequencedMap<Chunk, Fetch> ahead = new LinkedHashMap<>();
    private final SequencedMap<Chunk, Fetch> partlyRead = new LinkedHashMap<>();
    private final LongAdder originBytes = new LongAdder();

    Fetches(ChunkFormat format, Predicate<Chunk> isCached) {
        this.format = format;
        this.isCached = isCached;
    }

    /**
     * Returns the stored form of a chunk, of which the caller will read {@code from} to {@code to}. Null means look
     * again: the chunk has been cached meanwhile, or another thread's fetch failed.
     *
     * @param evenIfCached for when the cached copy is bad
     * @param onAccess is given the chunk if this read counts as a new access
     */
    byte @Nullable [] read(
            Chunk chunk, int from, int to, Origin origin, boolean evenIfCached, Consumer<byte[]> onAccess) {
        Fetch fetch;
        boolean mine = false;
        boolean leader;
        boolean newAccess;
        synchronized (this) {
            fetch = awaited.get(chunk);
            leader = fetch == null;
            if (fetch == null) fetch = ahead.remove(chunk);
            if (fetch == null) fetch = partlyRead.remove(chunk);
            if (fetch == null) {
                if (!evenIfCached && isCached.test(chunk)) return null;
                fetch = new Fetch();
                mine = true;
            }
            newAccess = leader && (fetch.servedUpTo == 0 || from < fetch.servedUpTo);
            if (leader) awaited.put(chunk, fetch);
            fetch.servedUpTo = leader ? to : Math.max(to, fetch.servedUpTo);
        }
        if (!leader) return fetch.stored.join();
        byte[] stored = null;
        try {
            if (mine) load(chunk, origin, fetch);
            stored = fetch.stored.join();
            if (stored != null && newAccess) onAccess.accept(stored);
            return stored;
        } finally {
            finish(chunk, fetch, stored != null && to < chunk.length());
        }
    }

    private synchronized void finish(Chunk chunk, Fetch fetch, boolean hold) {
        awaited.remove(chunk);
        if (!hold) return;
        partlyRead.put(chunk, fetch);
        if (partlyRead.size() > HELD_CHUNKS) partlyRead.pollFirstEntry();
    }

    /** Starts to fetch the chunk if there is need and room. The result completes when the origin is done with. */
    CompletableFuture<?> readAhead(Chunk chunk, Origin origin) {
        Fetch fetch = new Fetch();
        if (isCached.test(chunk) || !reserve(chunk, fetch)) return CompletableFuture.completedFuture(null);
        // A failure is dropped: the reader will try for itself, and hear of it then.
        return CompletableFuture.runAsync(() -> load(chunk, origin, fetch), Thread::startVirtualThread);
    }

    private synchronized boolean reserve(Chunk chunk, Fetch fetch) {
        if (awaited.containsKey(chunk) || ahead.containsKey(chunk) || partlyRead.containsKey(chunk)) return false;
        if (isCached.test(chunk)) return false;
        if (ahead.size() >= HELD_CHUNKS) {
            Fetch oldest = ahead.firstEntry().getValue();
            if (!oldest.stored.isDone() || fetch.startNanos - oldest.startNanos < PATIENCE.toNanos()) return false;
            ahead.pollFirstEntry();
        }
        ahead.put(chunk, fetch);
        return true;
    }

    private void load(Chunk chunk, Origin origin, Fetch fetch) {
        try {
            fetch.stored.complete(buffers.lend(chunk.length(), buffer -> {
                ByteBuffer plain = buffer.slice();
                origin.read(chunk.offset(), plain);
                if (plain.position() != chunk.length()) throw new IllegalStateException("Short read of " + chunk);
                originBytes.add(chunk.length());
                return format.encode(chunk, buffer);
            }));
        } finally {
            fetch.stored.complete(null);
        }
    }

    synchronized void forget(Chunk chunk) {
        ahead.remove(chunk);
        partlyRead.remove(chunk);
    }

    long originBytes() {
        return originBytes.sum();
    }
}
