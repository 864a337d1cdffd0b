package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DamageTest extends StoreFixture {
    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"}) // deleted or else junk, while running
    void twoLostNodesAreReadAroundAndRebuilt(boolean deleted, boolean running) throws IOException {
        store.put(5000);
        store.put(3 * UNIT + 70_000);
        store.settle();
        store.put(2 * UNIT + 5000);
        store.verify();

        for (int first = 0; first < 6; first += 2) {
            if (!running) store.close();
            destroy(first, deleted);
            destroy(first + 1, deleted);
            if (!running) store.cutPower();
            store.verify();
            store.put(100);

            store.placement.audit();
            store.maintain();
            store.settle();
            assertThat(store.placement.stats().awaitingRepair()).isZero();
            assertThat(store.folder(first).resolve("rebuilding")).doesNotExist();
        }
        store.cutPower();
        store.verifyFullProtection();
    }

    private void destroy(int node, boolean delete) throws IOException {
        if (delete) {
            TestStore.deleteTree(store.folder(node));
            return;
        }
        try (Stream<Path> files = Files.list(store.folder(node))) {
            for (Path file : files.toList()) Files.write(file, store.random((int) Files.size(file)));
        }
    }

    @Test
    void aRebuildThatNoReadAsksForOutlastsARestart() throws IOException {
        store.put(UNIT);
        store.settle();
        destroy(5, false);
        store.restart();
        store.restart();

        store.placement.audit();
        store.maintain();
        store.verifyFullProtection();
    }

    @Test
    void nothingIsAcknowledgedIntoDeletedFiles() throws IOException {
        store.put(STRIPE);
        TestStore.deleteTree(store.folder(0));
        store.blobs.clear();
        store.put(STRIPE);

        store.restart();
        store.verifyFullProtection();
    }

    @Test
    void scatteredDamageOnEveryShardIsReadAroundAndRepaired() throws IOException {
        store.put(UNIT);
        store.settle();
        List<Path> files = store.shardFiles();
        List<byte[]> intact = contents();
        for (int shard = 0; shard < 6; shard++) {
            flipBit(files.get(shard), shard * 4096 + 17);
            flipBit(files.get(shard), (shard + 1) * 4096 + 4095);
        }
        store.verify();
        store.maintain();

        assertThat(contents()).containsExactlyElementsOf(intact);
    }

    @Test
    void soundPagesInTheWrongPlaceAreNotServed() throws IOException {
        store.put(STRIPE);
        store.settle();
        store.put(STRIPE);
        store.settle();
        List<Path> files = store.shardFiles();
        List<byte[]> intact = contents();
        byte[] rotated = ByteBuffer.allocate(16 * 4096)
                .put(intact.get(6), 4096, 15 * 4096)
                .put(intact.get(6), 0, 4096)
                .array();
        Files.write(files.get(0), intact.get(1));
        Files.write(files.get(1), intact.get(0));
        Files.write(files.get(6), rotated);
        Files.write(files.get(8), intact.get(2));

        store.verify();
        store.maintain();
        assertThat(contents()).containsExactlyElementsOf(intact);
    }

    @Test
    void theScrubberFindsWhatNoReadMeetsAndGoesOnAfterARestart() throws IOException {
        for (int container = 0; container < 70; container++) {
            store.put(STRIPE);
            store.placement.sealAll();
        }
        store.settle();
        Path early = store.shardFiles().get(5);
        Path late = store.shardFiles().getLast();
        byte[] intact = Files.readAllBytes(late);
        flipBit(late, 9000);
        HealingConfig usual = store.healing;
        store.healing = new HealingConfig(usual.heartbeat(), usual.rebuildAfter(), Duration.ofMillis(1));
        store.restart();
        for (int step = 0; step < 66; step++)
            assertThat(store.placement.maintain()).isTrue();

        flipBit(early, 9000);
        store.healing = usual;
        store.restart();
        store.maintain();
        assertThat(late).hasBinaryContent(intact);
        assertThat(store.placement.admin().check(0, true).findings())
                .singleElement()
                .asString()
                .startsWith(early.getFileName().toString());
    }

    @Test
    void aCheckCoversOpenContainers() throws IOException {
        store.put(5000);
        assertThat(store.placement.admin().check(0, true).findings()).isEmpty();
        List<Path> copies = store.shardFiles();
        Files.delete(copies.get(0));
        flipBit(copies.get(1), 5000);

        assertThat(store.placement.admin().check(0, true).findings()).hasSize(2);
        store.settle();
        store.verifyFullProtection();
    }

    @Test
    void aNodeThatStopsAnsweringDuringACheckIsNotCalledDamaged() {
        store.put(STRIPE);
        store.settle();
        store.nodes.getFirst().silent = true;

        assertThat(store.placement.admin().check(0, true).findings())
                .containsExactly("0000000000000001-0-0.shard on node 1 cannot be checked: no answer");
        assertThat(store.placement.isDamaged(1)).isFalse();
    }

    @Test
    void theAuditFindsShortAndMissingFiles() throws IOException {
        store.put(UNIT);
        store.settle();
        List<Path> files = store.shardFiles();
        List<byte[]> intact = contents();
        Files.write(files.get(4), Arrays.copyOf(intact.get(4), 5000));
        Files.delete(files.get(5));

        store.placement.audit();
        assertThat(store.placement.stats().awaitingRepair()).isEqualTo(1);
        store.maintain();
        assertThat(contents()).containsExactlyElementsOf(intact);
    }

    @Test
    void aLostPageStaysLostWithoutHoldingUpOtherWorkUntilACopyComesBack() throws IOException {
        TestStore.Blob lost = store.put(100);
        TestStore.Blob neighbour = store.put(100);
        store.sealAll();
        List<Path> copies = store.shardFiles();
        for (Path copy : copies) flipBit(copy, 50);
        flipBit(copies.getFirst(), 4096);
        store.put(100);
        store.settle();

        TestStore.assertRefused(Reason.DATA_LOST, () -> store.get(lost));
        store.forEachLoss(2, () -> assertThat(store.get(neighbour)).isEqualTo(neighbour.bytes()));
        assertThat(store.placement.stats()).isEqualTo(new Stats(2, 1, 0, 1, store.bytesOnDisk()));

        flipBit(copies.getLast(), 50);
        assertThat(store.placement.admin().check(0, true).findings()).hasSize(2);
        store.maintain();
        assertThat(store.placement.stats()).isEqualTo(new Stats(2, 0, 0, 0, store.bytesOnDisk()));
        store.verifyFullProtection();
    }

    @ParameterizedTest
    @CsvSource({"3, false", "1, true", "3, true"}) // nodes lost, and whether their folders cannot be made again
    void aRepairThatCannotSucceedWaitsUntilTheFilesAreBack(int lost, boolean blocked, @TempDir Path elsewhere)
            throws IOException {
        store.put(UNIT);
        store.settle();
        for (int node = 0; node < lost; node++) {
            Files.move(store.folder(node), elsewhere.resolve("node" + node));
            if (blocked) Files.writeString(store.folder(node), "not a folder");
        }
        for (int round = 0; round < 3; round++) {
            store.placement.audit();
            store.maintain();
        }
        store.placement.audit();
        assertThat(store.placement.maintain()).isFalse();
        assertThat(store.placement.admin().report().backlog().degraded()).isEqualTo(1);

        for (int node = 0; node < lost; node++) {
            TestStore.deleteTree(store.folder(node));
            Files.move(elsewhere.resolve("node" + node), store.folder(node));
        }
        store.placement.audit();
        store.maintain();
        assertThat(store.placement.admin().report().problems()).isEmpty();
        store.verifyFullProtection();
    }

    @Test
    void anInterruptHarmsNeitherThisReadNorTheNext() {
        store.put(STRIPE);
        store.verify();
        Thread.currentThread().interrupt();
        try {
            store.verify();
        } finally {
            Thread.interrupted();
        }
        store.verify();
        assertThat(store.placement.stats().awaitingRepair()).isZero();
    }

    @Test
    void aNodeThatCannotBeAFolderDoesNotStopTheStore() throws IOException {
        store.put(UNIT + 10);
        store.settle();
        store.close();
        TestStore.deleteTree(store.folder(2));
        Files.writeString(store.folder(2), "not a folder");
        store.start();

        store.put(UNIT + 10);
        store.placement.audit();
        store.settle();
        store.forEachLoss(1, store::verify);
        assertThat(store.placement.admin().report().problems())
                .anyMatch(problem -> problem.startsWith("Node 3 at local has been down"));
    }

    @Test
    void anotherStoresFoldersAreRefusedAndLeftAlone() {
        store.put(10);
        UUID own = store.id;
        store.id = new UUID(3, 4);
        assertThatThrownBy(store::restart).hasMessageContaining("belongs to store " + own);

        store.id = own;
        store.start();
        store.verify();
    }

    @Test
    void anotherStoresFolderThatIsSwappedInIsLeftAloneUntilOursIsBack(@TempDir Path elsewhere) throws IOException {
        store.put(STRIPE);
        store.settle();
        Path folder = store.folder(0);
        Path namesake = folder.resolve("0000000000000001-0-0.shard");
        assertThat(namesake).exists();
        Files.move(folder, elsewhere.resolve("ours"));
        Files.createDirectory(folder);
        Files.writeString(folder.resolve("identity"), new NodeIdentity(new UUID(3, 4), 1).text());
        Files.writeString(namesake, "theirs");

        store.placement.audit();
        store.maintain();
        store.put(STRIPE);
        store.verify();
        store.retireAll();
        store.maintain();
        assertThat(store.shardFiles()).containsExactly(namesake);
        assertThat(namesake).hasContent("theirs");

        TestStore.deleteTree(folder);
        Files.move(elsewhere.resolve("ours"), folder);
        store.placement.audit();
        store.maintain();
        assertThat(store.shardFiles()).isEmpty();
        store.put(STRIPE);
        assertThat(store.shardFiles()).hasSize(6);
    }

    private List<byte[]> contents() throws IOException {
        List<byte[]> contents = new ArrayList<>();
        for (Path file : store.shardFiles()) contents.add(Files.readAllBytes(file));
        return contents;
    }

    private static void flipBit(Path file, int position) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[position] ^= 1;
        Files.write(file, bytes);
    }
}
