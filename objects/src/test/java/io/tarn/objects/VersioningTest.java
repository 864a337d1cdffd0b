package io.tarn.objects;

import static io.tarn.objects.TestStore.ALWAYS;
import static io.tarn.objects.TestStore.inputs;
import static io.tarn.objects.TestStore.refused;
import static io.tarn.objects.TestStore.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Listing;
import io.tarn.metadata.proto.Pin;
import io.tarn.metadata.proto.Snapshot;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class VersioningTest extends SharedStoreTest {
    @Test
    void saysWhatDeletingASnapshotWouldFree() {
        List.of("gone", "copied", "kept").forEach(key -> tarn.put(bucket, key, OLD));
        tarn.copy(bucket, "gone", bucket, "twin");
        String first = snapshot("a");
        tarn.put(bucket, "brief", NEW);
        String second = snapshot("b");
        tarn.copy(bucket, "copied", bucket, "elsewhere");
        List.of("gone", "twin", "copied", "brief").forEach(key -> tarn.delete(bucket, key));
        assertThat(freed(first)).isZero();
        assertFrees(second, NEW.size());
        assertFrees(first, OLD.size());
    }

    @Test
    void restoreLeavesTheNewerBytesToItsSafetySnapshot() {
        tarn.put(bucket, "k", OLD);
        String good = snapshot("good");
        tarn.put(bucket, "k", NEW);
        String safety =
                tarn.names().clones().restore(bucket, good, "", "tester").getName();
        assertSurvives(safety, "k", NEW);
        assertFrees(safety, NEW.size());
        assertFrees(good, 0);
        assertSurvives(bucket, "k", OLD);
    }

    private static long freed(String snapshot) {
        return tarn.names()
                .snapshots()
                .bytesFreedByDeleting(tarn.names().snapshots().get(snapshot));
    }

    private static void assertFrees(String snapshot, long bytes) {
        long before = liveBytes();
        assertThat(freed(snapshot)).isEqualTo(bytes);
        deleteSnapshot(snapshot);
        assertThat(liveBytes()).isEqualTo(before - bytes);
    }

    @Test
    void restoringAFolderUnderWritesLosesNoneAndKeepsTheTotalsRight() throws Exception {
        tarn.put(bucket, "dir/old", OLD);
        String good = snapshot("good");
        List<String> safeties = new ArrayList<>(List.of(bucket));
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            Future<?> writer = threads.submit(() -> {
                for (int i = 0; i < 60; i++) {
                    tarn.put(bucket, "dir/" + i, text("x"));
                }
            });
            while (!writer.isDone()) {
                safeties.add(tarn.names()
                        .clones()
                        .restore(bucket, good, "dir/", "tester")
                        .getName());
            }
            writer.get();
        }
        assertThat(safeties.stream().flatMap(name -> keys(name).stream()).distinct())
                .hasSize(61);
        snapshot("last");
        for (Snapshot snapshot : tarn.names().snapshots().list(bucket)) {
            assertThat(snapshot.getTotals().getObjects())
                    .isEqualTo(keys(snapshot.getName()).size());
        }
    }

    private static List<String> keys(String name) {
        return tarn.names().keys().list(name, new Listing.Query("", "", "", 1000)).entries().stream()
                .map(Listing.Entry::key)
                .toList();
    }

    @Test
    void aDiffLongerThanAPageMissesNothing() {
        tarn.put(bucket, "seed", text("x"));
        String before = snapshot("before");
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 9000; i++) {
                int number = i;
                var _ = threads.submit(() -> {
                    if (number % 1000 == 0) {
                        snapshot("s" + number);
                    }
                    tarn.copy(before, "seed", bucket, "k" + number);
                });
            }
        }
        List<String> added = new ArrayList<>();
        tarn.names().diffs().between(before, bucket, "", change -> added.add(change.key()));
        assertThat(added).hasSize(9000).doesNotHaveDuplicates().isSorted();
    }

    @Test
    void deepChainsFlatten() {
        String clone = bucket;
        for (int depth = 0; depth < 12; depth++) {
            tarn.put(clone, "k" + depth, text("v" + depth));
            clone = cloneOf(tarn.snapshot(clone + "--snap-base"));
        }
        tarn.collect();
        assertThat(tarn.recount().layersOf(clone)).isLessThanOrEqualTo(5);
        for (int depth = 0; depth < 12; depth++) {
            assertThat(tarn.get(clone, "k" + depth)).isEqualTo(text("v" + depth));
        }
    }

    @Test
    void oneScanFlattensAWholeChain(@TempDir Path dir) throws InterruptedException {
        var rareScans = new StoreConfig.Upkeep(4 << 20, Duration.ofDays(1), Duration.ZERO, 0);
        try (TestStore own = new TestStore(StoreConfig.in(dir), rareScans)) {
            own.names().buckets().create("link0");
            for (int depth = 0; depth < 30; depth++) {
                own.names().clones().create("link" + depth, "link" + (depth + 1));
            }
            // A store scans as it starts.
            own.restart();
            for (int waits = 0; own.recount().layersOf("link30") > 5; waits++) {
                assertThat(waits).as("waits for the chain to flatten").isLessThan(600);
                Thread.sleep(50);
            }
        }
    }

    @Test
    void bytesDeletedFromABucketAndItsCloneComeBack() {
        long before = liveBytes();
        tarn.put(bucket, "k", OLD);
        String clone = cloneOf(bucket);
        tarn.delete(bucket, "k");
        assertSurvives(clone, "k", OLD);
        tarn.delete(clone, "k");
        assertThat(liveBytes()).isEqualTo(before);
    }

    @Test
    void noRouteRemovesPinnedBytes() {
        String empty = snapshot("empty");
        tarn.put(bucket, "k", OLD);
        String pinned = snapshot("pinned");
        Pin open = tarn.names().pins().pin(pinned, "ana", "audit", null);
        Pin dated =
                tarn.names().pins().pin(pinned, "ben", "lawsuit", Instant.now().plus(Duration.ofDays(1)));
        tarn.names().pins().release(pinned, open.getId(), "ana", "audit over");
        refused(Reason.PROTECTED, () -> tarn.names().pins().release(pinned, dated.getId(), "root", "please"));
        assertThat(refused(Reason.PROTECTED, () -> tarn.names().snapshots().delete(pinned, true)))
                .hasMessageContaining("lawsuit");
        refused(Reason.PROTECTED, () -> tarn.put(pinned, "k", NEW));
        refused(Reason.PROTECTED, () -> tarn.delete(pinned, "k"));
        refused(Reason.PROTECTED, () -> tarn.names().buckets().delete(pinned));
        refused(Reason.PROTECTED, () -> tarn.names().clones().restore(pinned, empty, "", "root"));
        deleteSnapshot(tarn.names().clones().restore(bucket, empty, "", "root").getName());
        deleteSnapshot(empty);
        refused(Reason.BUCKET_NOT_EMPTY, () -> tarn.names().buckets().delete(bucket));
        assertSurvives(pinned, "k", OLD);
    }

    @Test
    void aDeletionGivesWayToWhatHappenedSinceItsChecks() {
        List<String> names = List.of(snapshot("cited"), snapshot("pinned"), snapshot("remade"));
        snapshot("free");
        List<Snapshot> checked = tarn.names().snapshots().list(bucket);
        tarn.put(bucket, "model", OLD, inputs(names.get(0)), ALWAYS);
        tarn.names().pins().pin(names.get(1), "ana", "audit", null);
        deleteSnapshot(names.get(2));
        snapshot("remade");
        checked.forEach(tarn.recount()::finishDeleting);
        assertThat(tarn.names().snapshots().list(bucket))
                .extracting(Snapshot::getName)
                .isEqualTo(names);
    }

    @Test
    void pinsAreRememberedAfterTheirSnapshotHasGone() throws InterruptedException {
        String snapshot = snapshot("a");
        for (Instant bad :
                List.of(Instant.EPOCH, Instant.MIN, Instant.MAX, Instant.now().minusSeconds(1))) {
            refused(Reason.INVALID_ARGUMENT, () -> tarn.names().pins().pin(snapshot, "ana", "audit", bad));
        }
        Instant until = Instant.now().plusSeconds(2);
        Pin pin = tarn.names().pins().pin(snapshot, "ana", "audit", until);
        Thread.sleep(Duration.between(Instant.now(), until.plusMillis(5)));
        refused(Reason.PROTECTED, () -> deleteSnapshot(snapshot));
        tarn.names().pins().release(snapshot, pin.getId(), "ben", "over");
        deleteSnapshot(snapshot);
        tarn.names().buckets().delete(bucket);
        assertThat(tarn.names().pins().history(bucket))
                .extracting(
                        each -> each.getPinned().getBy(),
                        each -> each.getReleased().getBy(),
                        each -> each.getReleased().getReason())
                .containsExactly(tuple("ana", "ben", "over"));
    }

    @Test
    void aScheduleKeepsTheLastFewAndWhatIsPinnedOrCited() throws InterruptedException {
        String manual = snapshot("auto-mine");
        tarn.names().schedules().set(bucket, Duration.ofMillis(1), 2, "tester");
        String pinned = tick().getLast();
        tarn.names().pins().pin(pinned, "ana", "audit", null);
        assertThat(tick()).containsExactly(manual, pinned);
        tarn.put(bucket, "a", OLD);
        String cited = tick().getLast();
        tarn.put(bucket, "model", OLD, inputs(cited), ALWAYS);
        String dropped = tick().getLast();
        for (String key : List.of("b", "c")) {
            tarn.put(bucket, key, OLD);
            tick();
        }
        assertThat(tick()).hasSize(5).startsWith(manual, pinned, cited).doesNotContain(dropped);
        tarn.names().schedules().remove(bucket);
    }

    private List<String> tick() throws InterruptedException {
        Thread.sleep(3);
        tarn.names().schedules().runDue();
        return tarn.names().snapshots().list(bucket).stream()
                .map(Snapshot::getName)
                .toList();
    }

    @Test
    void badNamesChangeNothing() {
        String snapshot = snapshot("a");
        for (String name : List.of("", "UPPER", "a..b", "-a", "a--snap-b", "x".repeat(64))) {
            refused(Reason.INVALID_BUCKET_NAME, () -> snapshot(name));
        }
        for (String name : List.of("ab", "10.0.0.1", "x--snap", "x--snap-y", "a_b")) {
            refused(Reason.INVALID_BUCKET_NAME, () -> tarn.names().clones().create(bucket, name));
        }
        refused(Reason.BUCKET_EXISTS, () -> snapshot("a"));
        refused(Reason.BUCKET_EXISTS, () -> tarn.names().clones().create(bucket, bucket));
        refused(Reason.NO_SUCH_BUCKET, () -> tarn.snapshot("absent--snap-a"));
        refused(Reason.NO_SUCH_BUCKET, () -> cloneOf(bucket + "--snap-absent"));
        refused(
                Reason.NO_SUCH_BUCKET,
                () -> tarn.names().clones().restore(bucket, bucket + "--snap-absent", "dir/", "tester"));
        assertThat(tarn.names().snapshots().list(bucket))
                .extracting(Snapshot::getName)
                .containsExactly(snapshot);
    }
}
