package io.tarn.ec;

import java.lang.foreign.MemorySegment;

/** Multiplies shards by a matrix over GF(2^8). A kernel knows nothing of schemes, and all give the same bytes. */
public interface Kernel {
    /** Readies a matrix with one row per output and one column per input. No row may be all zeros. */
    Multiplier prepare(int[][] matrix);

    /** A matrix in the form that its kernel works from. Thread-safe. */
    interface Multiplier {
        /**
         * Overwrites each output with its row times the inputs. Kernels work on raw addresses and check nothing: the
         * caller sees to it that the segments are native, of one length, disjoint, and stay allocated throughout.
         */
        void multiply(MemorySegment[] inputs, MemorySegment[] outputs);
    }
}
