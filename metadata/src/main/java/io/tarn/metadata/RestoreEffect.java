package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Totals;
import org.jspecify.annotations.Nullable;

/**
 * What a restore does to a bucket's totals, and whether it spares every locked version. The long part is measured
 * outside the log, from a snapshot taken for that. The state machine then goes over what was written since.
 */
final class RestoreEffect {
    private final View view;
    private final long nowMillis;
    private final Scope present;
    private final Snapshot target;
    private final boolean foreign;
    private final byte[] prefix;
    private Totals totals = Totals.getDefaultInstance();

    RestoreEffect(View view, Command.RestoreOrBuilder restore, long nowMillis) {
        this.view = view;
        this.nowMillis = nowMillis;
        present = Scope.writable(view, restore.getBucket());
        target = Snapshots.require(view, restore.getSnapshot());
        foreign = target.getBucketId() != present.bucket().getId();
        prefix = restore.getPrefixBytes().toByteArray();
    }

    Command.Measured measureFrom(String snapshot) {
        Snapshot from = Snapshots.require(view, snapshot);
        byte[] versions = VersionKeys.under(prefix);
        Diffs.rows(view, from.getPoint(), target.getPoint(), prefix, this::count);
        if (foreign) {
            try (Walk dropped = new Walk(view, from.getPoint(), versions, Layers.endOf(versions))) {
                while (dropped.next()) {
                    count(dropped.key(), dropped.value(), null);
                }
            }
        } else {
            Diffs.rows(view, from.getPoint(), target.getPoint(), versions, this::count);
        }
        return Command.Measured.newBuilder()
                .setFrom(from.getId())
                .setTo(target.getId())
                .setDifference(totals)
                .build();
    }

    /** The bucket's totals after the restore. */
    Totals finish(Command.Measured measured) {
        Snapshot from = Snapshots.find(view, measured.getFrom());
        if (from == null || measured.getTo() != target.getId()) {
            throw new StoreException(
                    Reason.CONFLICT, "A snapshot was deleted during the restore. Nothing was restored.");
        }
        Totals now = Branches.get(view, present.bucket().getBranch()).getTotals();
        Totals difference = measured.getDifference();
        totals = Totals.newBuilder()
                .setObjects(now.getObjects() + difference.getObjects())
                .setBytes(now.getBytes() + difference.getBytes())
                .setVersions(now.getVersions() + difference.getVersions())
                .setVersionBytes(now.getVersionBytes() + difference.getVersionBytes())
                .setSavedBytes(now.getSavedBytes() + difference.getSavedBytes())
                .build();
        Diffs.rows(view, present.point(), from.getPoint(), prefix, this::count);
        Diffs.rows(view, present.point(), from.getPoint(), VersionKeys.under(prefix), this::count);
        return totals;
    }

    private void count(byte[] row, @Nullable StoredObject before, @Nullable StoredObject after) {
        totals = Rows.adjust(totals, row, before, after);
        if (before != null) {
            checkLock(row, present.show(before));
        }
    }

    private void checkLock(byte[] row, StoredObject version) {
        if (!Locks.protects(version, nowMillis, false)) {
            return;
        }
        // Seen as unversioned, another bucket's snapshot shows just the current objects that it passes on.
        Bucket bucket = foreign ? present.bucket().toBuilder().clearVersioning().build() : present.bucket();
        String key = new String(VersionKeys.keyOf(row), UTF_8);
        String id = Keys.versionOf(version);
        if (!Locks.survivesAs(
                version, new Versions(view, new Scope(bucket, target.getPoint()), key).find(id), nowMillis)) {
            throw new StoreException(
                    Reason.PROTECTED,
                    "Version " + id + " of " + key + " is locked, and " + target.getName()
                            + " does not have it with that lock. Nothing was restored. Clone the snapshot instead.");
        }
    }
}
