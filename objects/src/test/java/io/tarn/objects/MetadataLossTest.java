package io.tarn.objects;

import static io.tarn.objects.TestStore.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.metadata.Documents;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.backup.Backups;
import io.tarn.objects.backup.Recovery;
import io.tarn.objects.crypto.MasterKeys;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Loses all metadata, and gets back what the backup had. */
@Timeout(180)
class MetadataLossTest {
    private static final Duration NEVER = Duration.ofDays(1);
    /** Tidies only when it is settled, and then deletes at once. */
    private static final StoreConfig.Upkeep ON_DEMAND = new StoreConfig.Upkeep(4 << 20, NEVER, Duration.ZERO, 0.2);
    /** Tidies at once. */
    private static final StoreConfig.Upkeep EAGER = new StoreConfig.Upkeep(4 << 20, Duration.ZERO, Duration.ZERO, 0);

    private static final Recovery.Request NEWEST = new Recovery.Request(null, List.of(), false, false);

    @TempDir
    Path dir;

    private final Map<String, ByteString> objects = new HashMap<>();
    private final List<String> unknown = new ArrayList<>();
    private List<Path> disks;
    private Duration every = NEVER;
    private TestStore tarn;

    @AfterEach
    void stop() {
        if (tarn != null) {
            tarn.close();
            tarn = null;
        }
    }

    private void start(StoreConfig.Upkeep upkeep) {
        disks = disks == null ? List.of(dir.resolve("data")) : disks;
        tarn = new TestStore(
                StoreConfig.at(Site.alone(disks), new MasterKeys(null, null, disks))
                        .backingUpEvery(every),
                upkeep);
    }

    private Backups backups() {
        return tarn.store.backups();
    }

    private void put(String key, int size) {
        objects.put(key, random(key.hashCode() + size, size));
        tarn.put("data", key, objects.get(key));
    }

    private void fill() {
        tarn.names().buckets().create("data");
        IntStream.range(0, 20).forEach(i -> put("small/" + i, 1000 * i));
        put("large", 5 << 20);
    }

    private void assertHolds(String bucket, Map<String, ByteString> expected) {
        expected.forEach((key, content) ->
                assertThat(tarn.get(bucket, key).equals(content)).as(key).isTrue());
    }

    private void assertSound() {
        List<String> findings = new ArrayList<>();
        tarn.store.cluster().check(true, findings::add, () -> {});
        assertThat(findings).isEmpty();
    }

    private void loseMetadata() {
        stop();
        disks.forEach(disk -> delete(disk.resolve("metadata")));
    }

    private Recovery.Outcome recover(Recovery.Request request) throws IOException {
        unknown.clear();
        return Recovery.run(Site.alone(disks), request, unknown::add);
    }

    private static Recovery.Request from(Path file) {
        return new Recovery.Request(file, List.of(), false, false);
    }

    private Path export() throws IOException {
        Path file = dir.resolve("saved");
        try (OutputStream out = Files.newOutputStream(file)) {
            backups().export(out);
        }
        return file;
    }

    private List<Path> files(String suffix) {
        // Not Files.walk, which fails on a file that is deleted meanwhile.
        return disks.stream()
                .flatMap(disk -> children(disk.resolve("nodes")))
                .flatMap(node -> Stream.concat(children(node), children(node.resolve("backups"))))
                .filter(file -> file.toString().endsWith(suffix))
                .sorted(Comparator.comparing(Path::getFileName))
                .toList();
    }

    private static Stream<Path> children(Path folder) {
        return Stream.ofNullable(folder.toFile().list()).flatMap(Stream::of).map(folder::resolve);
    }

    private static void delete(Path folder) {
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void damage(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length - 20] ^= 1;
        Files.write(file, bytes);
    }

    private static void await(BooleanSupplier condition) throws InterruptedException {
        while (!condition.getAsBoolean()) {
            Thread.sleep(20);
        }
    }

