package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.Names;
import io.tarn.metadata.proto.Condition;
import io.tarn.objects.ObjectStore;

/** The namespace refuses every write to a snapshot. This asks it first, before a body is read or a feature is missed. */
record SnapshotWrites(ObjectStore store) {
    void refuse(Call call) {
        if (Names.isSnapshot(call.bucket()) && mayBeStranger(call)) {
            throw S3Error.AccessDenied.because("A snapshot is read-only.");
        }
        if (Names.isSnapshot(call.bucket()) && call.operation().changesContent()) {
            store.namespace().keys().checkWritable(call.bucket(), call.key(), Condition.getDefaultInstance());
        }
    }

    /** These two are authorised only as their bodies are read, so a stranger gets here, and is not told what exists. */
    private static boolean mayBeStranger(Call call) {
        return call.operation() == Operation.PostObject
                || (call.operation() == Operation.DeleteObjects && !call.guard().mayKnowOf(call.bucket()));
    }
}
