package io.tarn.objects;

import static io.tarn.objects.TestStore.refused;
import static io.tarn.objects.TestStore.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Keys;
import io.tarn.metadata.LifecyclePass;
import io.tarn.metadata.Listing;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Deletion;
import io.tarn.metadata.proto.Expired;
import io.tarn.metadata.proto.Lifecycle.Filter;
import io.tarn.metadata.proto.Lifecycle.Rule;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.UploadName;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LifecycleTest {
    private static TestStore tarn;
    private static int buckets;
    private final String bucket = "bucket-" + ++buckets;

    @BeforeAll
    static void open(@TempDir Path dir) {
        tarn = new TestStore(dir);
    }

    @AfterAll
    static void close() {
        tarn.collect();
        tarn.close();
    }

    @BeforeEach
    void createBucket() {
        tarn.names().buckets().create(bucket);
    }

    @Test
    void anObjectGoesAtTheMidnightAfterItsDaysAndASnapshotKeepsIt() {
        List.of("logs/1", "logs/22", "logs/333", "other/22")
                .forEach(key -> tarn.put(bucket, key, text(key.split("/", 2)[1])));
        String snapshot = tarn.snapshot(bucket + "--snap-a");
        Filter.Builder filter =
                Filter.newBuilder().setPrefix("logs/").setLargerThan(1).setSmallerThan(3);
        tarn.setLifecycle(
                bucket,
                rule().setDays(2).setFilter(filter).build(),
                rule().setDays(1).setEnabled(false).build());
        Instant due = Instant.ofEpochSecond(keys().get(bucket, "logs/22").getModifiedSeconds())
                .truncatedTo(ChronoUnit.DAYS)
                .plus(Duration.ofDays(3));
        Instant[] now = {due.minusSeconds(60)};
        LifecyclePass pass = tarn.names().lifecyclePass(() -> now[0]);

        TestStore.finish(pass);
        assertThat(versions()).hasSize(4);
        now[0] = due;
        TestStore.finish(pass);
        assertThat(versions()).extracting(Listing.Entry::key).containsExactly("logs/1", "logs/333", "other/22");
        assertThat(tarn.get(snapshot, "logs/22")).isEqualTo(text("22"));
    }

    @Test
    void theNewestNoncurrentVersionsAreKeptAcrossPages() {
        tarn.names().buckets().setVersioning(bucket, true);
        // So that the first page ends among the versions that are kept.
        keys().delete(
                        bucket,
                        Collections.nCopies(
                                245, Deletion.newBuilder().setKey("a").build()));
        List<StoredObject> written =
                Stream.generate(() -> putEmpty("k")).limit(300).toList();
        tarn.setLifecycle(
                bucket,
                rule().setNoncurrentDays(1).setNewerNoncurrentVersions(10).build());
        tarn.runLifecycle(3);
        assertThat(versions().stream()
                        .filter(entry -> entry.key().equals("k"))
                        .map(entry -> entry.value().getVersionId()))
                .containsExactlyElementsOf(written.reversed().stream()
                        .limit(11)
                        .map(StoredObject::getVersionId)
                        .toList());
    }

    @Test
    void aMarkerGoesOnlyWhenNothingIsBehindIt() {
        tarn.names().buckets().setVersioning(bucket, true);
        putEmpty("covers");
        tarn.delete(bucket, "covers");
        tarn.delete(bucket, "lone");
        tarn.setLifecycle(bucket, rule().setExpiredMarkers(true).build());
        tarn.runLifecycle(0);
        tarn.recount()
                .expire(tarn.names().buckets().get(bucket), judged("covers", keys().find(bucket, "covers", null)));
        assertThat(versions()).extracting(Listing.Entry::key).containsExactly("covers", "covers");
    }

    @Test
    void whatChangedSinceItWasJudgedIsLeftAlone() {
        tarn.put(bucket, "k", text("judged"));
        Expired overwritten = judged("k", keys().get(bucket, "k"));
        tarn.put(bucket, "k", text("judged"));
        Bucket before = tarn.names().buckets().get(bucket);
        tarn.recount().expire(before, overwritten);

        tarn.setLifecycle(bucket, rule().setDays(1000).build());
        tarn.recount().expire(before, judged("k", keys().get(bucket, "k")));
        assertThat(versions()).hasSize(1);

        tarn.names().buckets().setVersioning(bucket, true);
        StoredObject newer = putEmpty("k");
        putEmpty("k");
        Expired outranked = judged("k", keys().get(bucket, "k", "null")).toBuilder()
                .addNewer(newer.getSequence())
                .build();
        keys().delete(
                        bucket,
                        List.of(Deletion.newBuilder()
                                .setKey("k")
                                .setVersion(newer.getVersionId())
                                .build()));
        tarn.recount().expire(tarn.names().buckets().get(bucket), outranked);
        assertThat(tarn.get(bucket, "k", "null")).isEqualTo(text("judged"));
    }

    @Test
    void abandonedUploadsAreAborted() {
        UploadName kept = tarn.startUpload(bucket, "kept", List.of());
        List<UploadName> abandoned = Stream.generate(() -> tarn.startUpload(bucket, "tmp/k", List.of()))
                .limit(3)
                .toList();
        tarn.putPart(abandoned.getFirst(), 1, text("part"));
        tarn.setLifecycle(
                bucket,
                rule().setUploadDays(7)
                        .setFilter(Filter.newBuilder().setPrefix("tmp/"))
                        .build());
        tarn.runLifecycle(6);
        abandoned.forEach(tarn.names().uploads()::get);
        tarn.runLifecycle(8);
        abandoned.forEach(upload ->
                refused(Reason.NO_SUCH_UPLOAD, () -> tarn.names().uploads().get(upload)));
        assertThat(tarn.names().uploads().get(kept).getKey()).isEqualTo("kept");
    }

    private static Rule.Builder rule() {
        return Rule.newBuilder().setEnabled(true);
    }

    private static Expired judged(String key, StoredObject version) {
        return Expired.newBuilder().setKey(key).setVersion(version).build();
    }

    private StoredObject putEmpty(String key) {
        return keys().put(bucket, key, StoredObject.getDefaultInstance(), List.of(), TestStore.ALWAYS);
    }

    private List<Listing.Entry<StoredObject>> versions() {
        return keys().listVersions(bucket, new Listing.Query("", "", "", 1000), "")
                .entries();
    }

    private static Keys keys() {
        return tarn.names().keys();
    }
}
