package io.tarn.cache;

import io.tarn.cache.ChunkTable.Place;
import io.tarn.cache.Policy.Candidate;
import java.lang.foreign.Arena;

/** The real policy and space accounting over a medium that keeps no bytes. */
final class Simulator implements Traces.Cache, Medium {
    private static final byte[] NO_BYTES = {};

    private final Arena arena = Arena.ofShared();
    private final ChunkTable table = new ChunkTable(arena);
    final Policy policy;
    final SegmentLog log;
    long writtenBytes;

    Simulator(long sizeBytes) {
        policy = new Policy(arena, table, sizeBytes);
        log = new SegmentLog(arena, table, policy, this, sizeBytes);
    }

    @Override
    public long read(BlobRef blob) {
        long hitBytes = 0;
        for (Chunk chunk : blob.chunks()) {
            Place place = table.find(chunk);
            if (place != null) {
                policy.hit(place.entry(), chunk, blob.size());
                hitBytes += chunk.length();
            } else {
                Candidate candidate = policy.miss(chunk, blob.size());
                if (log.mayAdmit(candidate)) log.admit(candidate, NO_BYTES);
                else policy.remember(chunk, candidate.use());
            }
            policy.advance(chunk.length());
        }
        return hitBytes;
    }

    @Override
    public long spareBytes() {
        return Long.MAX_VALUE;
    }

    @Override
    public boolean create(int segment) {
        return true;
    }

    @Override
    public boolean append(int segment, Chunk chunk, byte[] stored, State state) {
        writtenBytes += chunk.length();
        return true;
    }

    @Override
    public byte[] readForMove(int segment, int offset, int storedBytes) {
        return NO_BYTES;
    }

    @Override
    public void mark(int segment, int ordinal, Chunk chunk, State state) {}

    @Override
    public void delete(int segment) {}

    @Override
    public void close() {
        arena.close();
    }
}
