package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Copies a sealed container into a layout with more data shards: stage the layout in the manager, write and sync its
 * files, switch. A crash before the switch leaves a staged layout, and one after it a discarded layout, and either is
 * swept after the restart.
 *
 * <p>It reads as any client does, so an unreadable page stops it and cannot turn into sound-looking zeros. Such a
 * container keeps its old files, which are still read and repaired.
 */
final class Reencoding implements Job {
    private final Workshop shop;
    private final long length;
    private final Layout target;
    private final LayoutWriter writer;
    private final Runnable filesLeft;

    private boolean staged;
    private boolean maybeSwitched;

    /** @param filesLeft told at the end that one of the two layouts is due for sweeping */
    Reencoding(Workshop shop, ContainerState state, Runnable filesLeft) {
        this.shop = shop;
        this.length = state.length();
        this.target = plan(state, shop.nodes().usable());
        this.writer = new LayoutWriter(shop.codec().of(target), shop.nodes());
        this.filesLeft = filesLeft;
    }

    private static Layout plan(ContainerState state, List<Integer> usable) {
        Scheme scheme = new Scheme(
                state.stored().getWantedData(), state.stored().getLayout().getParity());
        if (usable.size() < scheme.shards()) {
            throw new StoreException(
                    Reason.UNAVAILABLE,
                    "%s needs %d working storage nodes, but there are %d"
                            .formatted(scheme, scheme.shards(), usable.size()));
        }
        // A container of less than a stripe gets smaller cells, not a stripe of padding.
        int cellPages =
                (int) Math.min(Layout.CELL_PAGES, Math.ceilDiv(state.length(), scheme.data() * Page.PAYLOAD_BYTES));
        return new Layout(
                state.id(),
                state.stored().getLastGeneration() + 1,
                scheme,
                cellPages,
                usable.subList(0, scheme.shards()));
    }

    @Override
    public boolean step() {
        if (!staged) {
            // Better to wait for room than to take the last of it and fail.
            shop.space().measure(Urgency.BACKGROUND, target.bytesOnDisk(length));
            staged = true;
            if (!shop.manager().stage(target)) return false;
            writer.createFiles();
        }
        if (writer.writtenBytes() < length) {
            copySlice();
            return true;
        }
        writer.sync();
        maybeSwitched = true;
        shop.manager().switchTo(target);
        return false;
    }

    private void copySlice() {
        long offset = writer.writtenBytes();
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
    }

    @Override
    public void close() {
        writer.close();
        if (!staged) return;
        shop.reader().forget(target.container());
        filesLeft.run();
        // At once, since a full disk may be why it stopped. If a switch was sent, only the manager knows what is spare.
        if (!maybeSwitched) Nodes.await(shop.nodes().deleteFiles(target));
    }
}
