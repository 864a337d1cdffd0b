package io.tarn.metadata;

import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Versioning;

/**
 * What a bucket's or snapshot's name stands for.
 *
 * @param bucket for a snapshot, its bucket as that is now
 */
record Scope(Bucket bucket, Point point) {
    static Scope of(View view, String name) {
        return view.memo(name, Scope.class, () -> {
            if (!Names.isSnapshot(name)) {
                return writable(view, name);
            }
            Point point = Snapshots.require(view, name).getPoint();
            return new Scope(Buckets.require(view, Names.bucketOf(name)), point);
        });
    }

    static Scope writable(View view, String name) {
        Bucket bucket = Buckets.require(view, name);
        return new Scope(bucket, Branches.head(bucket.getBranch()));
    }

    /** If not, it has no rows but those of current objects. */
    boolean isVersioned() {
        return bucket.getVersioning() != Versioning.UNVERSIONED;
    }

    /** A stored object as it is here. One that came from another bucket is an unlocked null version. */
    StoredObject show(StoredObject stored) {
        if (stored.getHome() == 0 || stored.getHome() == bucket.getId()) {
            return stored;
        }
        return stored.toBuilder()
                .clearHome()
                .clearVersionId()
                .clearSequence()
                .clearRetention()
                .clearLegalHold()
                .build();
    }
}
