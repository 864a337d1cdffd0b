package io.tarn.metadata;

import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An object and the way to its bytes. Valid only during the call that it was passed to. */
public final class Located {
    /** A whole blob, and where in the object it starts. It has a part if the object came from a multipart upload. */
    public record Piece(
            long blob, long start, long size, @Nullable Part part) {
        public long end() {
            return start + size;
        }
    }

    private final View view;
    private final Bucket bucket;
    private final StoredObject object;
    private final PartLists partLists;

    Located(View view, Bucket bucket, StoredObject object, PartLists partLists) {
        this.view = view;
        this.bucket = bucket;
        this.object = object;
        this.partLists = partLists;
    }

    /** The bucket that it is in, or whose snapshot it is in. */
    public Bucket bucket() {
        return bucket;
    }

    public StoredObject object() {
        return object;
    }

    /** Empty unless it came from a multipart upload. */
    public List<Part> parts() {
        return object.getPartCount() == 0 ? List.of() : partList().parts;
    }

    /** Where in the object one of its {@link #parts} starts. */
    public long startOfPart(int index) {
        return index == 0 ? 0 : partList().startOf(index);
    }

    /** The blobs that hold any of this range, in order. */
    public List<Piece> pieces(long offset, long length) {
        if (length == 0) {
            return List.of();
        }
        if (object.getPartCount() == 0) {
            return List.of(new Piece(object.getBlob(), 0, object.getSize(), null));
        }
        return partList().pieces(offset, length);
    }

    /** Where a piece's bytes are. This costs one more lookup. */
    public List<Extent> extents(Piece piece) {
        return Blobs.get(view, piece.blob()).getExtentsList();
    }

    private PartLists.PartList partList() {
        return partLists.of(view, object.getBlob());
    }
}
