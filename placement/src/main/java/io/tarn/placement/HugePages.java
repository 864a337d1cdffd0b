package io.tarn.placement;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;

/**
 * Memory that Linux backs with huge pages where it can. Direct I/O hands the device one segment for each physically
 * contiguous run, and on a virtual disk a write of 64 scattered pages costs far more than a write of one run.
 */
final class HugePages {
    static final int BYTES = 2 << 20;

    private static final int MADV_DONTNEED = 4;
    private static final int MADV_HUGEPAGE = 14;

    private HugePages() {}

    /** Allocates a multiple of {@link #BYTES}. If the kernel declines the advice, this is ordinary aligned memory. */
    static ByteBuffer allocate(int bytes) {
        MemorySegment memory = Arena.ofAuto().allocate(bytes, BYTES);
        // The JDK has zeroed the memory and so mapped it in small pages. Dropping them has it mapped afresh.
        if (System.getProperty("os.name").equals("Linux") && advise(memory, MADV_HUGEPAGE))
            advise(memory, MADV_DONTNEED);
        return memory.asByteBuffer();
    }

    private static boolean advise(MemorySegment memory, int advice) {
        Linker linker = Linker.nativeLinker();
        MethodHandle madvise = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("madvise"),
                FunctionDescriptor.of(
                        ValueLayout.JAVA_INT, ValueLayout.ADDRESS, ValueLayout.JAVA_LONG, ValueLayout.JAVA_INT));
        try {
            return (int) madvise.invokeExact(memory, memory.byteSize(), advice) == 0;
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call madvise", e);
        }
    }
}
