package io.tarn.objects;

import com.google.protobuf.ByteString;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Compressed;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.Frames;
import io.tarn.placement.Upload;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Synced bytes with no name yet. Publish it at most once; unpublished, it is dead space that compaction takes. */
public final class StagedBlob implements AutoCloseable {
    record Plaintext(long size, ByteString md5, @Nullable Compressed compressed) {}

    private final Namespace namespace;
    private final @Nullable DataKey dataKey;
    private final @Nullable Frames frames;
    private final Upload upload;
    private final List<Extent> extents;
    private final Plaintext plaintext;

    StagedBlob(
            Namespace namespace,
            Staging.Target target,
            @Nullable Frames frames,
            Upload upload,
            List<Extent> extents,
            Plaintext plaintext) {
        this.namespace = namespace;
        this.dataKey = target.key();
        this.frames = frames;
        this.upload = upload;
        this.extents = extents;
        this.plaintext = plaintext;
    }

    public long size() {
        return plaintext.size();
    }

    /** Of the plaintext. */
    public ByteString md5() {
        return plaintext.md5();
    }

    /** The digest in its ETag. */
    public ByteString etag() {
        return dataKey == null ? md5() : dataKey.etag(md5());
    }

    /** Fills in the draft's size, ETag, compression and encryption, and returns the object as it is stored. */
    public StoredObject publishObject(String bucket, String key, StoredObject draft, Condition condition) {
        StoredObject.Builder object =
                draft.toBuilder().setSize(size()).setMd5(etag()).clearCompressed();
        if (plaintext.compressed() != null) {
            object.setCompressed(plaintext.compressed());
        }
        if (dataKey != null && frames != null) {
            object.setEncryption(dataKey.envelope(frames)).setChecksum(dataKey.conceal(draft.getChecksum()));
        }
        return namespace.keys().put(bucket, key, object.build(), extents, condition);
    }

    /** The number must be the one that it was staged for. */
    public void publishPart(UploadName name, int number, Checksum checksum) {
        Part.Builder part = Part.newBuilder()
                .setNumber(number)
                .setSize(size())
                .setMd5(etag())
                .setChecksum(checksum);
        if (plaintext.compressed() != null) {
            part.setCompressed(plaintext.compressed());
        }
        if (dataKey != null && frames != null) {
            part.setEncryption(frames.salt()).setChecksum(dataKey.conceal(checksum));
        }
        namespace.uploads().putPart(name, part.build(), extents);
    }

    @Override
    public void close() {
        upload.close();
    }
}
