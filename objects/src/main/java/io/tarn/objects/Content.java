package io.tarn.objects;

import io.tarn.cache.CacheGroup;
import io.tarn.cache.CacheGroup.Source;
import io.tarn.cache.Origin;
import io.tarn.metadata.Located;
import io.tarn.metadata.Located.Piece;
import io.tarn.metadata.proto.Extent;
import io.tarn.objects.crypto.DataKey;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A range of an object, as the blobs that hold it: where looking up a name ends and reading bytes begins. Any number of
 * threads may read it.
 *
 * <p>A short range that is cached skips its blob's record, which would be half of the lookup. Should the cache lose the
 * bytes before they are read, the blob is looked up then. Only if it has also been deleted does the read fail.
 */
final class Content {
    /** Small enough to stay in the CPU's cache between the checksum and the socket. */
    static final int CHUNK_BYTES = 256 << 10;

    private final ByteRange range;
    private final List<Piece> pieces;
    private final Origin[] origins;
    private final @Nullable DataKey key;
    private final BlobShape shape;
    private final @Nullable CacheGroup cache;
    private volatile Source source;

    /**
     * @param key the object's, if it is encrypted
     * @param containers gains those that the caller must hold while it reads
     */
    Content(
            Located found,
            @Nullable DataKey key,
            ByteRange range,
            BackEnd backEnd,
            @Nullable CacheGroup cache,
            Set<Long> containers) {
        this.key = key;
        this.shape = BlobShape.of(found.object());
        this.range = range;
        this.pieces = found.pieces(range.offset(), range.length());
        this.origins = new Origin[pieces.size()];
        this.cache = cache;
        this.source = cache == null ? Source.MISS : sourceIn(cache);
        for (int i = 0; i < origins.length; i++) {
            if (source == Source.HIT && range.length() <= CHUNK_BYTES) {
                origins[i] = backEnd.whereverIs(pieces.get(i).blob());
            } else {
                List<Extent> extents = found.extents(pieces.get(i));
                extents.forEach(extent -> containers.add(extent.getContainer()));
                origins[i] = backEnd.at(extents);
            }
        }
    }

    private Source sourceIn(CacheGroup group) {
        Source farthest = Source.HIT;
        for (Piece piece : pieces) {
            ByteRange span = shape.span(piece, range.offset(), range.end());
            farthest = farthest.and(group.sourceOf(shape.blob(piece), span.offset(), span.length()));
            if (farthest == Source.MISS) {
                break;
            }
        }
        return farthest;
    }

    ByteRange range() {
        return range;
    }

    int pieceCount() {
        return origins.length;
    }

    /** The farthest place that any of it was in at the lookup, or that a read since has had to go to. */
    Source source() {
        return source;
    }

    /** Appends bytes from this position in the object to a direct buffer. */
    void read(long position, int length, ByteBuffer into) {
        int limit = into.limit();
        long end = position + length;
        try {
            for (int i = pieceAt(position); position < end; i++) {
                Piece piece = pieces.get(i);
                int count = (int) (Math.min(end, piece.end()) - position);
                into.limit(into.position() + count);
                if (key == null) {
                    readBlob(i, position - piece.start(), into);
                } else {
                    decrypt(key, i, position - piece.start(), into);
                }
                position += count;
            }
        } finally {
            into.limit(limit);
        }
    }

    private void decrypt(DataKey dataKey, int index, long offset, ByteBuffer into) {
        Piece piece = pieces.get(index);
        dataKey.framesOf(piece.part()).read((at, frames) -> readBlob(index, at, frames), piece.size(), offset, into);
    }

    private void readBlob(int index, long offset, ByteBuffer into) {
        if (cache == null) {
            origins[index].read(offset, into);
        } else {
            Source used = cache.read(shape.blob(pieces.get(index)), offset, into, origins[index]);
            if (used.compareTo(source) > 0) {
                source = used;
            }
        }
    }

    private int pieceAt(long position) {
        int low = 0;
        for (int high = origins.length - 1; low < high; ) {
            int middle = (low + high) >>> 1;
            if (pieces.get(middle).end() <= position) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
