package io.tarn.placement;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * Copies a sealed container into a staged layout of another scheme. It reads as any client does, so an unreadable page
 * stops it and cannot turn into sound-looking zeros.
 */
final class Reencoding implements Job {
    private final Workshop shop;
    private final long length;
    private final Layout target;
    private final LayoutWriter writer;

    Reencoding(Workshop shop, Layout target, long length) {
        this.shop = shop;
        this.length = length;
        this.target = target;
        this.writer = new LayoutWriter(shop.codec().of(target), shop.nodes());
    }

    @Override
    public boolean step() {
        long offset = writer.writtenBytes();
        if (offset >= length) {
            writer.sync();
            return false;
        }
        int bytes = (int) Math.min(length - offset, SLICE_BYTES - SLICE_BYTES % target.stripeBytes());
        shop.space().admit(Urgency.BACKGROUND, bytes);
        ByteBuffer payload = shop.buffers().take(bytes).limit(bytes);
        try {
            shop.reader().read(target.container(), offset, payload);
            try (Rows rows = writer.encode(List.of(payload.flip()), shop.buffers())) {
                Nodes.await(writer.append(rows, false));
            }
        } finally {
            shop.buffers().give(payload);
        }
        return true;
    }

    @Override
    public void close() {
        writer.close();
    }
}