    @Test
    void everythingUpToTheBackupComesBackAndLaterFilesAreLeftAlone() throws IOException {
        start(ON_DEMAND);
        fill();
        Map<String, ByteString> pinned = Map.copyOf(objects);
        String snapshot = tarn.snapshot("data--snap-v1");
        tarn.names().pins().pin(snapshot, "tester", "a paper cites it", null);
        tarn.names().clones().create(snapshot, "clone");
        put("large", 2 << 20);
        UploadName upload = tarn.startUpload("data", "parts", List.of());
        tarn.putPart(upload, 1, random(1, 70_000));
        // So that the backup travels in several pieces.
        for (int i = 0; i < 5; i++) {
            tarn.names().documents().change(List.of(new Documents.Change("bulk", "d" + i, null, random(i, 500_000))));
        }
        Instant moment = Instant.ofEpochMilli(backups().take().getNewestMillis());

        tarn.put("data", "later", random(2, 9 << 20));
        tarn.delete("data", "small/3");
        long lastBlob = tarn.names().blobs().lastId();
        loseMetadata();
        assertThatThrownBy(() -> start(ON_DEMAND)).hasMessageContaining("tarn cluster recover");

        Recovery.Outcome outcome = recover(NEWEST);
        assertThat(outcome.moment()).isEqualTo(moment);
        assertThat(outcome.unreadable()).isZero();
        assertThat(unknown).hasSize((int) outcome.unknownFiles()).isNotEmpty();
        Map<Path, ByteString> strangers = new HashMap<>();
        for (String file : unknown) {
            strangers.put(Path.of(file), ByteString.copyFrom(Files.readAllBytes(Path.of(file))));
        }

        start(EAGER);
        assertThatThrownBy(() -> tarn.get("data", "later")).hasMessageContaining("does not exist");
        assertThatThrownBy(() -> tarn.names().snapshots().delete(snapshot, true))
                .hasMessageContaining("pinned");
        assertThat(tarn.names().documents().get("bulk", "d4")).isEqualTo(random(4, 500_000));
        tarn.complete(upload, 1);
        objects.put("parts", random(1, 70_000));
        put("after", 9 << 20);
        assertThat(tarn.names().keys().get("data", "after").getBlob()).isGreaterThan(lastBlob);
        tarn.collect();
        assertHolds("data", objects);
        assertHolds(snapshot, pinned);
        assertHolds("clone", pinned);
        assertSound();
        for (Map.Entry<Path, ByteString> file : strangers.entrySet()) {
            assertThat(file.getKey()).hasBinaryContent(file.getValue().toByteArray());
        }
    }

    @Test
    void whatTheNewestBackupNeedsOutlivesDeletesCompactionReencodingAndTwoNodes() throws Exception {
        start(ON_DEMAND);
        fill();
        backups().take();
        stop();
        List<Path> needed = files(".shard");
        // With no folder to write to, every later backup fails.
        Map<Path, Path> aside = new HashMap<>();
        for (Path node : children(disks.getFirst().resolve("nodes")).toList()) {
            Path shelf = Files.createDirectories(node.resolve("backups"));
            aside.put(shelf, Files.move(shelf, dir.resolve("aside" + aside.size())));
            Files.createFile(shelf);
        }

        start(EAGER);
        tarn.collect();
        tarn.delete("data", "large");
        IntStream.range(0, 15).forEach(i -> tarn.delete("data", "small/" + i));
        tarn.collect();
        tarn.collect();
        assertThat(files(".shard")).containsAll(needed).hasSizeGreaterThan(needed.size());
        assertThat(Backups.problems(backups().status()))
                .singleElement()
                .asString()
                .contains("backups of the metadata");
        assertThatThrownBy(backups()::take).hasMessageContaining("The backup failed");
        loseMetadata();
        for (Map.Entry<Path, Path> shelf : aside.entrySet()) {
            Files.delete(shelf.getKey());
            Files.move(shelf.getValue(), shelf.getKey());
        }
        delete(disks.getFirst().resolve("nodes/1"));
        delete(disks.getFirst().resolve("nodes/2"));

        assertThat(recover(NEWEST).unreadable()).isZero();
        start(EAGER);
        assertHolds("data", objects);
        // The same containers are re-encoded again, beside the files of the first time.
        tarn.collect();
        assertHolds("data", objects);
        assertSound();
        assertThat(unknown)
                .isNotEmpty()
                .allSatisfy(file -> assertThat(Path.of(file)).exists());
    }

    @Test
    void spaceComesBackByItselfAndOldBackupsArePruned() throws InterruptedException {
        start(EAGER);
        fill();
        IntStream.range(0, 4).forEach(_ -> backups().take());
        objects.keySet().forEach(key -> tarn.delete("data", key));
        await(() -> files(".shard").isEmpty());
        tarn.collect();
        assertThat(backups().list())
                .hasSize(2)
                .allSatisfy(backup -> assertThat(backup.nodes()).hasSize(3));
    }

    @Test
    void onlyAChangeOrALostCopyCallsForANewBackup() throws Exception {
        every = Duration.ofMillis(1);
        start(ON_DEMAND);
        tarn.names().buckets().create("data");
        long lease = tarn.names().leases().take("idle");
        tarn.collect();
        long first = backups().take().getNewestMillis();
        tarn.names().leases().renew(lease);
        await(() -> backups().status().getCurrentMillis() > first);
        assertThat(backups().status().getNewestMillis()).isEqualTo(first);

        damage(files(".backup").getLast());
        await(() -> backups().status().getNewestMillis() > first);
        long second = backups().status().getNewestMillis();
        tarn.names().buckets().create("other");
        await(() -> backups().status().getNewestMillis() > second);
    }

