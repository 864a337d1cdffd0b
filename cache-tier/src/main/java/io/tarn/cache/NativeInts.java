package io.tarn.cache;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;
import java.util.Arrays;

/** An array outside the heap that grows by pages. Nothing moves, so readers need no lock. One thread grows it. */
final class NativeInts {
    private static final int PAGE_BITS = 16;
    private static final int PAGE_INTS = 1 << PAGE_BITS;
    private static final VarHandle INT = JAVA_INT.varHandle();

    private final Arena arena;
    private volatile MemorySegment[] pages = {};

    NativeInts(Arena arena) {
        this.arena = arena;
    }

    /** New elements are zero. */
    void growTo(long length) {
        int had = pages.length;
        if (length <= (long) had * PAGE_INTS) return;
        MemorySegment[] more = Arrays.copyOf(pages, (int) Math.ceilDiv(length, PAGE_INTS));
        for (int page = had; page < more.length; page++) more[page] = arena.allocate(JAVA_INT, PAGE_INTS);
        pages = more;
    }

    int get(long index) {
        return page(index).get(JAVA_INT, offset(index));
    }

    void set(long index, int value) {
        page(index).set(JAVA_INT, offset(index), value);
    }

    boolean compareAndSet(long index, int expected, int value) {
        return INT.compareAndSet(page(index), offset(index), expected, value);
    }

    private MemorySegment page(long index) {
        return pages[(int) (index >>> PAGE_BITS)];
    }

    private static long offset(long index) {
        return (index & (PAGE_INTS - 1)) * Integer.BYTES;
    }
}
