package io.tarn.ec;

import static io.tarn.ec.HornerSteps.DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static jdk.incubator.vector.ByteVector.fromMemorySegment;
import static jdk.incubator.vector.VectorOperators.UMIN;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Runs the {@link HornerSteps} of each row on a block of eight vectors held in registers.
 *
 * <p>The usual nibble tables need a byte shuffle within 128-bit lanes, which the Vector API lacks: on AVX2 its shuffle
 * takes five instructions. XOR, AND, add and minimum take one on every CPU, and small coefficients need few of them.
 *
 * <p>{@link #sumBlock} is spelled out on purpose. C2 stops inlining helpers in a method this size, and a vector that
 * crosses a call is boxed, which made it some forty times slower.
 *
 * <p>Until C2 has compiled that method it is slower still, and its callers take the cores that the compiler needs. So at
 * first it gets only the start of each shard, under a stopwatch, and plain longs do the rest.
 */
final class VectorKernel implements Kernel {
    private static final VectorSpecies<Byte> SPECIES = ByteVector.SPECIES_PREFERRED;
    private static final long WIDTH = SPECIES.length();
    private static final long BLOCK_BYTES = 8 * WIDTH;
    private static final ByteOrder ORDER = ByteOrder.nativeOrder();
    private static final byte TOP_BIT = (byte) 0x80;
    private static final byte REDUCTION = (byte) Galois.POLYNOMIAL;

    /** With one constant segment, and addresses masked to a range inside it, C2 drops every check from the loop. */
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final long ADDRESS_MASK = Long.MAX_VALUE >>> 1;

    private static final long TRIAL_BYTES = 4 * BLOCK_BYTES;

    /** Compiled, a step does over 20 bytes a nanosecond, and before that under one. A pause can only make it look slow. */
    private static final int COMPILED_BYTES_A_NANO = 4;

    /** Each step passes over this much of an output, while it stays in the processor's first cache. */
    private static final long RUN_BYTES = 4096;

    private static final long LOW_BITS = 0x0101010101010101L;

    private volatile boolean compiled;

    VectorKernel(boolean compiled) {
        this.compiled = compiled;
    }

    @Override
    public Multiplier prepare(int[][] matrix) {
        int[][] rows = HornerSteps.of(matrix);
        return (inputs, outputs) -> multiply(rows, inputs, outputs);
    }

    private void multiply(int[][] rows, MemorySegment[] inputs, MemorySegment[] outputs) {
        long[][] steps = new long[rows.length][];
        Arrays.setAll(steps, row -> withAddresses(rows[row], inputs, outputs));
        long[] targets = new long[outputs.length];
        Arrays.setAll(targets, row -> outputs[row].address());
        long length = inputs[0].byteSize();
        long done = 0;
        if (compiled && length >= BLOCK_BYTES) {
            done = sumBlocks(steps, targets, length);
        } else if (length >= TRIAL_BYTES) {
            long work = TRIAL_BYTES * Arrays.stream(rows).mapToInt(row -> row.length).sum();
            long start = System.nanoTime();
            done = sumBlocks(steps, targets, TRIAL_BYTES);
            if ((System.nanoTime() - start) * COMPILED_BYTES_A_NANO < work) compiled = true;
        }
        for (long run; (run = Math.min(RUN_BYTES, (length - done) & -Long.BYTES)) > 0; done += run) {
            for (int row = 0; row < rows.length; row++) sumLongs(steps[row], targets[row], done, run);
        }
        for (int row = 0; row < rows.length; row++) sumBytes(steps[row], outputs[row], done);
    }

    private static long sumBlocks(long[][] steps, long[] targets, long length) {
        for (long offset = 0; offset < length; offset += BLOCK_BYTES) {
            // The last block may redo part of the one before.
            sumBlock(steps, targets, Math.min(offset, length - BLOCK_BYTES));
        }
        return length;
    }

    private static long[] withAddresses(int[] steps, MemorySegment[] inputs, MemorySegment[] outputs) {
        long[] addresses = new long[steps.length];
        for (int i = 0; i < steps.length; i++) {
            int step = steps[i];
            addresses[i] = step == DOUBLE
                    ? DOUBLE
                    : (step < inputs.length ? inputs[step] : outputs[step - inputs.length]).address();
        }
        return addresses;
    }

    private static void sumBlock(long[][] steps, long[] outputs, long offset) {
        for (int row = 0; row < steps.length; row++) {
            ByteVector v0 = ByteVector.zero(SPECIES);
            ByteVector v1 = ByteVector.zero(SPECIES);
            ByteVector v2 = ByteVector.zero(SPECIES);
            ByteVector v3 = ByteVector.zero(SPECIES);
            ByteVector v4 = ByteVector.zero(SPECIES);
            ByteVector v5 = ByteVector.zero(SPECIES);
            ByteVector v6 = ByteVector.zero(SPECIES);
            ByteVector v7 = ByteVector.zero(SPECIES);
            for (long step : steps[row]) {
                if (step == DOUBLE) {
                    // Shift left, and reduce the bytes whose top bit fell off: the minimum is REDUCTION there, else 0.
                    v0 = v0.add(v0).lanewise(XOR, v0.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                    v1 = v1.add(v1).lanewise(XOR, v1.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                    v2 = v2.add(v2).lanewise(XOR, v2.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                    v3 = v3.add(v3).lanewise(XOR, v3.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                    v4 = v4.add(v4).lanewise(XOR, v4.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                    v5 = v5.add(v5).lanewise(XOR, v5.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                    v6 = v6.add(v6).lanewise(XOR, v6.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                    v7 = v7.add(v7).lanewise(XOR, v7.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                } else {
                    long from = (step + offset) & ADDRESS_MASK;
                    v0 = v0.lanewise(XOR, fromMemorySegment(SPECIES, MEMORY, from, ORDER));
                    v1 = v1.lanewise(XOR, fromMemorySegment(SPECIES, MEMORY, from + WIDTH, ORDER));
                    v2 = v2.lanewise(XOR, fromMemorySegment(SPECIES, MEMORY, from + 2 * WIDTH, ORDER));
                    v3 = v3.lanewise(XOR, fromMemorySegment(SPECIES, MEMORY, from + 3 * WIDTH, ORDER));
                    v4 = v4.lanewise(XOR, fromMemorySegment(SPECIES, MEMORY, from + 4 * WIDTH, ORDER));
                    v5 = v5.lanewise(XOR, fromMemorySegment(SPECIES, MEMORY, from + 5 * WIDTH, ORDER));
                    v6 = v6.lanewise(XOR, fromMemorySegment(SPECIES, MEMORY, from + 6 * WIDTH, ORDER));
                    v7 = v7.lanewise(XOR, fromMemorySegment(SPECIES, MEMORY, from + 7 * WIDTH, ORDER));
                }
            }
            long to = (outputs[row] + offset) & ADDRESS_MASK;
            v0.intoMemorySegment(MEMORY, to, ORDER);
            v1.intoMemorySegment(MEMORY, to + WIDTH, ORDER);
            v2.intoMemorySegment(MEMORY, to + 2 * WIDTH, ORDER);
            v3.intoMemorySegment(MEMORY, to + 3 * WIDTH, ORDER);
            v4.intoMemorySegment(MEMORY, to + 4 * WIDTH, ORDER);
            v5.intoMemorySegment(MEMORY, to + 5 * WIDTH, ORDER);
            v6.intoMemorySegment(MEMORY, to + 6 * WIDTH, ORDER);
            v7.intoMemorySegment(MEMORY, to + 7 * WIDTH, ORDER);
        }
    }

    /** The first step is never a doubling. */
    private static void sumLongs(long[] steps, long output, long offset, long bytes) {
        long to = output + offset;
        MemorySegment.copy(MEMORY, steps[0] + offset, MEMORY, to, bytes);
        for (int i = 1; i < steps.length; i++) addLongs(steps[i] == DOUBLE ? DOUBLE : steps[i] + offset, to, bytes);
    }

    private static void addLongs(long from, long to, long bytes) {
        for (int at = 0; at < bytes; at += Long.BYTES) {
            long sum = MEMORY.get(JAVA_LONG_UNALIGNED, (to + at) & ADDRESS_MASK);
            long tops = sum >>> 7 & LOW_BITS;
            sum = from == DOUBLE
                    ? (sum << 1 & ~LOW_BITS) ^ tops * REDUCTION
                    : sum ^ MEMORY.get(JAVA_LONG_UNALIGNED, (from + at) & ADDRESS_MASK);
            MEMORY.set(JAVA_LONG_UNALIGNED, (to + at) & ADDRESS_MASK, sum);
        }
    }

    private static void sumBytes(long[] steps, MemorySegment output, long from) {
        for (long offset = from; offset < output.byteSize(); offset++) {
            int sum = 0;
            for (long step : steps) {
                sum = step == DOUBLE
                        ? Galois.multiply(sum, 2)
                        : sum ^ Byte.toUnsignedInt(MEMORY.get(JAVA_BYTE, step + offset));
            }
            output.set(JAVA_BYTE, offset, (byte) sum);
        }
    }
}
