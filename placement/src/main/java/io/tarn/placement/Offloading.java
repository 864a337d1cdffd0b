package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies a sealed container into a staged layout in the cold tier. It is one request, so a crash leaves the whole object
 * or nothing. Like {@link Reencoding}, it reads as any client does.
 */
final class Offloading {
    private static final int SLICE_ROWS = Job.SLICE_BYTES / Page.BYTES;

    private final Workshop shop;
    private final Codec.Coded target;
    private final long length;
    private final Consumer<Runnable> pace;

    /** What stopped the reading, before the cold store's client made a failure of its own out of it. */
    private @Nullable StoreException unreadable;

    /** The pacer runs the making of each slice. */
    Offloading(Workshop shop, Layout target, long length, Consumer<Runnable> pace) {
        this.shop = shop;
        this.target = shop.codec().of(target);
        this.length = length;
        this.pace = pace;
    }

    void run() {
        try {
            shop.nodes().cold().put(target.layout.shard(0), target.layout.shardBytes(length), Pages::new);
        } catch (IOException e) {
            if (unreadable != null) throw unreadable;
            throw new StoreException(Reason.UNAVAILABLE, "The cold tier did not take it: " + e.getMessage());
        }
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
                try {
                    pace.accept(this::makeSlice);
                } catch (StoreException e) {
                    unreadable = e;
                    throw new IOException(e);
                }
            }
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
