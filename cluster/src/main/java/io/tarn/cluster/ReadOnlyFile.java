package io.tarn.cluster;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Reads that never hold a virtual thread's carrier while the disk works.
 *
 * <p>A plain read occupies its carrier, so two cores give the disk a queue depth of two. On Linux this asks for what
 * is in the page cache ({@code preadv2} with {@code RWF_NOWAIT}), which also starts the transfer of the rest. It lets
 * other virtual threads run and asks again, and at last leaves the waiting to a platform thread.
 * Elsewhere, every read goes to a platform thread. An interrupt neither ends a read nor closes the file.
 */
public final class ReadOnlyFile implements Closeable {
    private static final boolean LINUX = System.getProperty("os.name").equals("Linux") && Libc.isComplete();

    /** Under load a turn of the run queue outlasts an NVMe read, and costs less than waking a platform thread. */
    private static final int TURNS_BEFORE_WAITING = 4;

    /** Enough to fill the queue of an NVMe drive. */
    private static final Executor WAITERS = Executors.newFixedThreadPool(
            64, Thread.ofPlatform().name("disk-read-", 0).daemon().factory());

    private final Path path;
    private final @Nullable FileChannel channel;
    private final int descriptor;
    private final AtomicBoolean closed = new AtomicBoolean();

    /** Reads under way, plus one while open. The last closes the descriptor, so none reads a reused number. */
    private final AtomicInteger users = new AtomicInteger(1);

    private volatile boolean canAsk = LINUX;

    /** For random reads: kernel read-ahead is off. */
    public ReadOnlyFile(Path path) throws IOException {
        this(path, Libc.POSIX_FADV_RANDOM);
    }

    public static ReadOnlyFile withReadAhead(Path path) throws IOException {
        return new ReadOnlyFile(path, Libc.POSIX_FADV_NORMAL);
    }

    private ReadOnlyFile(Path path, int advice) throws IOException {
        this.path = path;
        descriptor = LINUX ? Libc.open(path, advice) : -1;
        // Also after a failed open, for the exception that names the cause.
        channel = descriptor < 0 ? FileChannel.open(path) : null;
    }

    /** Fills the rest of a direct buffer, or as much as there is before the end of the file. */
    public void read(long position, ByteBuffer into) throws IOException {
        if (users.getAndUpdate(n -> n == 0 ? 0 : n + 1) == 0) throw new ClosedChannelException();
        try {
            long origin = position - into.position();
            if (!Thread.currentThread().isVirtual() && channel == null) {
                readBlocking(origin, into);
            } else if (channel != null || !readWithoutWaiting(origin, into)) {
                CompletableFuture.runAsync(() -> readBlocking(origin, into), WAITERS)
                        .join();
            }
        } catch (UncheckedIOException | CompletionException e) {
            throw new IOException("Cannot read " + path + ": " + e.getMessage(), e);
        } finally {
            release();
        }
    }

    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    private boolean readWithoutWaiting(long origin, ByteBuffer into) {
        for (int turn = 0; canAsk && turn <= TURNS_BEFORE_WAITING; turn++) {
            if (turn > 0) Thread.yield();
            long result = Libc.read(descriptor, origin + into.position(), into, Libc.RWF_NOWAIT);
            if (!into.hasRemaining()) return true;
            if (result == -Libc.EOPNOTSUPP) canAsk = false;
        }
        // A file system that cannot be asked, such as tmpfs, would otherwise pay for two thread switches on every read.
        if (!canAsk) readBlocking(origin, into);
        return !canAsk;
    }

    private void readBlocking(long origin, ByteBuffer into) {
        try {
            while (into.hasRemaining()) {
                long position = origin + into.position();
                long result = channel == null
                        ? Libc.read(descriptor, position, into, 0)
                        : Math.max(0, channel.read(into, position));
                if (result == 0) return;
                if (result < 0 && result != -Libc.EINTR) throw new IOException("errno " + -result);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Reads under way finish; later ones fail. */
    @Override
    public void close() throws IOException {
        if (!closed.getAndSet(true)) release();
    }

    private void release() throws IOException {
        if (users.decrementAndGet() > 0) return;
        if (channel == null) Libc.close(descriptor);
        else channel.close();
    }

    /** The constants are those of x86-64 and AArch64. */
    private static final class Libc {
        static final int RWF_NOWAIT = 8;
        static final int EINTR = 4;
        static final int EOPNOTSUPP = 95;
        private static final int O_RDONLY_CLOEXEC = 0x80000;
        static final int POSIX_FADV_NORMAL = 0;
        static final int POSIX_FADV_RANDOM = 1;

        static boolean isComplete() {
            return Linker.nativeLinker().defaultLookup().find("preadv2").isPresent();
        }

        /** Linked on first use, so only where {@link #isComplete}. */
        private static final class Calls {
            static final MethodHandle OPEN =
                    link("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), Linker.Option.firstVariadicArg(2));
            static final MethodHandle CLOSE = link("close", FunctionDescriptor.ofVoid(JAVA_INT));
            static final MethodHandle ADVISE =
                    link("posix_fadvise", FunctionDescriptor.ofVoid(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT));
            static final MethodHandle READ = link(
                    "preadv2",
                    FunctionDescriptor.of(JAVA_LONG, JAVA_INT, ADDRESS, JAVA_INT, JAVA_LONG, JAVA_INT),
                    Linker.Option.captureCallState("errno"));

            private static MethodHandle link(String name, FunctionDescriptor type, Linker.Option... options) {
                Linker linker = Linker.nativeLinker();
                return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
            }
        }

        static int open(Path path, int advice) {
            try (Arena arena = Arena.ofConfined()) {
                int descriptor = (int) Calls.OPEN.invokeExact(arena.allocateFrom(path.toString()), O_RDONLY_CLOEXEC);
                if (descriptor >= 0) Calls.ADVISE.invokeExact(descriptor, 0L, 0L, advice);
                return descriptor;
            } catch (Throwable e) {
                throw new IllegalStateException("Cannot call open", e);
            }
        }

        /** Returns the bytes by which the buffer advanced, or minus errno. */
        static long read(int descriptor, long position, ByteBuffer into, int flags) {
            if (!into.isDirect() || into.isReadOnly()) throw new IllegalArgumentException("Need a direct buffer");
            try (Arena arena = Arena.ofConfined()) {
                MemorySegment call = arena.allocate(JAVA_LONG, 3); // a struct iovec, then errno
                call.set(JAVA_LONG, 0, MemorySegment.ofBuffer(into).address());
                call.set(JAVA_LONG, 8, into.remaining());
                long result = (long) Calls.READ.invokeExact(call.asSlice(16), descriptor, call, 1, position, flags);
                if (result < 0) return -call.get(JAVA_INT, 16);
                into.position(into.position() + (int) result);
                return result;
            } catch (Throwable e) {
                throw new IllegalStateException("Cannot call preadv2", e);
            }
        }

        static void close(int descriptor) {
            try {
                Calls.CLOSE.invokeExact(descriptor);
            } catch (Throwable e) {
                throw new IllegalStateException("Cannot call close", e);
            }
        }
    }
}
