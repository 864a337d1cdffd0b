package io.tarn.objects;

import static io.tarn.objects.TestStore.refused;
import static io.tarn.objects.TestStore.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.proto.Deleted;
import io.tarn.metadata.proto.Deletion;
import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.Retention;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Totals;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What {@link ModelTest} cannot reach: compliance mode, retentions that have run out, and races with a restore. */
class ObjectLockTest extends SharedStoreTest {
    @BeforeEach
    @Override
    void createBucket() {
        bucket = newName();
        tarn.names().buckets().create(bucket, Map.of(), true);
    }

    @Test
    void nothingRemovesAVersionInComplianceMode() {
        String empty = snapshot("empty");
        StoredObject locked = putLocked("dir/k", 1);
        assertThat(deleteWithBypass("dir/k", locked)).isEqualTo(Deleted.Refusal.LOCKED);
        refused(
                Reason.PROTECTED,
                () -> tarn.names().keys().setRetention(bucket, "dir/k", locked, Retention.getDefaultInstance(), true));
        tarn.setLifecycle(
                bucket,
                Lifecycle.Rule.newBuilder()
                        .setEnabled(true)
                        .setDays(1)
                        .setNoncurrentDays(1)
                        .build());
        tarn.runLifecycle(5);
        tarn.runLifecycle(5);
        refused(Reason.NO_SUCH_KEY, () -> tarn.get(bucket, "dir/k"));
        for (String prefix : List.of("", "dir/")) {
            refused(Reason.PROTECTED, () -> tarn.names().clones().restore(bucket, empty, prefix, "tester"));
        }
        tarn.names().clones().restore(bucket, empty, "other/", "tester");
        tarn.names()
                .snapshots()
                .list(bucket)
                .forEach(snapshot -> tarn.names().snapshots().delete(snapshot.getName(), false));
        refused(Reason.BUCKET_NOT_EMPTY, () -> tarn.names().buckets().delete(bucket));
        tarn.collect();
        assertThat(tarn.get(bucket, "dir/k", locked.getVersionId())).isEqualTo(text("kept"));
    }

    @Test
    void aRetentionThatHasRunOutProtectsNothing() {
        assertThat(deleteWithBypass("k", putLocked("k", -1))).isEqualTo(Deleted.Refusal.NONE);
    }

    @Test
    void aLockMadeDuringARestoreStopsIt() {
        tarn.put(bucket, "k", text("old"));
        String snapshot = snapshot("a");
        refused(Reason.PROTECTED, () -> tarn.recount().restore(bucket, snapshot, "", () -> putLocked("k", 1)));
        assertThat(tarn.get(bucket, "k")).isEqualTo(text("kept"));
    }

    @Test
    void versionsWrittenDuringARestoreAreCounted() {
        tarn.put(bucket, "k", text("old"));
        String snapshot = snapshot("a");
        tarn.recount()
                .restore(
                        bucket,
                        snapshot,
                        "k",
                        () -> List.of("k", "k", "x", "x").forEach(key -> tarn.put(bucket, key, text("new!"))));
        assertThat(tarn.names().snapshots().create(bucket + "--snap-b", "", "").getTotals())
                .isEqualTo(Totals.newBuilder()
                        .setObjects(2)
                        .setBytes(7)
                        .setVersions(1)
                        .setVersionBytes(4)
                        .build());
    }

    private StoredObject putLocked(String key, int days) {
        Retention.Builder retention = Retention.newBuilder()
                .setMode(Retention.Mode.COMPLIANCE)
                .setUntilMillis(Instant.now().plus(Duration.ofDays(days)).toEpochMilli());
        try (StagedBlob blob = tarn.stage(bucket, text("kept"))) {
            return blob.publishObject(
                    bucket,
                    key,
                    StoredObject.newBuilder().setRetention(retention).build(),
                    TestStore.ALWAYS);
        }
    }

    private Deleted.Refusal deleteWithBypass(String key, StoredObject version) {
        Deletion deletion = Deletion.newBuilder()
                .setKey(key)
                .setVersion(version.getVersionId())
                .setBypassGovernance(true)
                .build();
        return tarn.names().keys().delete(bucket, List.of(deletion)).getFirst().getRefusal();
    }
}
