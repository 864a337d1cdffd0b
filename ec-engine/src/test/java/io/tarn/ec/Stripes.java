package io.tarn.ec;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Random;

/** Stripes for tests and benchmarks. */
final class Stripes {
    private Stripes() {}

    /** Every shard is random, parity too, so that a kernel which adds to its output or skips a byte shows. */
    static MemorySegment[] random(Scheme scheme, int length, Random random) {
        Arena arena = Arena.ofAuto();
        MemorySegment[] shards = new MemorySegment[scheme.shards()];
        byte[] bytes = new byte[length];
        for (int i = 0; i < shards.length; i++) {
            random.nextBytes(bytes);
            shards[i] = arena.allocate(length, 64).copyFrom(MemorySegment.ofArray(bytes));
        }
        return shards;
    }

    static byte[][] bytes(MemorySegment[] shards) {
        return Arrays.stream(shards).map(shard -> shard.toArray(JAVA_BYTE)).toArray(byte[][]::new);
    }
}
