package io.tarn.ec;

import static io.tarn.ec.HornerSteps.DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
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

    @Override
    public Multiplier prepare(int[][] matrix) {
        int[][] rows = HornerSteps.of(matrix);
        return (inputs, outputs) -> multiply(rows, inputs, outputs);
    }

    private static void multiply(int[][] rows, MemorySegment[] inputs, MemorySegment[] outputs) {
        long[][] steps = new long[rows.length][];
        Arrays.setAll(steps, row -> withAddresses(rows[row], inputs, outputs));
        long length = inputs[0].byteSize();
        if (length < BLOCK_BYTES) {
            for (int row = 0; row < rows.length; row++) {
                sumBytes(steps[row], outputs[row]);
            }
            return;
        }
        long[] targets = new long[outputs.length];
        Arrays.setAll(targets, row -> outputs[row].address());
        for (long offset = 0; offset < length; offset += BLOCK_BYTES) {
            // The last block may redo part of the one before.
            sumBlock(steps, targets, Math.min(offset, length - BLOCK_BYTES));
        }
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

    private static void sumBytes(long[] steps, MemorySegment output) {
        for (long offset = 0; offset < output.byteSize(); offset++) {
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
