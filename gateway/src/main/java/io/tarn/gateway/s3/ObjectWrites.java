package io.tarn.gateway.s3;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.ChecksumValue;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.XmlWriter;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteRange;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StagedBlob;
import java.util.List;
import java.util.Objects;

/** Making an object in one request. */
record ObjectWrites(ObjectStore store) {
    /** A copy starts again if its source changes under it. After this many tries the client is told to. */
    private static final int COPY_ATTEMPTS = 10;

    void putObject(Call call) {
        Payload payload = call.payload();
        long size = payload.uploadSize();
        List<Header> headers = ObjectHeaders.of(call.request());
        Condition condition = call.writeCondition();
        ChecksumAlgorithm algorithm = Objects.requireNonNullElse(payload.claimedAlgorithm(), ChecksumAlgorithm.DEFAULT);
        payload.compute(algorithm);
        store.namespace().keys().checkWritable(call.bucket(), call.key(), condition);
        try (StagedBlob blob = store.stage(payload, size)) {
            payload.verify(blob.md5());
            ChecksumValue checksum = payload.checksum(algorithm);
            blob.publishObject(call.bucket(), call.key(), headers, Checksums.stored(checksum), condition);
            call.exchange().header("ETag", ETags.of(blob.md5()));
            call.exchange().header(Checksums.TYPE_HEADER, Checksums.FULL_OBJECT);
            Checksums.send(checksum, call.exchange());
        }
        call.exchange().reply(200);
    }

    void copyObject(Call call) {
        CopySource source = CopySource.of(call.request());
        for (int attempt = 1; ; attempt++) {
            try {
                StoredObject copy = copy(call, source);
                XmlWriter xml = new XmlWriter("CopyObjectResult")
                        .addTime("LastModified", copy.getModifiedSeconds())
                        .add("ETag", ETags.of(copy));
                call.reply(Checksums.write(copy, xml));
                return;
            } catch (StoreException e) {
                if (e.reason() != StoreException.Reason.CONFLICT || attempt == COPY_ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    private StoredObject copy(Call call, CopySource source) {
        boolean replacesHeaders = replacesHeaders(call);
        String algorithm = call.request().amz(Checksums.ALGORITHM_HEADER);
        boolean changesNothing =
                !replacesHeaders && algorithm == null && call.request().amz("x-amz-storage-class") == null;
        if (changesNothing
                && source.bucket().equals(call.bucket())
                && source.key().equals(call.key())) {
            throw S3Error.InvalidRequest.because("This copy request is illegal because it is trying to copy an object"
                    + " to itself without changing the object's metadata.");
        }
        StoredObject original = source.check(store.namespace().keys().get(source.bucket(), source.key()));
        StoredObject.Builder copy = original.toBuilder();
        if (replacesHeaders) {
            copy.clearHeaders().addAllHeaders(ObjectHeaders.of(call.request()));
        }
        if (algorithm != null) {
            copy.setChecksum(checksum(source, original, ChecksumAlgorithm.named(algorithm)));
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

    private static boolean replacesHeaders(Call call) {
        return switch (call.request().amzHeaders().getOrDefault("x-amz-metadata-directive", "COPY")) {
            case "COPY" -> false;
            case "REPLACE" -> true;
            default -> throw S3Error.InvalidArgument.because("x-amz-metadata-directive must be COPY or REPLACE.");
        };
    }

    /** The only case in which a copy reads any bytes: it needs a checksum that the original does not have. */
    private Checksum checksum(CopySource source, StoredObject original, ChecksumAlgorithm algorithm) {
        Checksum known = original.getChecksum();
        if (Checksums.isSet(known) && Checksums.algorithm(known) == algorithm && !known.getComposite()) {
            return known;
        }
        try (ObjectReader reader = store.read(source.bucket(), source.key(), found -> {
            if (!found.object().equals(original)) {
                throw new StoreException(
                        StoreException.Reason.CONFLICT, "The source changed while it was being copied.");
            }
            return new ByteRange(0, original.getSize());
        })) {
            return Checksums.stored(algorithm.of(reader));
        }
    }
}
