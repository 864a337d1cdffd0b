package io.tarn.ec;

import static io.tarn.ec.Galois.inverse;
import static io.tarn.ec.Galois.multiply;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * The code itself. <b>Stored parity depends on every number here.</b>
 *
 * <p>Shard {@code s} is {@code row(s)} times the data shards. Data rows are the identity. Parity rows are an extended
 * Cauchy matrix: a row of ones above rows of {@code 1 / (x + y)}, each scaled to start with 1. Every square part of such
 * a matrix is invertible, so any k shards determine the rest.
 *
 * <p>The points are picked to make common work cheap. The first parity is plain XOR, and so is rebuilding one shard.
 * The second has the small coefficients 1, 2, 3 and so on. The column of ones makes k = 1 replication.
 */
final class CodingMatrix {
    /** The x of each Cauchy row. Of the values that no column uses as its y, these give coefficients with few bits. */
    private static final int[] ROW_POINTS = {0, 198, 159};

    private CodingMatrix() {}

    /** The matrix that turns the k shards numbered in {@code sources} into those in {@code targets}. */
    static int[][] solve(int[] sources, int[] targets) {
        int k = sources.length;
        int[][] rows = IntStream.concat(IntStream.of(sources), IntStream.of(targets))
                .mapToObj(shard -> row(k, shard))
                .toArray(int[][]::new);
        // Column operations change the basis. Once the sources' rows are the identity, the basis is the sources.
        for (int pivot = 0; pivot < k; pivot++) {
            int nonZero = pivot;
            while (rows[pivot][nonZero] == 0) {
                nonZero++;
            }
            if (nonZero != pivot) {
                addColumn(rows, nonZero, 1, pivot);
            }
            int scale = inverse(rows[pivot][pivot]);
            for (int[] row : rows) {
                row[pivot] = multiply(row[pivot], scale);
            }
            for (int column = 0; column < k; column++) {
                if (column != pivot) {
                    addColumn(rows, pivot, rows[pivot][column], column);
                }
            }
        }
        return Arrays.copyOfRange(rows, k, rows.length);
    }

    private static void addColumn(int[][] rows, int from, int factor, int to) {
        for (int[] row : rows) {
            row[to] ^= multiply(row[from], factor);
        }
    }

    private static int[] row(int k, int shard) {
        return IntStream.range(0, k)
                .map(column -> shard >= k ? parityCoefficient(shard - k, column) : shard == column ? 1 : 0)
                .toArray();
    }

    private static int parityCoefficient(int parity, int column) {
        if (parity == 0) {
            return 1;
        }
        int x = ROW_POINTS[parity - 1];
        int y = inverse(column + 1);
        return multiply(x ^ 1, inverse(x ^ y));
    }
}
