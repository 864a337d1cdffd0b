package io.tarn.objects;

import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.Blobs;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Placed;
import io.tarn.placement.Placement;
import io.tarn.placement.Upload;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/** Copies live extents into an upload, and points their blobs at the copies. For one thread. */
public final class BlobMover {
    /** Keeps one move as short as a batch of clients' commands. */
    static final int EXTENTS_A_MOVE = 500;

    private final Namespace namespace;
    private final Placement placement;
    private final Pacer pacer;
    private ByteBuffer unit = ByteBuffer.allocateDirect(0);

    public BlobMover(Namespace namespace, Placement placement, Pacer pacer) {
        this.namespace = namespace;
        this.placement = placement;
        this.pacer = pacer;
    }

    static long bytesOf(List<Placed> live) {
        return live.stream().mapToLong(placed -> placed.getExtent().getLength()).sum();
    }

    /**
     * Moves extents whose containers the caller holds. One that was moved or deleted meanwhile is left as it is.
     *
     * @param unreadable told of an extent that is lost, before the exception
     */
    public void move(List<Placed> live, Upload upload, Consumer<Placed> unreadable) {
        unit = unit.capacity() == upload.unitBytes() ? unit.clear() : ByteBuffer.allocateDirect(upload.unitBytes());
        for (Placed placed : live) {
            try {
                copy(placed.getExtent(), upload);
            } catch (StoreException e) {
                if (e.reason() == StoreException.Reason.DATA_LOST) {
                    unreadable.accept(placed);
                }
                throw e;
            }
        }
        List<Extent> copies = Extents.of(upload.finish(unit.flip()));
        long offset = 0;
        for (int first = 0; first < live.size(); first += EXTENTS_A_MOVE) {
            List<Placed> some = live.subList(first, Math.min(live.size(), first + EXTENTS_A_MOVE));
            List<Extent> theirCopies = Blobs.slice(copies, offset, bytesOf(some));
            pacer.run(() -> namespace.blobs().move(some, theirCopies));
            offset += bytesOf(some);
        }
    }

    private void copy(Extent extent, Upload upload) {
        for (long done = 0; done < extent.getLength(); ) {
            if (!unit.hasRemaining()) {
                pacer.run(() -> upload.append(unit.flip()));
                unit.clear();
            }
            int count = (int) Math.min(unit.remaining(), extent.getLength() - done);
            placement.readUnnoticed(
                    extent.getContainer(), extent.getOffset() + done, unit.slice(unit.position(), count));
            unit.position(unit.position() + count);
            done += count;
        }
    }
}
