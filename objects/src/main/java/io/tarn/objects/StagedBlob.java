package io.tarn.objects;

import com.google.protobuf.ByteString;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.UploadName;
import io.tarn.placement.Upload;
import java.util.List;

/** Synced bytes with no name yet. Publish it at most once; unpublished, it is dead space that compaction takes. */
public final class StagedBlob implements AutoCloseable {
    private final Namespace namespace;
    private final Upload upload;
    private final List<Extent> extents;
    private final long size;
    private final ByteString md5;

    StagedBlob(Namespace namespace, Upload upload, List<Extent> extents, long size, ByteString md5) {
        this.namespace = namespace;
        this.upload = upload;
        this.extents = extents;
        this.size = size;
        this.md5 = md5;
    }

    public ByteString md5() {
        return md5;
    }

    public void publishObject(String bucket, String key, List<Header> headers, Checksum checksum, Condition condition) {
        StoredObject object = StoredObject.newBuilder()
                .setSize(size)
                .setMd5(md5)
                .setChecksum(checksum)
                .addAllHeaders(headers)
                .build();
        namespace.keys().put(bucket, key, object, extents, condition);
    }

    public void publishPart(UploadName name, int number, Checksum checksum) {
        Part part = Part.newBuilder()
                .setNumber(number)
                .setSize(size)
                .setMd5(md5)
                .setChecksum(checksum)
                .build();
        namespace.uploads().putPart(name, part, extents);
    }

    @Override
    public void close() {
        upload.close();
    }
}
