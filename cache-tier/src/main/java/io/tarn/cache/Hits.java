package io.tarn.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarn.cache.ChunkTable.Place;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;

/** Reads cached chunks, from memory if a copy is there and otherwise from disk. */
final class Hits {
    /** The heap that a copy takes beside its bytes. */
    private static final int COPY_OVERHEAD_BYTES = 160;

    /**
     * Once memory is full, one read from disk in this many offers its chunk. Hot chunks soon get in, and a dataset
     * larger than memory does not turn every read into garbage for the old generation.
     */
    private static final int READS_PER_OFFER = 128;

    private final ChunkFormat format;
    private final SegmentFiles files;
    private final Buffers buffers = new Buffers(128);
    private final Cache<Chunk, byte[]> memory;
    private volatile boolean memoryFilled;

    Hits(ChunkFormat format, SegmentFiles files, long memoryBytes) {
        this.format = format;
        this.files = files;
        memory = Caffeine.newBuilder()
                .maximumWeight(memoryBytes)
                .<Chunk, byte[]>weigher((_, stored) -> stored.length + COPY_OVERHEAD_BYTES)
                .evictionListener((_, _, _) -> memoryFilled = true)
                .executor(Runnable::run)
                .build();
    }

    /** Appends checked bytes, or returns false. */
    boolean read(Chunk chunk, Place place, int from, int to, ByteBuffer into) {
        byte[] copy = memory.getIfPresent(chunk);
        if (copy != null) {
            if (format.decode(chunk, ByteBuffer.wrap(copy), 0, from, to, into)) return true;
            forget(chunk);
        }
        int start = ChunkFormat.storedStart(from);
        int length = ChunkFormat.storedEnd(chunk, to) - start;
        return buffers.lend(length, buffer -> {
            ByteBuffer stored = files.read(place.segment(), place.offset() + start, buffer);
            if (stored == null || stored.limit() < length) return false;
            if (!format.decode(chunk, stored, start, from, to, into)) return false;
            if (length == ChunkFormat.storedBytes(chunk.length())) offer(chunk, stored);
            return true;
        });
    }

    private void offer(Chunk chunk, ByteBuffer stored) {
        if (memoryFilled && ThreadLocalRandom.current().nextInt(READS_PER_OFFER) != 0) return;
        byte[] copy = new byte[stored.limit()];
        stored.get(0, copy);
        memory.put(chunk, copy);
    }

    void forget(Chunk chunk) {
        memory.invalidate(chunk);
    }
}
