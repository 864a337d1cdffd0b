package io.tarn.objects;

import io.tarn.metadata.Blobs;
import io.tarn.metadata.Located.Piece;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.placement.Hold;
import io.tarn.placement.Placement;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A range of one object, as it was when opened. It stays readable until closed, even if the object is deleted. */
public final class ObjectReader implements ByteSource, AutoCloseable {
    // Small enough to stay in the CPU's cache between the checksum and the socket.
    private static final int CHUNK_BYTES = 256 << 10;

    private final StoredObject object;
    private final ByteRange range;
    private final List<Piece> pieces;
    private final Placement placement;
    private final MemoryBudget memory;
    private final Hold hold;
    private long position;
    private int piece;

    ObjectReader(
            StoredObject object,
            ByteRange range,
            List<Piece> pieces,
            Placement placement,
            MemoryBudget memory,
            Hold hold) {
        this.object = object;
        this.range = range;
        this.pieces = pieces;
        this.placement = placement;
        this.memory = memory;
        this.hold = hold;
        this.position = range.offset();
    }

    public StoredObject object() {
        return object;
    }

    public ByteRange range() {
        return range;
    }

    public long remaining() {
        return range.end() - position;
    }

    /** The next bytes, checksummed, or null at the end. The caller closes the chunk, before or after this reader. */
    public @Nullable Chunk next() {
        if (remaining() == 0) {
            return null;
        }
        Chunk chunk = memory.forRead((int) Math.min(CHUNK_BYTES, remaining()));
        try {
            read(chunk.bytes());
            chunk.bytes().flip();
            return chunk;
        } catch (RuntimeException e) {
            chunk.close();
            throw e;
        }
    }

    /** Fills a direct buffer, as far as the range goes. */
    @Override
    public int read(ByteBuffer into) {
        if (remaining() == 0) {
            return -1;
        }
        int count = (int) Math.min(into.remaining(), remaining());
        for (long end = position + count; position < end; ) {
            Piece from = pieces.get(piece);
            for (Extent extent : Blobs.slice(from.extents(), position - from.start(), end - position)) {
                int length = (int) extent.getLength();
                placement.read(extent.getContainer(), extent.getOffset(), into.slice(into.position(), length));
                into.position(into.position() + length);
                position += length;
            }
            if (position < end || position == from.start() + from.size()) {
                piece++;
            }
        }
        return count;
    }

    @Override
    public void close() {
        hold.close();
    }
}
