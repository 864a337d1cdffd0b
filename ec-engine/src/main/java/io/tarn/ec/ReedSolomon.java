package io.tarn.ec;

import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/**
 * Encodes and rebuilds the stripes of one scheme. Thread-safe.
 *
 * <p>A stripe is an array of native segments of one length, data first and then parity. They must not overlap, nor be
 * freed during a call. Byte {@code i} of a shard depends only on byte {@code i} of the others, so any range of a stripe
 * can be worked on alone. In a mask, bit {@code s} stands for shard {@code s}.
 */
public final class ReedSolomon {
    /** An outage needs a few loss patterns, but rs-16-4 has tens of thousands. */
    private static final int MAX_CACHED_PATTERNS = 1024;

    private final Scheme scheme;
    private final Kernel kernel;
    private final Map<Pattern, Kernel.Multiplier> multipliers = new ConcurrentHashMap<>();

    private record Pattern(int sources, int targets) {}

    public ReedSolomon(Scheme scheme, Kernel kernel) {
        this.scheme = scheme;
        this.kernel = kernel;
    }

    /** Overwrites the parity shards from the data shards. */
    public void encode(MemorySegment[] shards) {
        int data = firstBits(scheme.data());
        rebuild(shards, data, firstBits(scheme.shards()) & ~data);
    }

    /**
     * Overwrites the wanted shards that are not present, from the first k that are. Other entries are not touched, and
     * may be {@link MemorySegment#NULL}.
     *
     * @throws IllegalArgumentException before writing anything, if too few are present or a segment is unfit
     */
    public void rebuild(MemorySegment[] shards, int present, int wanted) {
        if (shards.length != scheme.shards() || (present | wanted) >>> scheme.shards() != 0) {
            throw new IllegalArgumentException(scheme + " has exactly " + scheme.shards() + " shards");
        }
        int targets = wanted & ~present;
        if (targets == 0) {
            return;
        }
        if (Integer.bitCount(present) < scheme.data()) {
            throw new IllegalArgumentException(
                    scheme + " needs " + scheme.data() + " shards, but has " + Integer.bitCount(present));
        }
        int sources = Integer.expand(firstBits(scheme.data()), present);
        long length = shards[Integer.numberOfTrailingZeros(sources)].byteSize();
        MemorySegment[] inputs = select(shards, sources, length);
        MemorySegment[] outputs = select(shards, targets, length);
        for (MemorySegment output : outputs) {
            if (output.isReadOnly()) {
                throw new IllegalArgumentException("a shard to be written is read-only");
            }
        }
        try {
            multiplier(new Pattern(sources, targets)).multiply(inputs, outputs);
        } finally {
            Reference.reachabilityFence(shards);
        }
    }

    private Kernel.Multiplier multiplier(Pattern pattern) {
        if (multipliers.size() > MAX_CACHED_PATTERNS) {
            multipliers.clear();
        }
        return multipliers.computeIfAbsent(
                pattern, key -> kernel.prepare(CodingMatrix.solve(numbers(key.sources()), numbers(key.targets()))));
    }

    private static MemorySegment[] select(MemorySegment[] shards, int mask, long length) {
        MemorySegment[] selected = new MemorySegment[Integer.bitCount(mask)];
        for (int i = 0, rest = mask; rest != 0; i++, rest &= rest - 1) {
            int number = Integer.numberOfTrailingZeros(rest);
            MemorySegment shard = shards[number];
            if (!shard.isNative() || !shard.scope().isAlive()) {
                throw new IllegalArgumentException("shard " + number + " is not live native memory");
            }
            if (shard.byteSize() != length) {
                throw new IllegalArgumentException(
                        "shard " + number + " has " + shard.byteSize() + " bytes, not " + length);
            }
            selected[i] = shard;
        }
        return selected;
    }

    private static int[] numbers(int mask) {
        return IntStream.range(0, Integer.SIZE)
                .filter(bit -> (mask >>> bit & 1) != 0)
                .toArray();
    }

    private static int firstBits(int count) {
        return (1 << count) - 1;
    }
}
