package io.tarn.gateway.s3;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.ChecksumValue;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteRange;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StagedBlob;
import io.tarn.objects.Staging;
import java.util.Objects;

/** Making an object in one request. */
record ObjectWrites(ObjectStore store) {
    void putObject(Call call) {
        Payload payload = call.payload();
        long size = payload.uploadSize();
        StoredObject.Builder draft = NewObjects.draft(store, call);
        if (draft.hasRetention() && !payload.isProtected()) {
            throw S3Error.InvalidRequest.because("A write with a retention needs Content-MD5 or x-amz-checksum-*.");
        }
        Condition condition = call.writeCondition();
        ChecksumAlgorithm algorithm = Objects.requireNonNullElse(payload.claimedAlgorithm(), ChecksumAlgorithm.DEFAULT);
        payload.compute(algorithm);
        Bucket bucket = store.namespace().keys().checkWritable(call.bucket(), call.key(), condition);
        try (StagedBlob blob = store.staging().stage(Staging.Target.object(call.bucket(), null), payload, size)) {
            payload.verify(blob.md5());
            ChecksumValue checksum = payload.checksum(algorithm);
            draft.setChecksum(Checksums.stored(checksum));
            NewObjects.announce(
                    store, call, bucket, blob.publishObject(call.bucket(), call.key(), draft.build(), condition));
            call.exchange().header("ETag", ETags.of(blob.md5()));
            call.exchange().header(Checksums.TYPE_HEADER, Checksums.FULL_OBJECT);
            Checksums.send(checksum, call.exchange());
        }
        call.exchange().reply(200);
    }

    void copyObject(Call call) {
        CopySource source = CopySource.of(call.request());
        StoredObject copy = Target.untilUnchanged(() -> copy(call, source));
        NewObjects.announce(store, call, copy);
        XmlWriter xml = new XmlWriter("CopyObjectResult")
                .addTime("LastModified", copy.getModifiedSeconds())
                .add("ETag", ETags.of(copy));
        call.reply(Checksums.write(copy, xml));
    }

    private StoredObject copy(Call call, CopySource source) {
        boolean replacesHeaders = replaces(call, "x-amz-metadata-directive");
        boolean replacesTags = replaces(call, "x-amz-tagging-directive");
        String algorithm = call.request().amz(Checksums.ALGORITHM_HEADER);
        boolean changesNothing = !replacesHeaders
                && !replacesTags
                && source.version() == null
                && algorithm == null
                && call.request().amz("x-amz-storage-class") == null;
        if (changesNothing
                && source.bucket().equals(call.bucket())
                && source.key().equals(call.key())) {
            throw S3Error.InvalidRequest.because("This copy request is illegal because it is trying to copy an object"
                    + " to itself without changing the object's metadata.");
        }
        StoredObject original = source.get(store, call);
        StoredObject.Builder copy = NewObjects.protection(store, call)
                .addAllHeaders(replacesHeaders ? ObjectHeaders.of(call.request()) : original.getHeadersList())
                .addAllTags(replacesTags ? Tagging.ofHeader(call.request()) : original.getTagsList())
                .setChecksum(original.getChecksum());
        if (!replacesTags && original.getTagsCount() > 0) {
            call.require("s3:GetObjectTagging", source.bucket(), source.key(), source.version());
            call.require("s3:PutObjectTagging", call.bucket(), call.key(), null);
        }
        if (algorithm != null) {
            copy.setChecksum(checksum(call, source, original, ChecksumAlgorithm.named(algorithm)));
        }
        return store.namespace()
                .keys()
                .copy(
                        source.bucket(),
                        source.key(),
                        original,
                        call.bucket(),
                        call.key(),
                        copy.build(),
                        call.writeCondition());
    }

    private static boolean replaces(Call call, String directive) {
        return switch (call.request().amzHeaders().getOrDefault(directive, "COPY")) {
            case "COPY" -> false;
            case "REPLACE" -> true;
            default -> throw S3Error.InvalidArgument.because(directive + " must be COPY or REPLACE.");
        };
    }

    /** The only case in which a copy reads any bytes: it needs a checksum that the original does not have. */
    private Checksum checksum(Call call, CopySource source, StoredObject original, ChecksumAlgorithm algorithm) {
        Checksum known = original.getChecksum();
        if (Checksums.isSet(known) && Checksums.algorithm(known) == algorithm && !known.getComposite()) {
            return known;
        }
        try (ObjectReader reader = source.read(store, call, found -> {
            if (!found.equals(original)) {
                throw new StoreException(
                        StoreException.Reason.CONFLICT, "The source changed while it was being copied.");
            }
            return new ByteRange(0, original.getSize());
        })) {
            return Checksums.stored(algorithm.of(reader));
        }
    }
}
