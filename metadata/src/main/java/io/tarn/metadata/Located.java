package io.tarn.metadata;

import io.tarn.cluster.View;
import io.tarn.metadata.proto.Blob;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An object and the way to its bytes. Valid only during the call that it was passed to. */
public final class Located {
    /** A whole blob, and where in the object it starts. */
    public record Piece(long blob, long start, long size) {
        public long end() {
            return start + size;
        }
    }

    private final View view;
    private final StoredObject object;
    private @Nullable Blob blob;

    Located(View view, StoredObject object) {
        this.view = view;
        this.object = object;
    }

    public StoredObject object() {
        return object;
    }

    /** Empty unless it came from a multipart upload. */
    public List<Part> parts() {
        return object.getPartCount() == 0 ? List.of() : blob().getPartsList();
    }

    /** The blobs that hold any of this range, in order. */
    public List<Piece> pieces(long offset, long length) {
        if (length == 0) {
            return List.of();
        }
        if (object.getPartCount() == 0) {
            return List.of(new Piece(object.getBlob(), 0, object.getSize()));
        }
        List<Piece> pieces = new ArrayList<>();
        long start = 0;
        for (Part part : parts()) {
            if (part.getSize() > 0 && start < offset + length && start + part.getSize() > offset) {
                pieces.add(new Piece(part.getBlob(), start, part.getSize()));
            }
            start += part.getSize();
        }
        return pieces;
    }

    /** Where a piece's bytes are. This costs one more lookup. */
    public List<Extent> extents(Piece piece) {
        return Blobs.get(view, piece.blob()).getExtentsList();
    }

    private Blob blob() {
        if (blob == null) {
            blob = Blobs.get(view, object.getBlob());
        }
        return blob;
    }
}
