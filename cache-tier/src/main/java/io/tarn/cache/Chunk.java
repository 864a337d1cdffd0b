package io.tarn.cache;

import org.jspecify.annotations.Nullable;

/** Names the unit of fetching and caching. Only a blob's last chunk is shorter than the full size. */
record Chunk(long blob, int index, int length) {
    long offset() {
        return (long) index * ChunkFormat.CHUNK_BYTES;
    }

    /** Blob IDs and indexes are both consecutive, so they are mixed. Stored checksums depend on it. */
    long hash() {
        return mix(blob * 0x9E3779B97F4A7C15L + index);
    }

    /** SplitMix64's finaliser. */
    static long mix(long value) {
        long z = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
        z = (z ^ (z >>> 27)) * 0x94D049BB133111EBL;
        return z ^ (z >>> 31);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Chunk that && blob == that.blob && index == that.index && length == that.length;
    }

    @Override
    public int hashCode() {
        return (int) hash();
    }
}
