package io.tarn.gateway.s3;

import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.ChecksumSource;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Upload;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.ByteRange;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StagedBlob;
import io.tarn.objects.Staging;
import io.tarn.objects.crypto.DataKey;
import java.time.Instant;
import java.util.Objects;

/**
 * Starting a multipart upload, adding parts to it, and giving it up.
 *
 * <p>Every part is stored with a checksum in the upload's algorithm, or the default one, whatever else the client sent
 * with it. So completion can always work out the object's checksum without reading a byte.
 */
record MultipartUploads(ObjectStore store) {
    void createMultipartUpload(Call call) {
        Checksum checksum = requestedChecksum(call);
        StoredObject.Builder object = NewObjects.draft(store, call);
        Upload.Builder draft = Upload.newBuilder()
                .setKey(call.key())
                .addAllHeaders(object.getHeadersList())
                .addAllTags(object.getTagsList())
                .setAccess(object.getAccess())
                .setLegalHold(object.getLegalHold())
                .setStorageClass(object.getStorageClass())
                .setChecksum(checksum);
        if (object.hasRetention()) {
            draft.setRetention(object.getRetention());
        }
        DataKey key = new EncryptionOperations(store).newKey(call);
        if (key != null) {
            draft.setEncryption(key.envelope());
        }
        Sse.describe(draft.getEncryption(), call);
        String id = store.namespace().uploads().start(call.bucket(), draft.build());
        LifecycleOperations.sendAbortDate(
                store, call, draft.setStartedMillis(System.currentTimeMillis()).build());
        if (Checksums.isSet(checksum)) {
            call.exchange()
                    .header(Checksums.ALGORITHM_HEADER, checksum.getAlgorithm().name());
            call.exchange().header(Checksums.TYPE_HEADER, Checksums.type(checksum));
        }
        call.reply(new XmlWriter("InitiateMultipartUploadResult")
                .add("Bucket", call.bucket())
                .add("Key", call.key())
                .add("UploadId", id));
    }

    private static Checksum requestedChecksum(Call call) {
        String name = call.request().amz(Checksums.ALGORITHM_HEADER);
        String type = call.request().amz(Checksums.TYPE_HEADER);
        if (name == null) {
            if (type != null) {
                throw S3Error.InvalidRequest.because(
                        Checksums.TYPE_HEADER + " needs " + Checksums.ALGORITHM_HEADER + ".");
            }
            return Checksum.getDefaultInstance();
        }
        ChecksumAlgorithm algorithm = ChecksumAlgorithm.named(name);
        boolean canBeComposite = algorithm != ChecksumAlgorithm.CRC64NVME;
        boolean composite = type == null ? canBeComposite : type.equalsIgnoreCase(Checksums.COMPOSITE);
        boolean allowed = composite
                ? canBeComposite
                : algorithm.isCrc() && (type == null || type.equalsIgnoreCase(Checksums.FULL_OBJECT));
        if (!allowed) {
            throw S3Error.InvalidRequest.because(
                    "The " + type + " checksum type cannot be used with the " + algorithm + " checksum algorithm.");
        }
        return Checksums.draft(algorithm).setComposite(composite).build();
    }

    void uploadPart(Call call) {
        int number = call.partNumber();
        Payload payload = call.payload();
        long size = payload.uploadSize();
        UploadName name = call.uploadName();
        Upload upload = store.namespace().uploads().getForPart(name, number, size);
        Staging.Target target = target(call, upload);
        Checksum requested = upload.getChecksum();
        ChecksumAlgorithm kept = Checksums.algorithm(requested);
        ChecksumAlgorithm echoed = Objects.requireNonNullElse(payload.claimedAlgorithm(), kept);
        if (Checksums.isSet(requested) && echoed != kept) {
            throw S3Error.InvalidRequest.because(
                    "The upload was created with " + kept + " checksums, not " + echoed + ".");
        }
        payload.compute(kept);
        try (StagedBlob blob = store.staging().stage(target, payload, size)) {
            payload.verify(blob.md5());
            blob.publishPart(name, number, Checksums.stored(payload.checksum(kept)));
            call.exchange().header("ETag", ETags.of(blob.etag()));
        }
        if (Checksums.isSet(requested) || payload.claimedAlgorithm() != null) {
            Checksums.send(payload.checksum(echoed), call.exchange());
        }
        call.exchange().reply(200);
    }

    void uploadPartCopy(Call call) {
        int number = call.partNumber();
        CopySource source = CopySource.of(call.request());
        UploadName name = call.uploadName();
        Upload upload = store.namespace().uploads().get(name);
        Staging.Target target = target(call, upload);
        Checksum requested = upload.getChecksum();
        ChecksumAlgorithm kept = Checksums.algorithm(requested);
        XmlWriter xml = new XmlWriter("CopyPartResult");
        try (ObjectReader reader = source.read(store, call, found -> rangeToCopy(call, found.getSize()))) {
            ChecksumSource bytes = new ChecksumSource(reader).compute(kept);
            try (StagedBlob blob = store.staging().stage(target, bytes, reader.remaining())) {
                Checksum checksum = Checksums.stored(bytes.result(kept));
                blob.publishPart(name, number, checksum);
                xml.addTime("LastModified", Instant.now().getEpochSecond()).add("ETag", ETags.of(blob.etag()));
                call.reply(Checksums.isSet(requested) ? Checksums.write(checksum, xml) : xml);
            }
        }
    }

    /** Also says in the reply how the part is encrypted. */
    private Staging.Target target(Call call, Upload upload) {
        DataKey key = Sse.keyOfPart(store, call, upload);
        Sse.describe(upload.getEncryption(), call);
        return new Staging.Target(call.bucket(), key, call.partNumber(), upload.getStorageClass());
    }

    private static ByteRange rangeToCopy(Call call, long sourceSize) {
        ByteRange range = Ranges.ofCopySource(call.request().amz("x-amz-copy-source-range"), sourceSize);
        if (range.length() > Payload.MAX_UPLOAD_BYTES) {
            throw S3Error.InvalidRequest.because("A part may be copied from at most 5 GiB of its source.");
        }
        return range;
    }

    void abortMultipartUpload(Call call) {
        store.namespace().uploads().abort(call.uploadName());
        call.exchange().reply(204);
    }
}
