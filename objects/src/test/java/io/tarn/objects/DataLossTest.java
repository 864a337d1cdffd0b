package io.tarn.objects;

import static io.tarn.objects.TestStore.ALWAYS;
import static io.tarn.objects.TestStore.NO_CHECKSUM;
import static io.tarn.objects.TestStore.random;
import static io.tarn.objects.TestStore.refused;
import static io.tarn.objects.TestStore.text;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Located;
import io.tarn.metadata.proto.Part;
import io.tarn.metadata.proto.Placed;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.UploadName;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** Ways in which other stores have lost data. Each comment names the report. */
class DataLossTest extends SharedStoreTest {
    @Test // Ozone HDDS-5893
    void completionFreesTheUnusedPartsAndNotTheObject() {
        long before = liveBytes();
        UploadName upload = tarn.startUpload(bucket, "k", List.of());
        tarn.putPart(upload, 1, OLD);
        tarn.putPart(upload, 2, NEW);
        tarn.complete(upload, 1);
        assertSurvives(bucket, "k", OLD);
        assertThat(liveBytes()).isEqualTo(before + OLD.size());
    }

    @Test // Ozone HDDS-9146; SeaweedFS 10592; Garage 097c339d
    void versionsThatShareBytesOutliveEachOther() {
        tarn.put(bucket, "k", OLD);
        tarn.copy(bucket, "k", bucket, "k");
        String snapshot = snapshot("a");
        tarn.copy(bucket, "k", bucket, "k");
        deleteSnapshot(snapshot);
        assertSurvives(bucket, "k", OLD);
    }

    @Test // Ozone HDDS-8453
    void deletingASnapshotKeepsWhatItsNeighboursSee() {
        tarn.put(bucket, "dir/k", OLD);
        String first = snapshot("z");
        String middle = snapshot("m");
        tarn.put(bucket, "dir/k", NEW);
        String last = snapshot("a");
        tarn.delete(bucket, "dir/k");
        deleteSnapshot(middle);
        assertSurvives(first, "dir/k", OLD);
        assertSurvives(last, "dir/k", NEW);
    }

    @Test // Ozone HDDS-15888
    void aRestartInTheMiddleOfCleanUpKeepsTheOtherSnapshots() {
        List<String> keys = List.of("a", "b", "c", "d");
        keys.forEach(key -> tarn.put(bucket, key, OLD));
        String kept = snapshot("kept");
        String dropped = snapshot("dropped");
        keys.forEach(key -> tarn.delete(bucket, key));
        deleteSnapshot(dropped);
        tarn.recount().runChores(2);
        tarn.restart();
        keys.forEach(key -> assertSurvives(kept, key, OLD));
    }

    @Test // Ozone HDDS-9526
    void aShortBodyLeavesNoObjectAndNoSpace() {
        tarn.collect();
        long before = tarn.store.stats().bytesOnDisk();
        int[] reads = {0};
        ByteSource threeBuffers =
                into -> reads[0]++ == 3 ? -1 : into.position(into.limit()).limit();
        refused(
                Reason.INVALID_ARGUMENT,
                () -> tarn.store.staging().stage(Staging.Target.object(bucket, null), threeBuffers, 10 << 20));
        tarn.stage(bucket, random(3, 3 << 20)).close();
        tarn.collect();
        assertThat(tarn.store.stats().bytesOnDisk()).isLessThanOrEqualTo(before);
    }

    @Test // Garage 39
    void aReaderOutlivesDeletionAndCompaction() {
        ByteString large = random(4, 9 << 20);
        tarn.put(bucket, "k", large);
        ObjectReader reader = tarn.open(bucket, "k");
        tarn.delete(bucket, "k");
        tarn.collect();
        assertThat(TestStore.drain(reader).equals(large)).isTrue();
    }

    @Test // Garage 1050
    void aCopyOfAnObjectThatHasJustGoneIsRefused() {
        tarn.put(bucket, "k", OLD);
        StoredObject seen = tarn.names().keys().get(bucket, "k");
        Runnable copy = () -> tarn.names().keys().copy(bucket, "k", seen, bucket, "copy", seen, ALWAYS);
        tarn.put(bucket, "k", NEW);
        refused(Reason.CONFLICT, copy);
        tarn.delete(bucket, "k");
        refused(Reason.NO_SUCH_KEY, copy);
    }

    @Test // SeaweedFS 11366. ReplicatedDbTest covers the retry after a lost reply.
    void givingUpOnAnUploadThatWasCommittedDeletesNothing() {
        StagedBlob blob = tarn.stage(bucket, OLD);
        blob.publishObject(bucket, "k", StoredObject.getDefaultInstance(), ALWAYS);
        blob.close();
        blob.close();
        assertSurvives(bucket, "k", OLD);
    }

