package io.tarn.objects;

import io.tarn.cache.BlobRef;
import io.tarn.metadata.Located.Piece;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.crypto.Frames;

/** Turns places in an object into places in its blobs, which are longer if it is encrypted. Needs no key. */
enum BlobShape {
    PLAIN,
    FRAMED;

    static BlobShape of(StoredObject object) {
        return object.getEncryption().isEmpty() ? PLAIN : FRAMED;
    }

    BlobRef blob(long id, long size) {
        return new BlobRef(id, this == PLAIN ? size : Frames.storedBytes(size));
    }

    BlobRef blob(Piece piece) {
        return blob(piece.blob(), piece.size());
    }

    /** What must be read of a piece's blob for the bytes between two positions in the object. */
    ByteRange span(Piece piece, long from, long to) {
        long start = Math.max(from, piece.start()) - piece.start();
        long end = Math.min(to, piece.end()) - piece.start();
        if (this == FRAMED) {
            start = Frames.storedStart(start);
            end = Frames.storedEnd(piece.size(), end);
        }
        return new ByteRange(start, end - start);
    }
}
