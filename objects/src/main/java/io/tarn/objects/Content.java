package io.tarn.objects;

import io.tarn.cache.CacheGroup;
import io.tarn.cache.CacheGroup.Source;
import io.tarn.cache.Origin;
import io.tarn.metadata.Located;
import io.tarn.metadata.Located.Piece;
import io.tarn.metadata.proto.Compressed;
import io.tarn.metadata.proto.Extent;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.zstd.Decompressor;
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
    private final @Nullable Decompressor[] decompressors;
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
        this.decompressors = new Decompressor[pieces.size()];
        this.cache = cache;
        this.source = cache == null ? Source.MISS : Source.HIT;
        for (int i = 0; i < origins.length; i++) {
            Piece piece = pieces.get(i);
            Compressed compressed = shape.compressed(piece);
            int index = i;
            origins[i] = backEnd.whereverIs(piece.blob());
            if (compressed != null) {
                decompressors[i] = new Decompressor(
                        compressed,
                        piece.size(),
                        range.end() - piece.start(),
                        (at, into) -> readPacked(index, at, into));
            }
            if (cache != null && source != Source.MISS) {
                source = sourceIn(cache, i).and(source);
            }
        }
        for (int i = 0; i < origins.length && (source != Source.HIT || range.length() > CHUNK_BYTES); i++) {
            List<Extent> extents = found.extents(pieces.get(i));
            extents.forEach(extent -> containers.add(extent.getContainer()));
            origins[i] = backEnd.at(extents);
        }
    }

    /** Where compressed bytes are may be known only to their table, which is read now if it is at hand. */
    private Source sourceIn(CacheGroup group, int index) {
        Piece piece = pieces.get(index);
        Decompressor decompressor = decompressors[index];
        ByteRange wanted = within(piece, range.offset(), range.end());
        ByteRange table = decompressor == null ? null : decompressor.tableOf(wanted);
        if (table != null && table.length() > 0) {
            Source ofTable = sourceIn(group, piece, shape.span(piece, table));
            if (ofTable != Source.HIT) {
                return ofTable;
            }
        }
        return sourceIn(group, piece, span(index, piece, range.offset(), range.end()));
    }

    private Source sourceIn(CacheGroup group, Piece piece, ByteRange span) {
        return group.sourceOf(shape.blob(piece), span.offset(), span.length());
    }

    /**
     * What must be read of a piece's blob for the bytes between two positions in the object.
     *
     * @param index counted from the range's first piece. Of a compressed one past its last, the answer is generous
     */
    ByteRange span(int index, Piece piece, long from, long to) {
        ByteRange packed = within(piece, from, to);
        Decompressor decompressor = index < decompressors.length ? decompressors[index] : null;
        if (decompressor != null) {
            packed = decompressor.framesOf(packed);
        } else if (shape.compressed(piece) != null) {
            packed = new ByteRange(0, Math.min(packed.end(), shape.packedBytes(piece)));
        }
        return shape.span(piece, packed);
    }

    private static ByteRange within(Piece piece, long from, long to) {
        long start = Math.max(from, piece.start());
        return new ByteRange(start - piece.start(), Math.min(to, piece.end()) - start);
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
                Decompressor decompressor = decompressors[i];
                if (decompressor == null) {
                    readPacked(i, position - piece.start(), into);
                } else {
                    decompressor.read(position - piece.start(), into);
                }
                position += count;
            }
        } finally {
            into.limit(limit);
        }
    }

    private void readPacked(int index, long offset, ByteBuffer into) {
        if (key == null) {
            readBlob(index, offset, into);
        } else {
            Piece piece = pieces.get(index);
            key.framesOf(piece.part())
                    .read((at, frames) -> readBlob(index, at, frames), shape.packedBytes(piece), offset, into);
        }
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
