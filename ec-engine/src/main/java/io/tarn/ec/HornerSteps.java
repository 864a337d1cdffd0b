package io.tarn.ec;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Turns a matrix into additions and doublings, by Horner's rule: from the coefficients' top bit down, the running sum is
 * doubled, and the shards whose coefficient has that bit are added.
 *
 * <p>A row may also add outputs that come before it. That often saves work: the last of several lost shards, for one, is
 * the plain XOR of the rest.
 */
final class HornerSteps {
    /** The step that doubles the sum. Any other is the number of a shard to add: the inputs, then the outputs. */
    static final int DOUBLE = -1;

    /** What a doubling costs, in additions. */
    private static final int DOUBLE_COST = 2;

    private HornerSteps() {}

    static int[][] of(int[][] matrix) {
        int[][] steps = new int[matrix.length][];
        Arrays.setAll(steps, row -> steps(cheapestForm(matrix, row)));
        return steps;
    }

    /** Tries the sum of all earlier outputs, then the best multiple of each in turn. */
    private static int[] cheapestForm(int[][] matrix, int row) {
        int[] best = Arrays.copyOf(matrix[row], matrix[row].length + row);
        int[] withAll = best;
        for (int earlier = 0; earlier < row; earlier++) {
            withAll = withOutput(withAll, matrix, earlier, 1);
        }
        best = cheaper(best, withAll);
        for (int earlier = 0; earlier < row; earlier++) {
            int[] start = best;
            for (int factor = 1; factor <= 0xff; factor++) {
                best = cheaper(best, withOutput(start, matrix, earlier, factor));
            }
        }
        return best;
    }

    /** The same sum, with a multiple of an output added to it twice: once as itself, once as the inputs it is made of. */
    private static int[] withOutput(int[] coefficients, int[][] matrix, int output, int factor) {
        int[] changed = coefficients.clone();
        int inputs = matrix[output].length;
        for (int input = 0; input < inputs; input++) {
            changed[input] ^= Galois.multiply(matrix[output][input], factor);
        }
        changed[inputs + output] ^= factor;
        return changed;
    }

    private static int[] cheaper(int[] a, int[] b) {
        return cost(b) < cost(a) ? b : a;
    }

    private static int cost(int[] coefficients) {
        int additions = 0;
        int bits = 0;
        for (int coefficient : coefficients) {
            additions += Integer.bitCount(coefficient);
            bits |= coefficient;
        }
        return additions + DOUBLE_COST * (Integer.SIZE - Integer.numberOfLeadingZeros(bits));
    }

    private static int[] steps(int[] coefficients) {
        IntStream.Builder steps = IntStream.builder();
        for (int bit = Byte.SIZE - 1; bit >= 0; bit--) {
            steps.add(DOUBLE);
            for (int shard = 0; shard < coefficients.length; shard++) {
                if ((coefficients[shard] >>> bit & 1) != 0) {
                    steps.add(shard);
                }
            }
        }
        return steps.build().dropWhile(step -> step == DOUBLE).toArray();
    }
}
