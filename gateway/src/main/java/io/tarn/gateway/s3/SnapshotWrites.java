package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.Names;
import io.tarn.metadata.proto.Condition;
import io.tarn.objects.ObjectStore;

/** The namespace refuses every write to a snapshot. This asks it first, before a body is read or a feature is missed. */
record SnapshotWrites(ObjectStore store) {
    void refuse(Call call) {
        // Its signer is not known yet, so it is not told whether the snapshot exists.
        if (Names.isSnapshot(call.bucket()) && call.operation() == Operation.PostObject) {
            throw S3Error.AccessDenied.because("A snapshot is read-only.");
        }
        if (Names.isSnapshot(call.bucket()) && call.operation().changesContent()) {
            store.namespace().keys().checkWritable(call.bucket(), call.key(), Condition.getDefaultInstance());
        }
    }
}
