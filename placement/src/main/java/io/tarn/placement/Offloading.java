package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies a sealed container into a staged layout in the cold tier. It is one request, so a crash leaves the whole object
 * or nothing. Like {@link Reencoding}, it reads as any client does.
 */
final class Offloading {
    private static final int SLICE_ROWS = Job.SLICE_BYTES / Page.BYTES;

    /** No socket timeout ends a write that the other side has stopped taking, and repairs wait for this thread. */
    private static final Duration LONGEST_STALL = Duration.ofSeconds(30);

    private static final long LOOK_MILLIS = 200;

    private final Workshop shop;
    private final Codec.Coded target;
    private final long length;
    private final Consumer<Runnable> pace;

    /** Held while shards are read, when an interrupt would close their files. */
    private final Lock reading = new ReentrantLock();

    private volatile long movedAt = System.nanoTime();

    /** Why the upload was ended from this side, before the cold store's client made a failure of its own out of it. */
    private volatile @Nullable StoreException ended;

    /** The pacer runs the making of each slice. */
    Offloading(Workshop shop, Layout target, long length, Consumer<Runnable> pace) {
        this.shop = shop;
        this.target = shop.codec().of(target);
        this.length = length;
        this.pace = pace;
    }

    void run(BooleanSupplier stopping) {
        CompletableFuture<Optional<Throwable>> done = new CompletableFuture<>();
        // Only a virtual thread can be interrupted in a socket.
        Thread sender = Thread.startVirtualThread(() -> {
            try {
                shop.nodes().cold().put(target.layout.shard(0), target.layout.shardBytes(length), Pages::new);
                done.complete(Optional.empty());
            } catch (IOException | RuntimeException | Error e) {
                done.complete(Optional.of(e));
            }
        });
        while (!done.isDone()) {
            done.copy()
                    .completeOnTimeout(Optional.empty(), LOOK_MILLIS, TimeUnit.MILLISECONDS)
                    .join();
            if (stopping.getAsBoolean()) end(sender, "the process is stopping");
            else if (System.nanoTime() - movedAt > LONGEST_STALL.toNanos()) end(sender, "the upload has stalled");
        }
        Throwable failure = done.join().orElse(null);
        if (failure != null) throw Objects.requireNonNullElse(ended, notTaken(String.valueOf(failure.getMessage())));
    }

    private void end(Thread sender, String why) {
        ended = notTaken(why);
        if (!reading.tryLock()) return;
        try {
            sender.interrupt();
        } finally {
            reading.unlock();
        }
    }

    private static StoreException notTaken(String why) {
        return new StoreException(Reason.UNAVAILABLE, "The cold tier did not take it: " + why);
    }

    private final class Pages extends InputStream {
        private final ByteBuffer slice = ByteBuffer.allocate(Job.SLICE_BYTES).limit(0);
        private long nextRow;

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] into, int at, int most) throws IOException {
            if (!slice.hasRemaining()) {
                if (nextRow == target.layout.rows(length)) return -1;
                reading.lock();
                try {
                    if (ended != null) throw new IOException(ended);
                    pace.accept(this::makeSlice);
                } catch (StoreException e) {
                    ended = e;
                    throw new IOException(e);
                } finally {
                    movedAt = System.nanoTime();
                    reading.unlock();
                }
            }
            movedAt = System.nanoTime();
            int count = Math.min(most, slice.remaining());
            slice.get(into, at, count);
            return count;
        }

        private void makeSlice() {
            long offset = nextRow * Page.PAYLOAD_BYTES;
            int bytes = (int) Math.min(length - offset, SLICE_ROWS * Page.PAYLOAD_BYTES);
            ByteBuffer payload = ByteBuffer.wrap(slice.array(), 0, bytes);
            shop.reader().read(target.layout.container(), offset, payload);
            try (Rows rows = new Rows(target, nextRow, (int) target.layout.rows(bytes), shop.buffers())) {
                rows.encode(List.of(payload.flip()));
                slice.clear().put(rows.pages(0, 0, rows.count())).flip();
                nextRow += rows.count();
            }
        }
    }
}
