package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.Pacer;
import io.tarn.placement.PlacementConfig.Disk;
import io.tarn.placement.stored.NodeRecord;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One process with four disks, and so rs-2-2, of which some hang or go away. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LocalDisksTest {
    private static final int SIZE = 2_000_000;

    private final CompletableFuture<Void> stuck = new CompletableFuture<>();
    private final CompletableFuture<Void> resume = new CompletableFuture<>();
    private TestStore store;

    @BeforeEach
    void open(@TempDir Path dir) {
        store = new TestStore(dir, null, 64 << 20, 0, new TestStore.Names());
        store.disks = IntStream.range(0, 4)
                .mapToObj(disk -> new Disk(dir.resolve("disk" + disk), List.of(dir.resolve("disk" + disk + "/1"))))
                .toList();
        store.start();
    }

    @AfterEach
    void close() {
        resume.complete(null);
        store.close();
    }

    private void hang() {
        stuck.complete(null);
        resume.join();
    }

    private static CompletableFuture<Void> inBackground(Runnable task) {
        return CompletableFuture.runAsync(task, run -> new Thread(run).start());
    }

    /** Runs a task that gets stuck in a disk, lets the disk's time run out, and waits for the task's end. */
    private void outwait(Runnable task) {
        CompletableFuture<Void> result = inBackground(task);
        stuck.join();
        DiskThreads disk = store.placement.nodes().disk(1);
        long now = System.nanoTime();
        disk.look(now);
        // Again and again, as heartbeats would: the caller may not have begun to wait yet.
        TestCluster.await(() -> {
            disk.look(now + DiskThreads.PATIENCE.toNanos());
            return result.isDone();
        });
        result.join();
    }

    private List<String> problems() {
        store.placement.audit();
        return store.placement.admin().report().problems();
    }

    private Path folder(int node) {
        return store.disks.get(node - 1).folders().getFirst();
    }

    @Test
    void writesSealingAndReadsGoAroundADiskThatHangsInASync() {
        store.nodes.getFirst().beforeSync = this::hang;
        outwait(() -> store.put(2 * store.unitBytes()));
        store.put(100);
        store.settle();
        store.verify();
        assertThat(problems()).anyMatch(problem -> problem.matches("Node 1 .* its disk does not answer"));

        resume.complete(null);
        TestCluster.await(() -> problems().stream().noneMatch(problem -> problem.startsWith("Node 1")));
        store.settle();
        store.forEachLoss(2, store::verify);
    }

    @Test
    void aDiskThatHangsInARepairHoldsUpNoOtherWork() throws IOException {
        store.put(2 * store.unitBytes());
        store.settle();
        TestStore.deleteTree(folder(1));
        store.placement.audit();
        store.nodes.getFirst().beforeRead = this::hang;

        outwait(store::maintain);
        store.verify();

        resume.complete(null);
        TestCluster.await(() -> {
            store.maintain();
            return problems().isEmpty();
        });
        store.forEachLoss(2, store::verify);
    }

    @Test
    void aDiskThatIsNotMountedIsDownRatherThanRebuilt() throws IOException {
        store.put(SIZE);
        store.settle();
        NodeRecord node = store.placement.nodes().topology().node(1).record();
        assertThat(folder(1).toRealPath()).startsWith(Path.of(node.getMount()));
        store.close();
        try (ContainerManager manager = ContainerManager.open(store.manager.get(), store.healing, new Pacer())) {
            manager.awaitReady();
            manager.register(node.toBuilder().setMount(node.getDisk()).build());
        }
        TestStore.deleteTree(folder(1));

        store.start();
        store.maintain();
        assertThat(problems()).anyMatch(problem -> problem.contains("no disk is mounted at " + node.getDisk()));
        assertThat(folder(1)).doesNotExist();
        store.verify();
    }

    @Test
    void aDiskIsRebuiltOnlyAfterAPassOverItsShardsWithNoWipeInIt() throws IOException {
        FaultyNode node = store.nodes.getFirst();
        TestStore.deleteTree(folder(1));
        node.inspect();

        assertThat(node.rebuilt()).isFalse();
        assertThat(node.inspect()).isEqualTo(Folder.Health.REBUILDING);
        assertThat(node.rebuilt()).isTrue();
        assertThat(node.inspect()).isEqualTo(Folder.Health.SOUND);
    }

    @Test
    void compactionKeepsTheParityOfWhatItMoves() {
        long container = store.put(SIZE).extents().getFirst().container();
        store.placement.admin().drain("4");
        store.placement.audit();
        store.blobs.clear();

        store.put(SIZE, store.placement.uploadOutOf(container), _ -> {});
        store.forEachLoss(2, store::verify);
    }
}
