package io.tarn.objects;

import static io.tarn.objects.TestStore.ALWAYS;
import static io.tarn.objects.TestStore.random;
import static io.tarn.objects.TestStore.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Usage;
import io.tarn.metadata.proto.Quota;
import io.tarn.metadata.proto.UploadName;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QuotaTest {
    private static final String BUCKET = "data";

    private TestStore tarn;

    @BeforeEach
    void open(@TempDir Path dir) {
        tarn = new TestStore(dir);
        tarn.names().buckets().create(BUCKET);
    }

    @AfterEach
    void close() {
        try (TestStore last = tarn) {
            last.collect();
        }
    }

    private void limit(Quota.Builder quota) {
        tarn.names().quotas().set(BUCKET, quota.build());
    }

    private void put(String key, int size) {
        tarn.put(BUCKET, key, random(size, size));
    }

    private Usage usage() {
        return tarn.names().quotas().usage(BUCKET);
    }

    private static StoreException over(Runnable write) {
        return refused(Reason.QUOTA_EXCEEDED, write);
    }

    @Test
    void racingWritersFillItExactly() {
        limit(Quota.newBuilder().setBytes(1000));
        AtomicInteger refusals = new AtomicInteger();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 64; i++) {
                String key = "k" + i;
                threads.execute(() -> {
                    try {
                        put(key, 100);
                    } catch (StoreException e) {
                        refusals.addAndGet(e.reason() == Reason.QUOTA_EXCEEDED ? 1 : 0);
                    }
                });
            }
        }
        assertThat(refusals).hasValue(54);
        assertThat(usage().bytes()).isEqualTo(1000);
        assertThat(usage().objects()).isEqualTo(10);
    }

    @Test
    void aBucketOverItsQuotaCanOnlyShrink() {
        put("a", 100);
        put("b", 100);
        limit(Quota.newBuilder().setBytes(150).setObjects(1));
        tarn.restart();
        assertThat(over(() -> put("a", 101))).hasMessageContaining("quota of 150 bytes. It holds 200");
        over(() -> tarn.names().keys().checkWritable(BUCKET, "a", ALWAYS, 101));
        assertThat(over(() -> put("c", 0))).hasMessageContaining("objects");
        over(() -> tarn.copy(BUCKET, "a", BUCKET, "c"));
        over(() -> tarn.startUpload(BUCKET, "c", List.of()));
        assertThat(tarn.get(BUCKET, "a")).isEqualTo(random(100, 100));
        tarn.names().keys().checkWritable(BUCKET, "a", ALWAYS, 100);
        put("a", 99);
        tarn.delete(BUCKET, "b");
        put("a", 150);
        limit(Quota.newBuilder());
        put("c", 1000);
        refused(Reason.INVALID_ARGUMENT, () -> limit(Quota.newBuilder().setBytes(-1)));
    }

    @Test
    void olderVersionsCountAndADeleteMayAddAMarker() {
        put("a", 100);
        tarn.names().buckets().setVersioning(BUCKET, true);
        limit(Quota.newBuilder().setObjects(2));
        put("a", 50);
        over(() -> put("a", 1));
        over(() -> tarn.names().keys().checkWritable(BUCKET, "a", ALWAYS, 1));
        tarn.delete(BUCKET, "a");
        assertThat(usage().objects()).isEqualTo(3);
        assertThat(usage().bytes()).isEqualTo(150);

        // Now a write replaces the null version, which is not the latest.
        tarn.names().buckets().setVersioning(BUCKET, false);
        tarn.names().keys().checkWritable(BUCKET, "a", ALWAYS, 10);
        put("a", 10);
        assertThat(usage().bytes()).isEqualTo(60);
    }

    @Test
    void partsCountOnceUntilTheyAreCompletedOrAborted() {
        limit(Quota.newBuilder().setBytes(300));
        UploadName upload = tarn.startUpload(BUCKET, "a", List.of());
        UploadName other = tarn.startUpload(BUCKET, "b", List.of());
        tarn.putPart(upload, 1, random(1, 200));
        tarn.putPart(other, 1, random(1, 50));
        over(() -> tarn.putPart(upload, 2, random(1, 51)));
        over(() -> tarn.names().uploads().getForPart(upload, 2, 51));
        over(() -> put("c", 51));
        tarn.names().uploads().getForPart(upload, 1, 250);
        tarn.putPart(upload, 1, random(1, 250));

        limit(Quota.newBuilder().setBytes(10).setObjects(1));
        tarn.complete(upload, 1);
        over(() -> tarn.complete(other, 1));
        assertThat(usage().uploadBytes()).isEqualTo(50);
        tarn.names().uploads().abort(other);
        assertThat(usage().bytes()).isEqualTo(250);
    }

    @Test
    void aRestoreThatWouldNotFitChangesNothing() {
        put("dir/a", 100);
        String snapshot = tarn.snapshot(BUCKET + "--snap-full");
        tarn.delete(BUCKET, "dir/a");
        limit(Quota.newBuilder().setBytes(99));
        for (String prefix : List.of("", "dir/")) {
            over(() -> tarn.names().clones().restore(BUCKET, snapshot, prefix, "tester"));
        }
        assertThat(tarn.names().snapshots().list(BUCKET)).hasSize(1);
        assertThat(usage().bytes()).isZero();
        limit(Quota.newBuilder().setBytes(100));
        tarn.names().clones().restore(BUCKET, snapshot, "", "tester");
        over(() -> put("b", 1));
    }
}
