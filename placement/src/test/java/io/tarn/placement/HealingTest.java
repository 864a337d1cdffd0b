package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.Member;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.placement.ClusterReport.NodeState;
import io.tarn.placement.ClusterReport.NodeSummary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;

/** Several processes that each look after their containers, as in a running cluster. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Isolated // A cluster that other tests starve misses its heartbeats.
@Execution(ExecutionMode.SAME_THREAD)
class HealingTest {
    private static final Duration HEARTBEAT = Duration.ofMillis(200);
    private static final Duration SOON = Duration.ofSeconds(2);
    private static final Duration NEVER = Duration.ofDays(1);
    private static final Scheme RS_2_1 = new Scheme(2, 1);

    @TempDir
    Path dir;

    private TestCluster cluster;
    private final List<Thread> drivers = new ArrayList<>();
    private final Queue<RuntimeException> bugs = new ConcurrentLinkedQueue<>();
    private volatile boolean over;

    private void start(int processes, int members, Scheme scheme, Duration rebuildAfter) {
        cluster = new TestCluster(dir, processes, scheme, members, store -> {
            store.healing = new HealingConfig(HEARTBEAT, rebuildAfter, NEVER);
            store.containerBytes = 1 << 20;
            drivers.add(Thread.ofPlatform().start(() -> drive(store)));
        });
        TestCluster.await(
                () -> report().nodes().stream().filter(NodeSummary::up).count() == processes);
    }

    private void drive(TestStore store) {
        for (int round = 1; !over; round++) {
            Placement placement = store.placement;
            try {
                if (placement != null && round % 20 == 0) placement.audit();
                if (placement != null && placement.maintain()) continue;
            } catch (StoreException _) {
                // As when there is no leader: the next round tries again.
            } catch (RuntimeException e) {
                bugs.add(e);
            }
            LockSupport.parkNanos(50_000_000);
        }
    }

    @AfterEach
    void close() throws InterruptedException {
        over = true;
        for (Thread driver : drivers) driver.join();
        if (cluster != null) cluster.close();
        assertThat(bugs).isEmpty();
    }

    private TestStore any() {
        return cluster.running().getFirst();
    }

    private ClusterAdmin admin() {
        return any().placement.admin();
    }

    private ClusterReport report() {
        return admin().report();
    }

    private NodeSummary node(int process) {
        return report().nodes().stream()
                .filter(node -> node.address().equals(TestCluster.address(process)))
                .findFirst()
                .orElseThrow();
    }

    private void fill(int containers) {
        for (int i = 0; i < containers; i++) any().put(1_200_000);
        any().sealAll();
        awaitHealed();
    }

    private void awaitHealed() {
        TestCluster.await(() -> {
            ClusterReport report = report();
            var backlog = report.backlog();
            return report.complete()
                    && backlog.degraded() + backlog.awaitingReencoding() + backlog.awaitingMove() + backlog.running()
                            == 0;
        });
    }

    private void verify() {
        any().verify();
        TestCluster.await(() -> admin().check(0, true).findings().isEmpty());
    }

    private List<Path> files(int process) {
        try (Stream<Path> files = Files.list(cluster.get(process).folder(0))) {
            return files.filter(file -> file.toString().endsWith(".shard"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void awaitNoGarbage() {
        TestCluster.await(() -> report().backlog().filesToDelete() == 0);
    }

    @Test
    void aDeadHostIsRebuiltElsewhereEvenIfItLedAndItsSurplusGoesWhenItReturns() throws IOException {
        start(4, 3, RS_2_1, SOON);
        fill(6);
        String leader = admin().members().stream()
                .filter(Member::leader)
                .findFirst()
                .orElseThrow()
                .address();
        int dead = IntStream.range(0, 3)
                .filter(process -> TestCluster.address(process).equals(leader))
                .findFirst()
                .orElseThrow();
        cluster.stop(dead);
        List<Path> surplus = files(dead);
        Path stranger =
                Files.writeString(cluster.get(dead).folder(0).resolve("00000000000000ff-0-0.shard"), "in no record");

        TestCluster.await(() -> node(dead).shards() == 0);
        awaitHealed();
        TestCluster.await(() -> node(dead).state() == NodeState.DEAD);
        assertThat(report().survives().hosts()).isEqualTo(1);
        verify();

        cluster.start(dead);
        awaitNoGarbage();
        assertThat(files(dead)).contains(stranger).noneMatch(surplus::contains);
        verify();
    }

    @Test
    void aContainerLeftOpenByADeadWriterIsRebuiltOnceItIsSealed() throws IOException {
        start(4, 1, RS_2_1, SOON);
        TestStore writer = cluster.add(0);
        writer.put(600_000);
        writer.close();
        int dead = IntStream.range(1, 4)
                .filter(process -> !files(process).isEmpty())
                .findFirst()
                .orElseThrow();
        cluster.stop(dead);
        TestCluster.await(() -> report().backlog().awaitingRepair() > 0);

        any().endLeases();
        TestCluster.await(() -> node(dead).shards() == 0);
        verify();
    }

    @Test
    void aWipedDiskIsRebuiltAtOnceAndInPlace() throws IOException {
        start(3, 1, null, NEVER);
        fill(3);
        awaitNoGarbage();
        cluster.stop(2);
        List<Path> before = files(2);
        TestStore.deleteTree(cluster.get(2).folder(0));
        cluster.start(2);

        TestCluster.await(() -> files(2).equals(before));
        awaitHealed();
        cluster.stop(1);
        any().verify();
    }

    @Test
    void aHostThatIsAwayHoldsUpNeitherSealingNorDeletionAndOtherProcessesHoldsCount() {
        start(3, 1, RS_2_1, NEVER);
        TestStore gateway = cluster.add(0);
        TestStore.Blob held = gateway.put(5000);
        any().put(1_000_000);
        Hold hold = gateway.placement.hold(List.of(held.extents().getFirst().container()));
        cluster.network.isolate(TestCluster.address(2));
        gateway.sealAll();
        any().retireAll();

        TestCluster.await(() -> report().containers() == 1);
        assertThat(gateway.get(held)).isEqualTo(held.bytes());
        hold.close();
        TestCluster.await(() -> files(0).isEmpty() && files(1).isEmpty() && report().containers() == 0);
        assertThat(files(2)).isNotEmpty();

        cluster.network.heal();
        TestCluster.await(() -> files(2).isEmpty());
    }

    @Test
    void aNewHostGetsItsShareAndCanBeDrainedAndForgotten() {
        start(3, 1, RS_2_1, NEVER);
        fill(12);
        cluster.add(1);
        TestCluster.await(() -> node(3).storedBytes() > node(0).storedBytes() * 0.7);
        verify();

        assertThat(admin().drain(TestCluster.address(3))).containsExactly(4);
        TestCluster.await(() -> node(3).state() == NodeState.DRAINED && files(3).isEmpty());
        admin().forget("4");
        cluster.stop(3);
        assertThat(report().nodes()).hasSize(3);
        verify();
        assertThatThrownBy(() -> cluster.start(3)).hasMessageContaining("node 4, which is not part of the cluster");
        TestStore.assertRefused(Reason.INVALID_ARGUMENT, () -> admin().resume("4"));
    }

    /** SeaweedFS #7621 and #9938: a move deleted its source after an empty copy, and a rebuild took a short read. */
    @Test
    void aMoveNeitherTrustsItsCopyNorItsSource() throws IOException {
        start(3, 1, RS_2_1, NEVER);
        fill(1);
        awaitNoGarbage();
        List<Path> source = files(2);
        TestStore target = cluster.add(1);
        AtomicInteger emptied = new AtomicInteger();
        target.nodes.getFirst().beforeSync = () -> files(3).forEach(file -> {
            cut(file, 0);
            emptied.incrementAndGet();
        });
        admin().drain("3");
        TestCluster.await(() -> emptied.get() > 2 * source.size());
        assertThat(node(2).shards()).isEqualTo(source.size());
        assertThat(files(2)).isEqualTo(source);

        source.forEach(file -> cut(file, 5000));
        target.nodes.getFirst().beforeSync = () -> {};
        TestCluster.await(() -> node(2).state() == NodeState.DRAINED);
        verify();
    }

    private static void cut(Path file, long length) {
        try (var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
            channel.truncate(length);
        } catch (NoSuchFileException _) {
            // It was garbage.
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void whatIsWrittenDuringMaintenanceIsWidenedAfterIt() {
        start(4, 1, null, SOON);
        fill(1);
        awaitNoGarbage();
        List<Path> before = files(3);
        admin().maintenance(TestCluster.address(3));
        cluster.stop(3);
        TestCluster.await(() -> node(3).downFor().compareTo(SOON) > 0);
        any().put(1_200_000);
        any().sealAll();
        assertThat(report().problems()).contains("New data is written as rs-1-2: too few hosts work for rs-2-2");
        assertThat(report().backlog().awaitingReencoding()).isPositive();

        cluster.start(3);
        admin().resume(TestCluster.address(3));
        awaitHealed();
        assertThat(files(3)).containsAll(before).hasSizeGreaterThan(before.size());
        assertThat(report().survives().hosts()).isEqualTo(2);
        verify();
    }

    @Test
    void aCheckNamesWhatIsWrongAndHasItRepaired() throws IOException {
        start(3, 1, RS_2_1, NEVER);
        fill(1);
        awaitNoGarbage();
        Path file = files(2).getFirst();
        Files.write(file, new byte[(int) Files.size(file)]);
        assertThat(admin().check(0, false).findings()).isEmpty();
        assertThat(admin().check(0, true).findings())
                .containsExactly(file.getFileName() + " on node 3 has a page that is damaged or cannot be read");
        verify();

        Extent extent = any().blobs.element().extents().getFirst();
        assertThat(admin().holds(extent.container(), extent.offset() + extent.length()))
                .isTrue();
        assertThat(admin().holds(extent.container(), 1L << 30)).isFalse();
        assertThat(admin().holds(99, 1)).isFalse();
    }
}
