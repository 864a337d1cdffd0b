package io.tarn.metadata;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Origin;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.metadata.proto.Totals;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;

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
     * Makes the keys under a prefix, or all for "", what they are in a snapshot of this bucket or a related one.
     *
     * @return the snapshot of the state just before
     */
    public Snapshot restore(String bucket, String snapshot, String prefix, String creator) {
        Command.Restore.Builder restore = Command.Restore.newBuilder()
                .setBucket(bucket)
                .setSnapshot(snapshot)
                .setPrefix(prefix)
                .setCreator(creator);
        Snapshot before =
                log.submitGrowth(Command.newBuilder().setRestore(restore)).getSnapshot();
        if (prefix.isEmpty()) {
            return before;
        }
        // The new totals need a diff, which could hold up the log for long. So most of it is done out here.
        restore.setMeasured(log.<Command.Measured.Builder>read(view -> {
            Snapshot from = Snapshots.require(view, before.getName());
            Snapshot to = Snapshots.require(view, snapshot);
            return Command.Measured.newBuilder()
                    .setFrom(from.getId())
                    .setTo(to.getId())
                    .setDifference(
                            addDifference(view, Totals.getDefaultInstance(), from.getPoint(), to.getPoint(), prefix));
        }));
        return log.submit(Command.newBuilder().setRestore(restore)).getSnapshot();
    }

    static void create(Transaction tx, Command.Clone clone) {
        Origin.Builder origin =
                originFrom(tx, clone.getSource(), clone.getBucket().getName());
        Branch source = Branches.get(tx, Buckets.pointOf(tx, clone.getSource()).getBranch());
        Branch.Builder branch = Branch.newBuilder().setFamily(source.getFamily());
        Snapshot snapshot = Snapshots.find(tx, origin.getSourceSnapshotId());
        if (snapshot == null) {
            branch.setTotals(source.getTotals()).setParent(Branches.endEpoch(tx, source.getId()));
        } else {
            branch.setTotals(snapshot.getTotals()).setParent(snapshot.getPoint());
        }
        Buckets.create(tx, clone.getBucket(), branch, record(tx, origin));
    }

    static Snapshot restore(Transaction tx, Command.Restore restore) {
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
        if (!prefix.isEmpty() && !restore.hasMeasured()) {
            return snapshotBefore(tx, restore);
        }
        Totals totals = prefix.isEmpty() ? target.getTotals() : finishMeasuring(tx, restore, present, target);
        Snapshot before = snapshotBefore(tx, restore);
        Branch.Builder branch =
                Branch.newBuilder().setFamily(present.getFamily()).setTotals(totals);
        Origin.Builder origin =
                originFrom(tx, target.getName(), bucket.getName()).setRestore(true);
        if (prefix.isEmpty()) {
            branch.setParent(target.getPoint());
        } else {
            branch.setParent(before.getPoint()).setGraft(target.getPoint()).setGraftPrefix(restore.getPrefixBytes());
            origin.setPrefix(prefix).setEarlierOrigin(bucket.getOrigin());
        }
        Buckets.save(
                tx, bucket.toBuilder().setBranch(Branches.create(tx, branch)).setOrigin(record(tx, origin)));
        Branches.close(tx, present.getId());
        return before;
    }

    /** Corrects what was measured for the writes since, and drops the snapshot that it was measured from. */
    private static Totals finishMeasuring(Transaction tx, Command.Restore restore, Branch present, Snapshot target) {
        Command.Measured measured = restore.getMeasured();
        Snapshot from = Snapshots.find(tx, measured.getFrom());
        if (from == null || measured.getTo() != target.getId()) {
            throw new StoreException(
                    Reason.CONFLICT, "A snapshot was deleted during the restore. Nothing was restored.");
        }
        Totals totals = Totals.newBuilder()
                .setObjects(present.getTotals().getObjects()
                        + measured.getDifference().getObjects())
                .setBytes(present.getTotals().getBytes()
                        + measured.getDifference().getBytes())
                .build();
        totals = addDifference(tx, totals, Branches.head(present.getId()), from.getPoint(), restore.getPrefix());
        Snapshots.delete(
                tx, Command.DeleteSnapshot.newBuilder().setId(from.getId()).build());
        return totals;
    }

    private static Totals addDifference(View view, Totals start, Point from, Point to, String prefix) {
        AtomicReference<Totals> totals = new AtomicReference<>(start);
        Diffs.between(
                view,
                from,
                to,
                prefix,
                change -> totals.updateAndGet(sum -> Rows.adjust(sum, Table.NOTHING, change.before(), change.after())));
        return totals.get();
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