    @Test // SeaweedFS 10663
    void abortingACompletedUploadLeavesTheObject() {
        UploadName upload = tarn.startUpload(bucket, "k", List.of());
        tarn.putPart(upload, 1, OLD);
        StoredObject object = tarn.complete(upload, 1);
        refused(Reason.NO_SUCH_UPLOAD, () -> tarn.names().uploads().abort(upload));
        assertThat(tarn.names().uploads().complete(upload, List.of(), ByteString.EMPTY, NO_CHECKSUM, ALWAYS))
                .isEqualTo(object);
        assertSurvives(bucket, "k", OLD);
    }

    @Test // SeaweedFS 5460
    void aPartThatRacesWithCompletionChangesNothing() {
        UploadName upload = tarn.startUpload(bucket, "k", List.of());
        tarn.putPart(upload, 1, OLD);
        List<Part> seen = tarn.names().uploads().parts(upload, 0, 1);
        Runnable complete = () -> tarn.names().uploads().complete(upload, seen, text("etag"), NO_CHECKSUM, ALWAYS);
        tarn.putPart(upload, 1, NEW);
        refused(Reason.INVALID_PART, complete);
        tarn.putPart(upload, 1, OLD);
        try (StagedBlob late = tarn.stage(bucket, NEW)) {
            complete.run();
            refused(Reason.NO_SUCH_UPLOAD, () -> late.publishPart(upload, 1, NO_CHECKSUM));
        }
        assertSurvives(bucket, "k", OLD);
    }

    @Test // SeaweedFS 7621. The placement tests cover short reads and crashes in rebuilding.
    void aMoveToAShortCopyIsRefused() {
        tarn.put(bucket, "k", OLD);
        tarn.names().keys().locate(bucket, "k", found -> {
            var piece = found.pieces(0, OLD.size()).getFirst();
            var placed = Placed.newBuilder()
                    .setBlob(piece.blob())
                    .setExtent(found.extents(piece).getFirst());
            return refused(Reason.INTERNAL, () -> tarn.names().blobs().move(List.of(placed.build()), List.of()));
        });
        assertSurvives(bucket, "k", OLD);
    }

    @Test // lakeFS 4658 and 10199
    void copiesAndClonesOutliveTheBucketTheyCameFrom() {
        tarn.put(bucket, "k", OLD);
        tarn.put(bucket, "other", NEW);
        String snapshot = snapshot("a");
        String clone = cloneOf(snapshot);
        String copies = newName();
        tarn.names().buckets().create(copies);
        tarn.copy(snapshot, "other", copies, "/other");
        tarn.delete(clone, "other");
        deleteSnapshot(snapshot);
        List.of("k", "other").forEach(key -> tarn.delete(bucket, key));
        tarn.names().buckets().delete(bucket);
        assertSurvives(clone, "k", OLD);
        assertSurvives(copies, "/other", NEW);
    }

    @Test
    void aPartListIsParsedOnceAndNeverServedForAnotherObject() {
        for (ByteString content : List.of(OLD, NEW)) {
            UploadName upload = tarn.startUpload(bucket, "k", List.of());
            tarn.putPart(upload, 1, content);
            tarn.complete(upload, 1);
            List<Part> parts = tarn.names().keys().locate(bucket, "k", Located::parts);
            assertSurvives(bucket, "k", content);
            List<Part> again = tarn.names().keys().locate(bucket, "k", Located::parts);
            assertThat(again).isSameAs(parts);
        }
    }

    @Test
    void aCommitUnderAnEndedLeaseIsRefused() {
        try (StagedBlob blob = tarn.stage(bucket, OLD)) {
            tarn.names().leases().expire(Duration.ZERO);
            refused(
                    Reason.UNAVAILABLE,
                    () -> blob.publishObject(bucket, "k", StoredObject.getDefaultInstance(), ALWAYS));
        }
        refused(Reason.NO_SUCH_KEY, () -> tarn.get(bucket, "k"));
        tarn.collect();
        tarn.put(bucket, "k", NEW);
        assertSurvives(bucket, "k", NEW);
    }

    @Test
    void readersNeverMissAnObjectThatIsBeingOverwrittenAndCompacted() throws Exception {
        tarn.put(bucket, "k", OLD);
        tarn.put(bucket, "still", NEW);
        AtomicBoolean going = new AtomicBoolean(true);
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            Future<?> reader = threads.submit(() -> {
                while (going.get()) {
                    assertThat(tarn.get(bucket, "k")).isIn(OLD, NEW);
                    assertThat(tarn.get(bucket, "still")).isEqualTo(NEW);
                }
            });
            try {
                for (int round = 0; round < 15; round++) {
                    tarn.put(bucket, "k", NEW);
                    tarn.copy(bucket, "k", bucket, "still");
                    tarn.put(bucket, "k", OLD);
                    tarn.store.settle();
                }
            } finally {
                going.set(false);
            }
            reader.get();
        }
    }
}
