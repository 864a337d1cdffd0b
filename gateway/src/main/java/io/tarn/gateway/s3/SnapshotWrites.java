package io.tarn.gateway.s3;

import io.tarn.metadata.Names;
import io.tarn.metadata.proto.Condition;
import io.tarn.objects.ObjectStore;

/** The namespace refuses every write to a snapshot. This asks it first, before a body is read or a feature is missed. */
record SnapshotWrites(ObjectStore store) {
    void refuse(Call call) {
        if (Names.isSnapshot(call.bucket()) && call.operation().changesContent()) {
            store.namespace().keys().checkWritable(call.bucket(), call.key(), Condition.getDefaultInstance());
        }
    }
}
