package io.tarn.gateway.s3;

import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.ChecksumValue;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StagedBlob;
import io.tarn.objects.Staging;
import io.tarn.objects.crypto.DataKey;
import java.util.Objects;
import java.util.function.Function;

/** Making an object in one request. */
record ObjectWrites(ObjectStore store) {
    void putObject(Call call) {
        Payload payload = call.payload();
        long size = payload.uploadSize();
        write(call, payload, size, target -> store.staging().stage(target, payload, size));
        call.exchange().reply(200);
    }

    /** Stores the payload, which {@code stage} reads, and sets the reply's headers. */
    StoredObject write(Call call, Payload payload, long leastBytes, Function<Staging.Target, StagedBlob> stage) {
        StoredObject.Builder draft = NewObjects.draft(store, call);
        if (draft.hasRetention() && !payload.isProtected()) {
            throw S3Error.InvalidRequest.because("A write with a retention needs Content-MD5 or x-amz-checksum-*.");
        }
        Condition condition = call.writeCondition();
        ChecksumAlgorithm algorithm = Objects.requireNonNullElse(payload.claimedAlgorithm(), ChecksumAlgorithm.DEFAULT);
        payload.compute(algorithm);
        Bucket bucket = store.namespace().keys().checkWritable(call.bucket(), call.key(), condition, leastBytes);
        DataKey key = new EncryptionOperations(store).newKey(call);
        try (StagedBlob blob =
                stage.apply(Staging.Target.object(call.bucket(), key).in(draft.getStorageClass()))) {
            payload.verify(blob.md5());
            ChecksumValue checksum = payload.checksum(algorithm);
            draft.setChecksum(Checksums.stored(checksum));
            StoredObject stored = blob.publishObject(call.bucket(), call.key(), draft.build(), condition);
            NewObjects.announce(store, call, bucket, stored);
            call.exchange().header("ETag", ETags.of(stored));
            call.exchange().header(Checksums.TYPE_HEADER, Checksums.FULL_OBJECT);
            Checksums.send(checksum, call.exchange());
            return stored;
        }
    }
}
