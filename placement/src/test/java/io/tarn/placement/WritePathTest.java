package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.Tier;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WritePathTest extends StoreFixture {
    @Test
    void unitsAreStripedAndTheTailIsCopied() throws IOException {
        List<Extent> extents = store.put(2 * UNIT + STRIPE + 5).extents();

        assertThat(extents).extracting(Extent::length).containsExactly(2L * UNIT + STRIPE, 5L);
        assertThat(store.bytesOnDisk()).isEqualTo(9 * 6 * 16 * 4096 + 3 * 4096);
    }

    @Test
    void whatArrivesDuringASyncSharesTheNextAndIsStriped() throws Exception {
        store.put(1);
        Semaphore syncing = new Semaphore(0);
        CompletableFuture<Void> resume = new CompletableFuture<>();
        store.nodes.forEach(node -> node.beforeSync = () -> {
            syncing.release();
            resume.join();
        });
        List<Thread> uploads = new ArrayList<>(List.of(Thread.ofVirtual().start(() -> store.put(1))));
        syncing.acquire(3);
        for (int i = 0; i < 3; i++) {
            uploads.add(Thread.ofVirtual().start(() -> store.put(100_000)));
            while (uploads.getLast().getState() != Thread.State.WAITING) Thread.sleep(1);
        }
        resume.complete(null);
        for (Thread upload : uploads) upload.join();

        assertThat(store.blobs.stream().flatMap(blob -> blob.extents().stream()))
                .containsExactlyInAnyOrder(
                        new Extent(1, 0, 1),
                        new Extent(1, 4092, 1),
                        new Extent(2, 0, 100_000),
                        new Extent(2, 100_000, 100_000),
                        new Extent(2, 200_000, STRIPE - 200_000),
                        new Extent(1, 2 * 4092, 300_000 - STRIPE));
        store.verifyFullProtection();
    }

    @Test
    void stalledUploadsHoldUpNoOne() {
        List<Upload> stalled = new ArrayList<>();
        for (int i = 0; i < 2 * WritePath.UNITS_IN_FLIGHT; i++) {
            stalled.add(store.placement.upload(Urgency.CLIENT));
            stalled.getLast().append(store.randomUnit());
        }
        store.put(2 * UNIT + 1);
        store.verify();
        stalled.forEach(Upload::close);
    }

    @Test
    void aContainerIsSealedOnlyOnceItsUploadsAreClosed() {
        try (Upload upload = store.placement.upload(Urgency.CLIENT)) {
            upload.append(store.randomUnit());
            upload.finish(ByteBuffer.allocate(10));
            store.placement.sealAll();
            assertThat(store.seals).isEmpty();
        }
        store.placement.sealIdle();
        assertThat(store.seals.values()).containsExactlyInAnyOrder((long) UNIT, 4092L);
    }

    @ParameterizedTest
    @CsvSource({"true, 100", "false, 100", "true, 300000", "false, 300000"}) // the write fails or else the sync, size
    void aFailedBatchMovesToAnotherContainer(boolean write, int size) throws IOException {
        long before = store.put(size).extents().getFirst().container();
        store.nodes.get(1).failWrites = write;
        store.nodes.get(1).failSyncs = !write;

        assertThat(store.put(size).extents()).extracting(Extent::container).doesNotContain(before);

        store.cutPower();
        store.verifyFullProtection();
    }

    @Test
    void anUploadCarriesOnAfterAFailedWriteAndIsWidenedLater() throws IOException {
        // The second append returns only after the first unit is written.
        TestStore.Blob blob = store.put(5 * UNIT, Urgency.CLIENT, unit -> store.nodes.get(3).failWrites = unit >= 1);
        assertThat(blob.extents()).extracting(Extent::container).containsExactly(1L, 2L);
        store.verifyFullProtection();
        store.settle();
        assertThat(store.placement.stats().awaitingReencoding()).isEqualTo(1);

        store.nodes.get(3).failWrites = false;
        store.placement.audit();
        store.maintain();
        assertThat(store.bytesOnDisk()).isEqualTo(5 * 4 * 6 * 16 * 4096);
        store.cutPower();
        store.verifyFullProtection();
    }

    @Test
    void anUploadWhoseSyncFailsIsWrittenAgainAndItsContainerEndsBeforeIt() {
        store.put(2 * UNIT);
        store.nodes.getFirst().failSyncs = true;
        assertThat(store.put(2 * UNIT).extents()).containsExactly(new Extent(2, 0, 2 * UNIT));

        store.nodes.getFirst().failSyncs = false;
        store.settle();
        assertThat(store.seals).containsEntry(1L, 2L * UNIT);
        store.verifyFullProtection();
    }

    @Test
    void writesNeedOneNodeMoreThanTheParity() {
        store.nodes.subList(0, 3).forEach(node -> node.failWrites = true);
        store.put(UNIT + 1);
        store.verifyFullProtection();

        store.nodes.get(3).failWrites = true;
        TestStore.assertRefused(Reason.UNAVAILABLE, () -> store.put(10));
        TestStore.assertRefused(Reason.UNAVAILABLE, () -> store.put(2 * UNIT));
    }

    @Test
    void aPowerCutLosesNothingFinishedAndTheTornTailIsCut() throws IOException {
        store.put(10);
        store.put(2 * UNIT + 10);
        try (Upload uncommitted = store.placement.upload(Urgency.CLIENT)) {
            uncommitted.finish(ByteBuffer.allocate(STRIPE + 9000));
        }
        try (Upload unfinished = store.placement.upload(Urgency.CLIENT)) {
            unfinished.append(store.randomUnit());
        }
        store.cutPower();

        assertThat(store.bytesOnDisk()).isEqualTo(8 * 6 * 16 * 4096 + 2 * 3 * 4096);
        store.maintain();
        assertThat(store.placement.stats().awaitingReencoding()).isZero();
        store.verifyFullProtection();
    }

    @Test
    void theReserveIsKeptForBackgroundWork() {
        setFreeBytes(200 << 20);
        TestStore.assertRefused(Reason.STORAGE_FULL, () -> store.put(10));
        store.put(10, Urgency.BACKGROUND, _ -> {});
        TestStore.assertRefused(Reason.STORAGE_FULL, () -> store.put(10));

        setFreeBytes(10 << 20);
        TestStore.assertRefused(Reason.STORAGE_FULL, () -> store.put(10, Urgency.BACKGROUND, _ -> {}));
        store.verify();

        setFreeBytes(1 << 30);
        store.put(10);
    }

    private void setFreeBytes(long bytes) {
        store.nodes.forEach(node -> node.freeBytes = bytes);
    }

    @Test
    void writesGoAroundAFullDisk() throws IOException {
        store.nodes.getFirst().freeBytes = 200 << 20;
        store.put(2 * UNIT + 10);
        assertThat(store.shardFiles()).isNotEmpty().noneMatch(file -> file.startsWith(store.folder(0)));
        store.verifyFullProtection();
    }

    @ParameterizedTest
    @CsvSource({"2, 256", "1, 256", "4, 256", "2, 1024"})
    void aDiskThatRefusesClientsHasRoomToRewriteAFullContainer(int parity, long containerMiB) {
        long reserve = SpaceReserve.bytesOn(1L << 40, parity, containerMiB << 20);
        long asCopies = ((containerMiB + 5) << 20) * (parity + 1);
        assertThat(reserve * 3 / 4).isBetween(asCopies, 2 * asCopies);
    }

    @Test
    void backgroundWorkIsHurriedOnlyWhileSpaceIsShort() {
        List<Boolean> hurried = new ArrayList<>();
        SpaceReserve space = new SpaceReserve(store.placement.nodes(), store.config, hurried::add);
        setFreeBytes(200 << 20);
        TestStore.assertRefused(Reason.STORAGE_FULL, () -> space.measure(Urgency.CLIENT, 10));
        setFreeBytes(300 << 20);
        space.measure(Urgency.CLIENT, 10);
        setFreeBytes(1 << 30);
        space.measure(Urgency.CLIENT, 10);
        assertThat(hurried).containsExactly(true, true, false);
    }

    @ParameterizedTest
    @CsvSource({"1, 2, 3", "2, 1, 3", "8, 2, 6"}) // data, parity, and the nodes that can take part
    void anUploadsOwnSchemeIsKeptApartFromTheRest(int data, int parity, int shards) throws IOException {
        Scheme own = new Scheme(data, parity);
        long usual = store.put(10).extents().getFirst().container();
        List<Extent> extents = store.put(2 * UNIT + 10, store.placement.upload(Urgency.CLIENT, own), _ -> {})
                .extents();
        store.settle();

        assertThat(unitOutOf(usual)).isEqualTo(UNIT);
        assertThat(extents)
                .hasSize(2)
                .allMatch(extent -> unitOutOf(extent.container()) == new Goal(own, own, Tier.FAST, false).unitBytes());
        assertThat(store.shardFiles()).hasSize(6 + 2 * shards);
        store.forEachLoss(parity, store::verify);
    }

    private int unitOutOf(long container) {
        try (Upload upload = store.placement.uploadOutOf(container)) {
            return upload.unitBytes();
        }
    }

    @Test
    void containersOfALostLeaseTakeNoAppendsAndAreNotSealedFromHere() {
        store.put(10);
        store.placement.abandonOpenContainers();

        assertThat(store.put(10).extents()).containsExactly(new Extent(2, 0, 10));
        store.placement.sealAll();
        assertThat(store.seals).containsOnlyKeys(2L);
        store.verify();
    }

    @Test
    void aContainerRetiredBeforeItWasPlacedIsNeitherUsedNorLeaked() throws IOException {
        store.onOpen = container -> {
            if (container == 1) store.placement.retired(container);
        };
        assertThat(store.put(10).extents()).containsExactly(new Extent(2, 0, 10));

        store.maintain();
        assertThat(store.shardFiles()).hasSize(3);
        assertThat(store.placement.stats().containers()).isEqualTo(1);
    }

    @Test
    void anUploadThatOutlivesTheStoreIsRefused() {
        try (Upload upload = store.placement.upload(Urgency.CLIENT)) {
            ByteBuffer unit = store.randomUnit();
            upload.append(unit);
            store.close();
            TestStore.assertRefused(Reason.UNAVAILABLE, () -> upload.finish(unit.clear()));
        }
    }

    @Test
    void misuseIsRefused() {
        try (Upload upload = store.placement.upload(Urgency.CLIENT)) {
            assertThatThrownBy(() -> upload.append(ByteBuffer.allocate(UNIT - 1)))
                    .isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> upload.finish(ByteBuffer.allocate(UNIT + 1)))
                    .isInstanceOf(IllegalArgumentException.class);
            assertThat(upload.finish(ByteBuffer.allocate(0))).isEmpty();
            assertThatThrownBy(() -> upload.append(store.randomUnit())).isInstanceOf(IllegalStateException.class);
        }
    }
}
