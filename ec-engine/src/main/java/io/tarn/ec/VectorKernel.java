package io.tarn.ec;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static jdk.incubator.vector.ByteVector.fromMemorySegment;
import static jdk.incubator.vector.VectorOperators.UMIN;
import static jdk.incubator.vector.VectorOperators.XOR;

import java.lang.foreign.MemorySegment;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.IntStream;
import jdk.incubator.vector.ByteVector;
import jdk.incubator.vector.VectorSpecies;

/**
 * Multiplies by Horner's rule. From the coefficients' top bit down, the running sum is doubled, and the inputs whose
 * coefficient has that bit are added. A row thus becomes a list of steps, each run on eight vectors held in registers.
 *
 * <p>The usual nibble tables need a byte shuffle within 128-bit lanes, which the Vector API lacks: on AVX2 its shuffle
 * takes five instructions. XOR, add and compare take one on every CPU, and small coefficients need few of them.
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

    /** The step that doubles the sum. Any other step is the number of an input to add. */
    private static final int DOUBLE = -1;

    /** With one constant segment, and addresses masked to a range inside it, C2 drops every check from the loop. */
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    private static final long ADDRESS_MASK = Long.MAX_VALUE >>> 1;

    @Override
    public Multiplier prepare(int[][] matrix) {
        int[][] rows = Arrays.stream(matrix).map(VectorKernel::steps).toArray(int[][]::new);
        return (inputs, outputs) -> multiply(rows, inputs, outputs);
    }

    private static int[] steps(int[] coefficients) {
        IntStream.Builder steps = IntStream.builder();
        for (int bit = Byte.SIZE - 1; bit >= 0; bit--) {
            steps.add(DOUBLE);
            for (int input = 0; input < coefficients.length; input++) {
                if ((coefficients[input] >>> bit & 1) != 0) {
                    steps.add(input);
                }
            }
        }
        return steps.build().dropWhile(step -> step == DOUBLE).toArray();
    }

    private static void multiply(int[][] rows, MemorySegment[] inputs, MemorySegment[] outputs) {
        long length = inputs[0].byteSize();
        if (length < BLOCK_BYTES) {
            for (int row = 0; row < rows.length; row++) {
                sumBytes(rows[row], inputs, outputs[row]);
            }
            return;
        }
        long[] addresses = new long[inputs.length];
        Arrays.setAll(addresses, input -> inputs[input].address());
        for (long next = 0; next < length; next += BLOCK_BYTES) {
            long offset = Math.min(next, length - BLOCK_BYTES); // the last block may redo part of the one before
            for (int row = 0; row < rows.length; row++) {
                sumBlock(rows[row], addresses, outputs[row].address(), offset);
            }
        }
    }

    private static void sumBlock(int[] steps, long[] inputs, long output, long offset) {
        ByteVector v0 = ByteVector.zero(SPECIES);
        ByteVector v1 = ByteVector.zero(SPECIES);
        ByteVector v2 = ByteVector.zero(SPECIES);
        ByteVector v3 = ByteVector.zero(SPECIES);
        ByteVector v4 = ByteVector.zero(SPECIES);
        ByteVector v5 = ByteVector.zero(SPECIES);
        ByteVector v6 = ByteVector.zero(SPECIES);
        ByteVector v7 = ByteVector.zero(SPECIES);
        for (int step : steps) {
            if (step == DOUBLE) {
                v0 = v0.add(v0).lanewise(XOR, v0.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                v1 = v1.add(v1).lanewise(XOR, v1.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                v2 = v2.add(v2).lanewise(XOR, v2.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                v3 = v3.add(v3).lanewise(XOR, v3.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                v4 = v4.add(v4).lanewise(XOR, v4.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                v5 = v5.add(v5).lanewise(XOR, v5.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                v6 = v6.add(v6).lanewise(XOR, v6.and(TOP_BIT).lanewise(UMIN, REDUCTION));
                v7 = v7.add(v7).lanewise(XOR, v7.and(TOP_BIT).lanewise(UMIN, REDUCTION));
            } else {
                long from = (inputs[step] + offset) & ADDRESS_MASK;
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
        long to = (output + offset) & ADDRESS_MASK;
        v0.intoMemorySegment(MEMORY, to, ORDER);
        v1.intoMemorySegment(MEMORY, to + WIDTH, ORDER);
        v2.intoMemorySegment(MEMORY, to + 2 * WIDTH, ORDER);
        v3.intoMemorySegment(MEMORY, to + 3 * WIDTH, ORDER);
        v4.intoMemorySegment(MEMORY, to + 4 * WIDTH, ORDER);
        v5.intoMemorySegment(MEMORY, to + 5 * WIDTH, ORDER);
        v6.intoMemorySegment(MEMORY, to + 6 * WIDTH, ORDER);
        v7.intoMemorySegment(MEMORY, to + 7 * WIDTH, ORDER);
    }

    private static void sumBytes(int[] steps, MemorySegment[] inputs, MemorySegment output) {
        for (long offset = 0; offset < output.byteSize(); offset++) {
            int sum = 0;
            for (int step : steps) {
                sum = step == DOUBLE
                        ? Galois.multiply(sum, 2)
                        : sum ^ Byte.toUnsignedInt(inputs[step].get(JAVA_BYTE, offset));
            }
            output.set(JAVA_BYTE, offset, (byte) sum);
        }
    }
}
