package io.tarn.ec;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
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
 * <p>A vector that crosses a call which C2 did not inline is boxed, at many times the cost. So vectors stay in the
 * locals of one method, and its helpers are small enough to be inlined always.
 */
final class VectorKernel implements Kernel {
    private static final VectorSpecies<Byte> SPECIES = ByteVector.SPECIES_PREFERRED;
    private static final int WIDTH = SPECIES.length();
    private static final int BLOCK_BYTES = 8 * WIDTH;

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
        long first = (inputs[steps[0]] + offset) & ADDRESS_MASK;
        ByteVector v0 = load(first);
        ByteVector v1 = load(first + WIDTH);
        ByteVector v2 = load(first + 2 * WIDTH);
        ByteVector v3 = load(first + 3 * WIDTH);
        ByteVector v4 = load(first + 4 * WIDTH);
        ByteVector v5 = load(first + 5 * WIDTH);
        ByteVector v6 = load(first + 6 * WIDTH);
        ByteVector v7 = load(first + 7 * WIDTH);
        for (int i = 1; i < steps.length; i++) {
            if (steps[i] == DOUBLE) {
                v0 = twice(v0);
                v1 = twice(v1);
                v2 = twice(v2);
                v3 = twice(v3);
                v4 = twice(v4);
                v5 = twice(v5);
                v6 = twice(v6);
                v7 = twice(v7);
            } else {
                long from = (inputs[steps[i]] + offset) & ADDRESS_MASK;
                v0 = v0.lanewise(XOR, load(from));
                v1 = v1.lanewise(XOR, load(from + WIDTH));
                v2 = v2.lanewise(XOR, load(from + 2 * WIDTH));
                v3 = v3.lanewise(XOR, load(from + 3 * WIDTH));
                v4 = v4.lanewise(XOR, load(from + 4 * WIDTH));
                v5 = v5.lanewise(XOR, load(from + 5 * WIDTH));
                v6 = v6.lanewise(XOR, load(from + 6 * WIDTH));
                v7 = v7.lanewise(XOR, load(from + 7 * WIDTH));
            }
        }
        long to = (output + offset) & ADDRESS_MASK;
        v0.intoMemorySegment(MEMORY, to, ByteOrder.nativeOrder());
        v1.intoMemorySegment(MEMORY, to + WIDTH, ByteOrder.nativeOrder());
        v2.intoMemorySegment(MEMORY, to + 2 * WIDTH, ByteOrder.nativeOrder());
        v3.intoMemorySegment(MEMORY, to + 3 * WIDTH, ByteOrder.nativeOrder());
        v4.intoMemorySegment(MEMORY, to + 4 * WIDTH, ByteOrder.nativeOrder());
        v5.intoMemorySegment(MEMORY, to + 5 * WIDTH, ByteOrder.nativeOrder());
        v6.intoMemorySegment(MEMORY, to + 6 * WIDTH, ByteOrder.nativeOrder());
        v7.intoMemorySegment(MEMORY, to + 7 * WIDTH, ByteOrder.nativeOrder());
    }

    private static ByteVector load(long address) {
        return ByteVector.fromMemorySegment(SPECIES, MEMORY, address, ByteOrder.nativeOrder());
    }

    private static ByteVector twice(ByteVector v) {
        return v.add(v).lanewise(XOR, (byte) Galois.POLYNOMIAL, v.lt((byte) 0));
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
