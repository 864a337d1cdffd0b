package io.tarn.objects;

import io.tarn.cache.BlobRef;
import io.tarn.metadata.Located.Piece;
import io.tarn.metadata.proto.Compressed;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.crypto.Frames;
import org.jspecify.annotations.Nullable;

/**
 * How an object's blobs differ from its bytes, which are first compressed and then encrypted, or either, or neither.
 * Between those two steps they are <em>packed</em>. Needs no key.
 */
record BlobShape(StoredObject object) {
    static BlobShape of(StoredObject object) {
        return new BlobShape(object);
    }

    @Nullable
    Compressed compressed(Piece piece) {
        Part part = piece.part();
        if (part == null) {
            return object.hasCompressed() ? object.getCompressed() : null;
        }
        return part.hasCompressed() ? part.getCompressed() : null;
    }

    long packedBytes(Piece piece) {
        Compressed compressed = compressed(piece);
        return piece.size() - (compressed == null ? 0 : compressed.getSavedBytes());
    }

    /** The only blob of an object that has no parts. */
    BlobRef blob(long id, long size) {
        return blob(new Piece(id, 0, size, null));
    }

    BlobRef blob(Piece piece) {
        long packed = packedBytes(piece);
        return new BlobRef(piece.blob(), object.getEncryption().isEmpty() ? packed : Frames.storedBytes(packed));
    }

    /** What must be read of a piece's blob for a range of its packed bytes. */
    ByteRange span(Piece piece, ByteRange packed) {
        if (object.getEncryption().isEmpty()) {
            return packed;
        }
        long start = Frames.storedStart(packed.offset());
        return new ByteRange(start, Frames.storedEnd(packedBytes(piece), packed.end()) - start);
    }
}
