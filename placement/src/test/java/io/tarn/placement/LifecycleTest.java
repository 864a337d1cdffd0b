package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Re-encoding and deletion. */
class LifecycleTest extends StoreFixture {
    private void putSeveralSlicesOfCopies() {
        for (int i = 0; i < 20; i++) store.put(250_000);
        store.sealAll();
    }

    @Test
    void reencodingHalvesTheCostOfCopies() throws IOException {
        putSeveralSlicesOfCopies();
        assertThat(store.bytesOnDisk()).isEqualTo(20 * 62 * 3 * 4096);
        store.maintain();
        assertThat(store.bytesOnDisk()).isEqualTo(20 * 16 * 6 * 4096);
    }

    @Test
    void aTinyContainerIsNotPaddedToAFullStripe() throws IOException {
        store.put(5 * 4092);
        store.settle();
        assertThat(store.bytesOnDisk()).isEqualTo(2 * 6 * 4096);
    }

    @ParameterizedTest
    @ValueSource(strings = {"write", "sync", "read back", "deletion"})
    void aPowerCutDuringReencodingLosesAndLeaksNothing(String stopsAt) throws IOException {
        putSeveralSlicesOfCopies();
        FaultyNode last = store.nodes.getLast();
        last.failWrites = stopsAt.equals("write");
        last.failSyncs = stopsAt.equals("sync");
        last.hidden = stopsAt.equals("read back");
        // A real cut leaves no chance to clean up.
        store.nodes.forEach(node -> node.failDeletes = true);
        store.maintain();
        assertThat(store.shardFiles()).hasSize(3 + 6);
        store.cutPower();
        store.verify();

        store.maintain();
        assertThat(store.shardFiles()).hasSize(6);
        store.verifyFullProtection();
    }

    @Test
    void reencodingThatRunsOutOfSpaceCleansUpAndIsTriedAgain() throws IOException {
        putSeveralSlicesOfCopies();
        store.nodes.getFirst().beforeRead = () -> {
            store.nodes.getFirst().failWrites = true;
            store.nodes.getFirst().freeBytes = 0;
        };
        store.maintain();
        assertThat(store.shardFiles()).hasSize(3);

        store.nodes.getFirst().beforeRead = () -> {};
        store.nodes.getFirst().failWrites = false;
        store.nodes.getFirst().freeBytes = 1 << 30;
        store.placement.audit();
        store.maintain();
        assertThat(store.shardFiles()).hasSize(6);
        store.verifyFullProtection();
    }

    @Test
    void aReaderWhoseLayoutVanishesGoesOnInTheNewOne() throws IOException {
        store.put(250_000);
        store.sealAll();
        AtomicInteger reads = new AtomicInteger();
        store.nodes.forEach(node -> node.beforeRead = () -> {
            if (reads.incrementAndGet() == 2) store.maintain();
        });
        store.verify();
        assertThat(store.shardFiles()).hasSize(6);
    }

    @Test
    void aHoldOutlastsRetirement() throws IOException {
        TestStore.Blob blob = store.put(100);
        Hold first = store.placement.hold(List.of(1L));
        Hold second = store.placement.hold(List.of(1L, 1L));
        assertThat(store.placement.hold(List.of(1L, 99L))).isNull();
        store.retireAll();
        first.close();
        first.close();
        store.maintain();
        assertThat(store.get(blob)).isEqualTo(blob.bytes());

        second.close();
        store.maintain();
        assertThat(store.shardFiles()).isEmpty();
        assertThat(store.placement.hold(List.of(1L))).isNull();
        TestStore.assertRefused(Reason.DATA_LOST, () -> store.get(blob));
    }

    @Test
    void filesOutliveTheirUseByTheGracePeriodEvenAcrossRestarts() throws IOException {
        store.grace = Duration.ofHours(1);
        store.restart();
        store.put(100);
        store.settle();
        store.retireAll();
        store.restart();
        store.maintain();
        assertThat(store.shardFiles()).hasSize(3 + 6);

        store.grace = Duration.ZERO;
        store.restart();
        store.maintain();
        assertThat(store.shardFiles()).isEmpty();
    }

    @Test
    void aFailedDeletionIsRememberedUntilItSucceeds() throws IOException {
        store.put(STRIPE);
        store.retireAll();
        store.nodes.getFirst().failDeletes = true;
        store.maintain();
        assertThat(store.shardFiles()).hasSize(1);

        store.restart();
        store.maintain();
        assertThat(store.shardFiles()).isEmpty();
        assertThat(store.placement.stats().containers()).isZero();
    }

    @Test
    void aFailedDeletionDoesNotHoldBackTheOtherLayouts() throws IOException {
        store.put(100);
        store.nodes.getFirst().failDeletes = true;
        store.settle();
        store.retireAll();
        store.maintain();
        assertThat(store.shardFiles()).hasSize(2).allMatch(file -> file.startsWith(store.folder(0)));
    }

    @Test
    void retirementDuringReencodingLeavesNoFile() throws IOException {
        putSeveralSlicesOfCopies();
        store.nodes.getLast().beforeSync = () -> store.placement.retired(1);
        store.maintain();
        assertThat(store.shardFiles()).isEmpty();
    }

    @Test
    void repeatedAndUnknownDeliveriesChangeNothing() {
        store.put(10_000);
        store.sealAll();
        store.placement.sealed(1, 0);
        store.placement.sealed(7, 100);
        store.placement.retired(8);
        store.maintain();

        assertThat(store.placement.stats().containers()).isEqualTo(1);
        store.verifyFullProtection();
    }
}
