package io.tarn.metadata;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Quota;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Versioning;

/**
 * What buckets hold, and the limits on it. The state machine refuses a command that raises a measure and leaves it over
 * its limit. Deletes are never asked, though one may add a marker.
 */
public final class Quotas {
    private final Log log;

    Quotas(Log log) {
        this.log = log;
    }

    /** Of a bucket or a snapshot, in constant time. */
    public Usage usage(String name) {
        return log.read(view -> Names.isSnapshot(name)
                ? new Usage(Snapshots.require(view, name).getTotals(), 0)
                : usage(view, Buckets.require(view, name)));
    }

    /** Replaces the bucket's limits, which may be below what it holds. The default instance removes them. */
    public void set(String bucket, Quota quota) {
        if (quota.getBytes() < 0 || quota.getObjects() < 0) {
            throw new StoreException(Reason.INVALID_ARGUMENT, "A quota cannot be negative.");
        }
        log.announce(Command.newBuilder()
                .setConfigure(Command.Configure.newBuilder().setBucket(bucket).setQuota(quota)));
    }

    static Usage usage(View view, Bucket bucket) {
        return new Usage(Branches.get(view, bucket.getBranch()).getTotals(), uploadBytes(view, bucket.getId()));
    }

    private static long uploadBytes(View view, long bucket) {
        byte[] stored = view.get(Table.UPLOAD_BYTES.row(bucket));
        return stored == null ? 0 : Table.decode(stored);
    }

    static void addUploadBytes(Transaction tx, long bucket, long bytes) {
        long sum = uploadBytes(tx, bucket) + bytes;
        if (sum == 0) {
            tx.delete(Table.UPLOAD_BYTES.row(bucket));
        } else {
            tx.put(Table.UPLOAD_BYTES.row(bucket), Table.encode(sum));
        }
    }

    /** Runs a command that may add to a bucket. A refusal afterwards undoes it, like any other. */
    static void within(Transaction tx, String name, Runnable command) {
        Bucket bucket = Buckets.require(tx, name);
        if (!bucket.hasQuota()) {
            command.run();
            return;
        }
        Usage before = usage(tx, bucket);
        command.run();
        // Read again, as a restore gives it another branch.
        Usage after = usage(tx, Buckets.require(tx, name));
        check(bucket, before, after.bytes() - before.bytes(), after.objects() - before.objects());
    }

    /** Throws what writing an object of this size would throw now. */
    static void checkRoomForObject(View view, Bucket bucket, String key, long size) {
        if (!bucket.hasQuota()) {
            return;
        }
        StoredObject replaced = bucket.getVersioning() == Versioning.ENABLED
                ? null
                : Versions.of(view, bucket.getName(), key).find(VersionKeys.NULL_ID);
        check(
                bucket,
                usage(view, bucket),
                size - (replaced == null ? 0 : replaced.getSize()),
                replaced == null ? 1 : 0);
    }

    static void checkRoomForBytes(View view, Bucket bucket, long bytes) {
        if (bucket.hasQuota()) {
            check(bucket, usage(view, bucket), bytes, 0);
        }
    }

    private static void check(Bucket bucket, Usage usage, long moreBytes, long moreObjects) {
        Quota quota = bucket.getQuota();
        if (quota.hasBytes() && moreBytes > 0 && usage.bytes() + moreBytes > quota.getBytes()) {
            throw exceeded(bucket, "bytes", quota.getBytes(), usage.bytes(), moreBytes);
        }
        if (quota.hasObjects() && moreObjects > 0 && usage.objects() + moreObjects > quota.getObjects()) {
            throw exceeded(bucket, "objects", quota.getObjects(), usage.objects(), moreObjects);
        }
    }

    private static StoreException exceeded(Bucket bucket, String unit, long limit, long used, long more) {
        return new StoreException(
                Reason.QUOTA_EXCEEDED,
                "The bucket " + bucket.getName() + " has a quota of " + limit + " " + unit + ". It holds " + used
                        + ", and this would add " + more + ". Delete objects, older versions or unfinished uploads,"
                        + " or raise the quota with: tarn quota set");
    }
}
