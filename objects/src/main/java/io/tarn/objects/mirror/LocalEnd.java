package io.tarn.objects.mirror;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Names;
import io.tarn.metadata.Namespace;
import io.tarn.objects.proto.Mirror;

/** A mirror's own bucket or snapshot. */
record LocalEnd(Namespace namespace) {
    /** Whether it follows a bucket, and so takes snapshots. */
    static boolean follows(Mirror mirror) {
        return !mirror.getInward() && !Names.isSnapshot(mirror.getBucket());
    }

    long idOf(String name) {
        return Names.isSnapshot(name)
                ? namespace.snapshots().get(name).getId()
                : namespace.buckets().get(name).getId();
    }

    /** Also if another has taken its name, whose owner never agreed to the mirror. */
    boolean isGone(Mirror mirror) {
        try {
            return idOf(mirror.getBucket()) != mirror.getBucketId();
        } catch (StoreException e) {
            if (e.reason() != Reason.NO_SUCH_BUCKET) {
                throw e;
            }
            return true;
        }
    }

    void require(Mirror mirror) {
        if (isGone(mirror)) {
            throw new StoreException(Reason.NO_SUCH_BUCKET, goneMessage(mirror));
        }
    }

    static String goneMessage(Mirror mirror) {
        return mirror.getBucket() + " was deleted. Remove the mirror: tarn mirror remove " + mirror.getName();
    }

    /** Whether its bucket has changed since its last pass began. */
    boolean hasChanged(Mirror mirror) {
        try {
            return follows(mirror)
                    && mirror.hasLast()
                    && namespace.snapshots().isOutdated(mirror.getLast().getSnapshot());
        } catch (StoreException e) {
            // A later pass has finished meanwhile, or the bucket is gone.
            if (e.reason() != Reason.NO_SUCH_BUCKET) {
                throw e;
            }
            return false;
        }
    }
}
