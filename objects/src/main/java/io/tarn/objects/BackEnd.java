package io.tarn.objects;

import io.tarn.cache.Origin;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Blobs;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Extent;
import io.tarn.placement.Hold;
import io.tarn.placement.Placement;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads a blob's bytes from its containers. It knows no names, and is all that the cache reads from.
 *
 * @param noticed whether its reads make a container hot
 */
record BackEnd(Namespace namespace, Placement placement, boolean noticed) {
    // A lookup is repeated only if compaction deleted a container within the moment between finding and holding it.
    private static final int LOOKUP_ATTEMPTS = 5;

    BackEnd(Namespace namespace, Placement placement) {
        this(namespace, placement, true);
    }

    /** Repeats a lookup for as long as it fails to hold its containers, which it says with null. */
    static <T> T untilHeld(Supplier<@Nullable T> lookup) {
        for (int attempt = 0; attempt < LOOKUP_ATTEMPTS; attempt++) {
            T held = lookup.get();
            if (held != null) {
                return held;
            }
        }
        throw new StoreException(Reason.DATA_LOST, "The container manager has no record of this object's bytes.");
    }

    @Nullable
    Hold hold(Collection<Long> containers) {
        return containers.isEmpty() ? () -> {} : placement.hold(containers);
    }

    /** For a caller that holds the extents' containers. */
    Origin at(List<Extent> extents) {
        return (offset, into) -> read(extents, offset, into);
    }

    /** Costs nothing until it is read. Each read finds and holds the blob anew, and is BUSY once it is gone. */
    Origin whereverIs(long blob) {
        return (offset, into) -> untilHeld(() -> {
            List<Extent> extents = namespace.blobs().extents(blob);
            if (extents.isEmpty()) {
                throw new StoreException(Reason.BUSY, "The object was replaced or deleted meanwhile. Try again.");
            }
            try (Hold hold = hold(extents.stream().map(Extent::getContainer).toList())) {
                return hold == null ? null : read(extents, offset, into);
            }
        });
    }

    private ByteBuffer read(List<Extent> extents, long offset, ByteBuffer into) {
        for (Extent extent : Blobs.slice(extents, offset, into.remaining())) {
            int length = (int) extent.getLength();
            ByteBuffer slice = into.slice(into.position(), length);
            if (noticed) {
                placement.read(extent.getContainer(), extent.getOffset(), slice);
            } else {
                placement.readUnnoticed(extent.getContainer(), extent.getOffset(), slice);
            }
            into.position(into.position() + length);
        }
        return into;
    }
}
