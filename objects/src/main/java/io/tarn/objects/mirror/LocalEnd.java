package io.tarn.objects.mirror;

import static io.tarn.objects.Refusals.orElse;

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
        return orElse(Reason.NO_SUCH_BUCKET, true, () -> idOf(mirror.getBucket()) != mirror.getBucketId());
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
        String snapshot = mirror.getLast().getSnapshot();
        // It is missing if a later pass has finished meanwhile, or the bucket is gone.
        return follows(mirror)
                && mirror.hasLast()
                && orElse(
                        Reason.NO_SUCH_BUCKET,
                        false,
                        () -> namespace.snapshots().isOutdated(snapshot));
    }
}
