package io.tarn.gateway.s3;

import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ObjectStore;

/** What every way of making an object takes from its request, and says in its reply. */
final class NewObjects {
    private NewObjects() {}

    /** Its headers, tags, locks, ACL and storage class. */
    static StoredObject.Builder draft(ObjectStore store, Call call) {
        return protection(store, call)
                .addAllHeaders(ObjectHeaders.of(call.request()))
                .addAllTags(Tagging.ofHeader(call.request()));
    }

    /** Its locks, ACL and storage class, which a copy never takes from its source. */
    static StoredObject.Builder protection(ObjectStore store, Call call) {
        StoredObject.Builder draft = StoredObject.newBuilder()
                .setAccess(call.accessOfNewObject())
                .setStorageClass(StorageClasses.requested(store, call));
        if (LockFields.readHeaders(call.request(), draft)) {
            LockOperations.requireEnabled(store, call);
        }
        return draft;
    }

    /** @param bucket as it was read before or after the write */
    static void announce(ObjectStore store, Call call, Bucket bucket, StoredObject stored) {
        if (!stored.getVersionId().isEmpty()) {
            call.exchange().header(Target.VERSION_HEADER, stored.getVersionId());
        }
        Sse.describe(stored.getEncryption(), call);
        LifecycleOperations.sendExpiration(store, call, bucket, stored);
    }

    static void announce(ObjectStore store, Call call, StoredObject stored) {
        announce(store, call, store.namespace().buckets().get(call.bucket()), stored);
    }
}
