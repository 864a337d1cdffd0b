package io.tarn.objects;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.Uploads;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.crypto.BucketEncryption;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.digest.Crc64Nvme;
import io.tarn.objects.digest.Crcs;
import io.tarn.objects.digest.Md5;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Objects that Tarn itself makes, as a client's would be made. The bucket's default encryption is applied here, its
 * compression by staging, and its quota, versioning and default retention by the namespace.
 */
public record OwnWrites(ObjectStore store) {
    /** Bytes to store. The caller closes the stream. */
    public record Body(InputStream bytes, long size) {}

    private static final Condition ALWAYS = Condition.getDefaultInstance();

    public void put(String bucket, String key, String contentType, byte[] content) {
        StoredObject draft = StoredObject.newBuilder()
                .addHeaders(Header.newBuilder().setName("content-type").setValue(contentType))
                .build();
        put(bucket, key, draft, new Body(new ByteArrayInputStream(content), content.length), _ -> {});
    }

    /**
     * Stores an object in one piece.
     *
     * @param draft its headers and tags
     * @param verify is given the MD5 of the bytes, and throws if they are not to be published
     */
    public void put(String bucket, String key, StoredObject draft, Body body, Consumer<ByteString> verify) {
        store.namespace().keys().checkWritable(bucket, key, ALWAYS, body.size());
        Crc64Nvme crc = new Crc64Nvme();
        try (StagedBlob blob = stage(Staging.Target.object(bucket, newKey(bucket)), body, crc)) {
            verify.accept(blob.md5());
            blob.publishObject(
                    bucket,
                    key,
                    draft.toBuilder().setChecksum(checksum(crc.getValue())).build(),
                    ALWAYS);
        }
    }

    /** As {@link #put}, in parts that are numbered from 1. What is verified is the MD5 of their MD5s. */
    public void putParts(
            String bucket,
            String key,
            StoredObject draft,
            int count,
            IntFunction<Body> parts,
            Consumer<ByteString> verify) {
        Uploads uploads = store.namespace().uploads();
        DataKey dataKey = newKey(bucket);
        Upload upload = Upload.newBuilder()
                .setKey(key)
                .addAllHeaders(draft.getHeadersList())
                .addAllTags(draft.getTagsList())
                .setEncryption(dataKey == null ? ByteString.EMPTY : dataKey.envelope())
                .build();
        UploadName name = UploadName.newBuilder()
                .setBucket(bucket)
                .setKey(key)
                .setId(uploads.start(bucket, upload))
                .build();
        try {
            Md5 md5s = Md5.plain();
            Md5 etags = Md5.plain();
            long wholeCrc = 0;
            for (int number = 1; number <= count; number++) {
                Body body = parts.apply(number);
                uploads.getForPart(name, number, body.size());
                Crc64Nvme crc = new Crc64Nvme();
                try (StagedBlob blob = stage(new Staging.Target(bucket, dataKey, number), body, crc)) {
                    blob.publishPart(name, number, checksum(crc.getValue()));
                    md5s.update(blob.md5().asReadOnlyByteBuffer());
                    etags.update(blob.etag().asReadOnlyByteBuffer());
                }
                wholeCrc = Crcs.CRC64NVME.combine(wholeCrc, crc.getValue(), body.size());
            }
            verify.accept(ByteString.copyFrom(md5s.digest()));
            uploads.complete(
                    name,
                    uploads.parts(name, 0, count),
                    ByteString.copyFrom(etags.digest()),
                    checksum(wholeCrc),
                    ALWAYS);
        } catch (RuntimeException e) {
            try {
                uploads.abort(name);
            } catch (StoreException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
    }

    /** A key for a new object, or null if its bucket does not encrypt. Fails if the bucket names a missing key. */
    public @Nullable DataKey newKey(String bucket) {
        BucketEncryption setting = new BucketEncryption(store.namespace().buckets(), bucket);
        return store.keyring().newKey(BucketEncryption.protectionOf(setting.get()), null);
    }

    private StagedBlob stage(Staging.Target target, Body body, Crc64Nvme crc) {
        byte[] buffer = new byte[Math.clamp(body.size(), 1, 64 << 10)];
        ByteSource source = into -> {
            try {
                int count = body.bytes().read(buffer, 0, Math.min(buffer.length, into.remaining()));
                if (count > 0) {
                    crc.update(buffer, 0, count);
                    into.put(buffer, 0, count);
                }
                return count;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        return store.staging().stage(target, source, body.size());
    }

    private static Checksum checksum(long crc) {
        return Checksum.newBuilder()
                .setAlgorithm(Checksum.Algorithm.CRC64NVME)
                .setValue(ByteString.copyFrom(
                        ByteBuffer.allocate(Long.BYTES).putLong(crc).flip()))
                .build();
    }
}
