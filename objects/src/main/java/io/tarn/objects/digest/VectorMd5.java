package io.tarn.objects.digest;

import static io.tarn.objects.digest.ScalarMd5.BLOCK_WORDS;
import static io.tarn.objects.digest.ScalarMd5.STEPS;
import static jdk.incubator.vector.IntVector.fromArray;
import static jdk.incubator.vector.VectorOperators.ROL;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import jdk.incubator.vector.IntVector;
import jdk.incubator.vector.VectorMask;
import jdk.incubator.vector.VectorShuffle;
import jdk.incubator.vector.VectorSpecies;

/**
 * MD5's block function for several streams at once, one in each lane of a vector.
 *
 * <p>A step needs the same word of every stream side by side. Input is copied in quads of four words, four streams to
 * each 128 bits of a vector's width, and every square of 4 x 4 words is then transposed in registers. That works at any
 * width, and needs no gather.
 *
 * <p>Each method keeps its vectors to itself, since one that crosses a call is boxed. Steps are loops over tables
 * because C2 compiles those quickly, and the loads cost nothing while each step waits for the one before.
 */
final class VectorMd5 {
    private static final VectorSpecies<Integer> SPECIES = IntVector.SPECIES_PREFERRED;
    static final int LANES = SPECIES.length();

    /** Taken from each stream at a time: few enough for all lanes to stay in the first-level cache. */
    private static final int CHUNK_BYTES = 1024;

    private static final int QUAD_BYTES = 4 * Integer.BYTES;

    private static final VectorMask<Integer> ODD_WORDS = VectorMask.fromLong(SPECIES, 0xaaaaaaaaaaaaaaaaL);
    private static final VectorMask<Integer> ODD_PAIRS = VectorMask.fromLong(SPECIES, 0xccccccccccccccccL);
    private static final VectorShuffle<Integer> SWAP_WORDS = VectorShuffle.fromOp(SPECIES, lane -> lane ^ 1);
    private static final VectorShuffle<Integer> SWAP_PAIRS = VectorShuffle.fromOp(SPECIES, lane -> lane ^ 2);

