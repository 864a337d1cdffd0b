package io.tarn.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/** Stands in for the store: every blob has its own known bytes. */
final class Backend {
    /** A prime, so that no two chunks of a blob are alike. */
    private static final int PERIOD = 1_000_003;

    private static final ByteBuffer NOISE = noise();

    final AtomicLong reads = new AtomicLong();

    private static ByteBuffer noise() {
        byte[] period = new byte[PERIOD];
        new Random(1).nextBytes(period);
        return ByteBuffer.allocateDirect(3 * PERIOD).put(period).put(period).put(period);
    }

    static ByteBuffer bytes(BlobRef blob, long offset, int length) {
        return NOISE.slice(Math.floorMod(blob.id() * 7919 + offset, PERIOD), length);
    }

    Origin of(BlobRef blob) {
        return (offset, into) -> {
            reads.incrementAndGet();
            into.put(bytes(blob, offset, into.remaining()));
        };
    }

    /** Reads through the cache, checks the bytes, and returns whether it was a hit. */
    boolean read(CacheTier cache, BlobRef blob, long offset, int length) {
        ByteBuffer into = ByteBuffer.allocate(length + 3).position(3);
        boolean hit = cache.read(blob, offset, into, of(blob));
        assertThat(into.flip().position(3).mismatch(bytes(blob, offset, length)))
                .isEqualTo(-1);
        return hit;
    }

    boolean read(CacheTier cache, BlobRef blob) {
        return read(cache, blob, 0, (int) blob.size());
    }
}