    @Test
    void anOldFileFindsItsBytesWhereTheyAreNowAndOpensWithThePresentKey() throws IOException {
        start(ON_DEMAND);
        tarn.names().buckets().create("data");
        put("small", 200_000);
        Path file = export();
        List<Path> copies = files(".shard");
        stop();
        start(new StoreConfig.Upkeep(4 << 20, Duration.ZERO, Duration.ZERO, 0.9));
        tarn.put("data", "later", random(1, 100_000));
        tarn.collect();
        backups().rotateMasterKey();
        assertThat(files(".shard")).doesNotContainAnyElementsOf(copies);

        List<Long> blobs = new ArrayList<>();
        for (int round = 0; round < 2; round++) {
            loseMetadata();
            assertThat(recover(from(file)).warnings())
                    .singleElement()
                    .asString()
                    .contains("newer backup");
            start(ON_DEMAND);
            assertHolds("data", objects);
            assertThatThrownBy(() -> tarn.get("data", "later")).hasMessageContaining("does not exist");
            tarn.put("data", "again", random(round, 3 << 20));
            blobs.add(tarn.names().keys().get("data", "again").getBlob());
            assertSound();
        }
        assertThat(blobs).doesNotHaveDuplicates();
    }

    @Test
    void lossIsRefusedUntilItIsAccepted() throws IOException {
        start(EAGER);
        fill();
        tarn.collect();
        Path file = export();
        tarn.delete("data", "large");
        tarn.collect();
        loseMetadata();
        assertThatThrownBy(() -> recover(from(file))).hasMessageContaining("--accept-loss");
        assertThat(recover(new Recovery.Request(file, List.of(), false, true)).unreadable())
                .isPositive();
        assertThat(disks.getFirst().resolve("metadata")).isEmptyDirectory();
        assertThat(recover(new Recovery.Request(file, List.of(), true, false)).unreadable())
                .isPositive();
        start(ON_DEMAND);
        assertThatThrownBy(() -> tarn.get("data", "large")).hasMessageContaining("unreadable");
    }

    @Test
    void survivingMetadataAndAnotherStoresFileAreRefused() throws IOException {
        disks = List.of(dir.resolve("other"));
        start(ON_DEMAND);
        Path foreign = export();
        stop();
        disks = null;
        start(ON_DEMAND);
        fill();
        backups().take();
        stop();
        Path metadata = disks.getFirst().resolve("metadata");
        for (String manager : List.of("namespace", "containers")) {
            Path aside = Files.move(metadata.resolve(manager), dir.resolve(manager));
            assertThatThrownBy(() -> start(ON_DEMAND)).hasMessageContaining(manager + " is missing");
            assertThatThrownBy(() -> recover(NEWEST)).hasMessageContaining("still holds metadata");
            delete(metadata.resolve(manager));
            Files.move(aside, metadata.resolve(manager));
        }
        start(ON_DEMAND);
        assertHolds("data", objects);
        loseMetadata();
        assertThatThrownBy(() -> recover(from(foreign))).hasMessageContaining("different stores");
    }

    @Test
    void damagedCopiesArePassedOver() throws IOException {
        start(ON_DEMAND);
        fill();
        backups().take();
        backups().take();
        loseMetadata();
        Recovery.Request dryRun = new Recovery.Request(null, List.of(), false, true);
        List<Path> copies = files(".backup").reversed();
        damage(copies.get(0));
        damage(copies.get(1));
        assertThat(recover(dryRun).source()).isEqualTo(copies.get(2).toString());
        damage(copies.get(2));
        assertThat(recover(dryRun).warnings()).hasSize(3);
        for (Path older : copies.subList(3, 6)) {
            damage(older);
        }
        assertThatThrownBy(() -> recover(NEWEST)).hasMessageContaining("no sound backup");
    }

    @Test
    void theBackupBeforeARotationOpensWithThePresentKey() throws IOException {
        start(ON_DEMAND);
        fill();
        backups().take();
        stop();
        List<Path> before = files(".backup");
        start(ON_DEMAND);
        backups().rotateMasterKey();
        loseMetadata();
        for (Path copy : files(".backup")) {
            if (!before.contains(copy)) {
                damage(copy);
            }
        }
        assertThat(Path.of(recover(NEWEST).source())).isIn(before);
        start(ON_DEMAND);
        assertHolds("data", objects);
    }

    @Test
    void membersOnOtherDisksCopyWhatWasRecoveredAndALaterDiskKeepsItsNumber() throws IOException {
        disks = IntStream.range(0, 3).mapToObj(i -> dir.resolve("disk" + i)).toList();
        start(ON_DEMAND);
        fill();
        Path file = export();
        stop();
        disks = IntStream.range(0, 4).mapToObj(i -> dir.resolve("disk" + i)).toList();
        start(ON_DEMAND);
        stop();
        files(".backup").forEach(MetadataLossTest::delete);
        disks.subList(0, 3).forEach(disk -> delete(disk.resolve("metadata")));

        recover(from(file));
        disks = IntStream.range(0, 5).mapToObj(i -> dir.resolve("disk" + i)).toList();
        start(ON_DEMAND);
        assertThat(tarn.store.cluster().report().nodes())
                .extracting(node -> node.number())
                .containsExactly(1, 2, 3, 4, 1004);
        stop();
        delete(disks.getFirst().resolve("metadata"));
        start(ON_DEMAND);
        assertHolds("data", objects);
    }
}