    private static final int[] ROUND_ROTATIONS = {7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
    private static final int[] ROTATIONS = inEveryLane(step -> ROUND_ROTATIONS[step / 16 * 4 + step % 4]);
    private static final int[] SINES = inEveryLane(step -> ScalarMd5.SINES[step]);

    private VectorMd5() {}

    private static int[] inEveryLane(IntUnaryOperator ofStep) {
        return IntStream.range(0, STEPS * LANES)
                .map(i -> ofStep.applyAsInt(i / LANES))
                .toArray();
    }

    /** Advances up to {@link #LANES} jobs, each by as many bytes as the shortest has left. */
    static void hash(List<Md5Job> jobs) {
        int bytes = jobs.stream().mapToInt(job -> job.data.remaining()).min().orElseThrow();
        int[] states = new int[4 * LANES];
        int[] words = new int[CHUNK_BYTES / Integer.BYTES * LANES];
        for (int i = 0; i < 4 * jobs.size(); i++) {
            states[i % 4 * LANES + i / 4] = jobs.get(i / 4).state[i % 4];
        }
        MemorySegment[] sources =
                jobs.stream().map(job -> MemorySegment.ofBuffer(job.data)).toArray(MemorySegment[]::new);
        for (int done = 0; done < bytes; done += CHUNK_BYTES) {
            int quads = Math.min(CHUNK_BYTES, bytes - done) / QUAD_BYTES;
            for (int lane = 0; lane < sources.length; lane++) {
                spread(sources[lane], done, quads, words, lane % 4 * LANES + lane / 4 * 4);
            }
            transpose(words, quads * 4 * LANES);
            for (int at = 0; at < quads * 4 * LANES; at += BLOCK_WORDS * LANES) {
                hashBlock(states, words, at);
            }
        }
        jobs.forEach(job -> job.data.position(job.data.position() + bytes));
        for (int i = 0; i < 4 * jobs.size(); i++) {
            jobs.get(i / 4).state[i % 4] = states[i % 4 * LANES + i / 4];
        }
    }

    private static void spread(MemorySegment source, int from, int quads, int[] words, int to) {
        for (long i = 0; i < quads; i++) {
            IntVector.fromMemorySegment(IntVector.SPECIES_128, source, from + i * QUAD_BYTES, ByteOrder.LITTLE_ENDIAN)
                    .intoArray(words, to + (int) i * 4 * LANES);
        }
    }

    /** Swaps words between neighbouring rows, and then pairs of words between rows two apart. */
    private static void transpose(int[] words, int end) {
        for (int at = 0; at < end; at += 4 * LANES) {
            IntVector a = fromArray(SPECIES, words, at);
            IntVector b = fromArray(SPECIES, words, at + LANES);
            IntVector c = fromArray(SPECIES, words, at + 2 * LANES);
            IntVector d = fromArray(SPECIES, words, at + 3 * LANES);
            IntVector ab = b.blend(a, ODD_WORDS).rearrange(SWAP_WORDS);
            IntVector cd = d.blend(c, ODD_WORDS).rearrange(SWAP_WORDS);
            a = a.blend(ab, ODD_WORDS);
            b = ab.blend(b, ODD_WORDS);
            c = c.blend(cd, ODD_WORDS);
            d = cd.blend(d, ODD_WORDS);
            IntVector ac = c.blend(a, ODD_PAIRS).rearrange(SWAP_PAIRS);
            IntVector bd = d.blend(b, ODD_PAIRS).rearrange(SWAP_PAIRS);
            a.blend(ac, ODD_PAIRS).intoArray(words, at);
            b.blend(bd, ODD_PAIRS).intoArray(words, at + LANES);
            ac.blend(c, ODD_PAIRS).intoArray(words, at + 2 * LANES);
            bd.blend(d, ODD_PAIRS).intoArray(words, at + 3 * LANES);
        }
    }

    private static void hashBlock(int[] states, int[] words, int at) {
        IntVector a = fromArray(SPECIES, states, 0);
        IntVector b = fromArray(SPECIES, states, LANES);
        IntVector c = fromArray(SPECIES, states, 2 * LANES);
        IntVector d = fromArray(SPECIES, states, 3 * LANES);
        for (int i = 0; i < 16; i++) {
            IntVector next = a.add(fromArray(SPECIES, words, at + i * LANES))
                    .add(fromArray(SPECIES, SINES, i * LANES))
                    .add(c.lanewise(XOR, d).and(b).lanewise(XOR, d))
                    .lanewise(ROL, fromArray(SPECIES, ROTATIONS, i * LANES))
                    .add(b);
            a = d;
            d = c;
            c = b;
            b = next;
        }
        for (int i = 16; i < 32; i++) {
            IntVector next = a.add(fromArray(SPECIES, words, at + (5 * i + 1 & 15) * LANES))
                    .add(fromArray(SPECIES, SINES, i * LANES))
                    .add(d.not().and(c))
                    .add(d.and(b))
                    .lanewise(ROL, fromArray(SPECIES, ROTATIONS, i * LANES))
                    .add(b);
            a = d;
            d = c;
            c = b;
            b = next;
        }
        for (int i = 32; i < 48; i++) {
            IntVector next = a.add(fromArray(SPECIES, words, at + (3 * i + 5 & 15) * LANES))
                    .add(fromArray(SPECIES, SINES, i * LANES))
                    .add(c.lanewise(XOR, d).lanewise(XOR, b))
                    .lanewise(ROL, fromArray(SPECIES, ROTATIONS, i * LANES))
                    .add(b);
            a = d;
            d = c;
            c = b;
            b = next;
        }
        for (int i = 48; i < 64; i++) {
            IntVector next = a.add(fromArray(SPECIES, words, at + (7 * i & 15) * LANES))
                    .add(fromArray(SPECIES, SINES, i * LANES))
                    .add(d.not().or(b).lanewise(XOR, c))
                    .lanewise(ROL, fromArray(SPECIES, ROTATIONS, i * LANES))
                    .add(b);
            a = d;
            d = c;
            c = b;
            b = next;
        }
        a.add(fromArray(SPECIES, states, 0)).intoArray(states, 0);
        b.add(fromArray(SPECIES, states, LANES)).intoArray(states, LANES);
        c.add(fromArray(SPECIES, states, 2 * LANES)).intoArray(states, 2 * LANES);
        d.add(fromArray(SPECIES, states, 3 * LANES)).intoArray(states, 3 * LANES);
    }
}
