package io.tarn.metadata;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Origin;
import io.tarn.metadata.proto.Result;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.metadata.proto.Totals;
import java.util.Map;

/**
 * Clones and restores. Both make a branch that inherits from held points and has no rows yet, so both are atomic and
 * cost the same for any number of objects. A restore then moves the bucket's name to that branch.
 */
public final class Clones {
    private final Log log;

    Clones(Log log) {
        this.log = log;
    }

    /** The source is a snapshot or a bucket. */
    public void create(String source, String name) {
        create(source, name, Map.of(), false);
    }

    /** The clone has the source's current objects, and none of its settings, older versions or locks. */
    public void create(String source, String name, Map<String, ByteString> settings, boolean objectLock) {
        log.announceGrowth(Command.newBuilder()
                .setClone(Command.Clone.newBuilder()
                        .setSource(source)
                        .setBucket(Buckets.newBucket(name, settings, objectLock))));
    }

    /**
     * Makes the keys under a prefix, or all for "", what they are in a snapshot of this bucket or a related one. A
     * snapshot of this bucket brings back their versions; one of another, only its current objects. {@code PROTECTED}
     * if that would remove a locked version, or weaken its lock.
     *
     * @return the snapshot of the state just before
     */
    public Snapshot restore(String bucket, String snapshot, String prefix, String creator) {
        Command.Restore.Builder restore = Command.Restore.newBuilder()
                .setBucket(bucket)
                .setSnapshot(snapshot)
                .setPrefix(prefix)
                .setCreator(creator);
        Result first = log.announceGrowth(Command.newBuilder().setRestore(restore));
        if (!first.hasMeasureFrom()) {
            return first.getSnapshot();
        }
        // Totals and locks need a diff, which could hold up the log for long. So most of it is done out here.
        Snapshot from = first.getMeasureFrom();
        try {
            restore.setMeasured(log.<Command.Measured>read(
                    view -> new RestoreEffect(view, restore, from.getCreatedMillis()).measureFrom(from.getName())));
            return log.announce(Command.newBuilder().setRestore(restore)).getSnapshot();
        } catch (StoreException e) {
            if (e.reason() == Reason.PROTECTED || e.reason() == Reason.QUOTA_EXCEEDED) {
                new Snapshots(log).deleteIfFree(from.getId(), false);
            }
            throw e;
        }
    }

    static void create(Transaction tx, Command.Clone clone) {
        Origin.Builder origin =
                originFrom(tx, clone.getSource(), clone.getBucket().getName());
        Branch source = Branches.get(tx, Buckets.pointOf(tx, clone.getSource()).getBranch());
        Branch.Builder branch =
                Branch.newBuilder().setFamily(source.getFamily()).setParentIsForeign(true);
        Snapshot snapshot = Snapshots.find(tx, origin.getSourceSnapshotId());
        if (snapshot == null) {
            branch.setTotals(withoutVersions(source.getTotals()))
                    .setHiddenBytes(source.getTotals().getVersionBytes())
                    .setParent(Branches.endEpoch(tx, source.getId()));
        } else {
            branch.setTotals(withoutVersions(snapshot.getTotals()))
                    .setHiddenBytes(snapshot.getTotals().getVersionBytes())
                    .setParent(snapshot.getPoint());
        }
        Buckets.create(tx, clone.getBucket(), branch, record(tx, origin));
    }

    static Result restore(Transaction tx, Command.Restore restore) {
        Bucket bucket = Buckets.require(tx, restore.getBucket());
        Snapshot target = Snapshots.require(tx, restore.getSnapshot());
        String prefix = restore.getPrefix();
        Names.checkText("prefix", prefix);
        Branch present = Branches.get(tx, bucket.getBranch());
        if (present.getFamily()
                != Branches.get(tx, target.getPoint().getBranch()).getFamily()) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT,
                    target.getName() + " is not a snapshot of " + bucket.getName()
                            + " or of a bucket related to it by cloning.");
        }
        if ((!prefix.isEmpty() || bucket.hasObjectLock()) && !restore.hasMeasured()) {
            return Result.newBuilder()
                    .setMeasureFrom(snapshotBefore(tx, restore))
                    .build();
        }
        boolean foreign = target.getBucketId() != bucket.getId();
        Totals totals = foreign ? withoutVersions(target.getTotals()) : target.getTotals();
        if (restore.hasMeasured()) {
            totals = new RestoreEffect(tx, restore, tx.timeMillis()).finish(restore.getMeasured());
            Snapshots.delete(
                    tx,
                    Command.DeleteSnapshot.newBuilder()
                            .setId(restore.getMeasured().getFrom())
                            .build());
        }
        Snapshot before = snapshotBefore(tx, restore);
        Branch.Builder branch =
                Branch.newBuilder().setFamily(present.getFamily()).setTotals(totals);
        Origin.Builder origin =
                originFrom(tx, target.getName(), bucket.getName()).setRestore(true);
        if (prefix.isEmpty()) {
            branch.setParent(target.getPoint()).setParentIsForeign(foreign);
        } else {
            branch.setParent(before.getPoint())
                    .setGraft(target.getPoint())
                    .setGraftIsForeign(foreign)
                    .setGraftPrefix(restore.getPrefixBytes());
            origin.setPrefix(prefix).setEarlierOrigin(bucket.getOrigin());
        }
        Buckets.save(
                tx, bucket.toBuilder().setBranch(Branches.create(tx, branch)).setOrigin(record(tx, origin)));
        Branches.close(tx, present.getId());
        return Result.newBuilder().setSnapshot(before).build();
    }

    private static Totals withoutVersions(Totals totals) {
        return totals.toBuilder().clearVersions().clearVersionBytes().build();
    }

    private static Snapshot snapshotBefore(Transaction tx, Command.Restore restore) {
        return Snapshots.create(
                tx,
                Snapshot.newBuilder()
                        .setName(Snapshots.timedName(tx, restore.getBucket() + Names.SNAPSHOT_MARK + "before-restore-"))
                        .setCreator(restore.getCreator())
                        .setMessage("Before restoring " + restore.getSnapshot()));
    }

    private static Origin.Builder originFrom(Transaction tx, String source, String bucket) {
        Snapshot snapshot = Snapshots.find(tx, source);
        return Origin.newBuilder()
                .setSource(source)
                .setSourceOrigin(Buckets.describe(tx, source).getOrigin())
                .setSourceSnapshotId(snapshot == null ? 0 : snapshot.getId())
                .setSourceBucketId(Buckets.require(tx, Names.bucketOf(source)).getId())
                .setBucket(bucket)
                .setAtMillis(tx.timeMillis());
    }

    private static long record(Transaction tx, Origin.Builder origin) {
        long id = Table.ORIGIN.nextId(tx);
        tx.put(Table.ORIGIN.row(id), origin.build());
        return id;
    }
}
