package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.Group;
import io.tarn.cluster.net.TestNetwork;
import io.tarn.ec.Scheme;
import io.tarn.placement.PlacementConfig.Disk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** How folders become nodes, and what heartbeats carry. */
class MembershipTest {
    @TempDir
    Path dir;

    private static Disk disk(Path dir) {
        return new Disk(dir, List.of(dir.resolve("nodes/1")));
    }

    private static List<Integer> numbers(TestStore store) {
        return store.placement.nodes().local();
    }

    @Test
    void aWipedDiskTakesItsPlacesNumberAndAMovedOneKeepsItsOwn() throws IOException {
        try (TestCluster cluster = new TestCluster(dir, 3, new Scheme(2, 1), 1, _ -> {})) {
            cluster.get(0).put(500_000);
            cluster.stop(1);
            TestStore.deleteTree(cluster.get(1).folder(0));
            cluster.start(1);
            assertThat(numbers(cluster.get(1))).containsExactly(2);

            cluster.stop(2);
            Path moved = Files.move(dir.resolve("process2"), dir.resolve("moved"));
            TestStore elsewhere = cluster.add(0);
            elsewhere.disks = List.of(disk(moved));
            elsewhere.restart();
            assertThat(numbers(elsewhere)).containsExactly(3);
            cluster.start(2);
            assertThat(numbers(cluster.get(2))).containsExactly(4);
            cluster.get(2).verify();
        }
    }

    @Test
    void anotherClustersDiskAndACopiedOneAreRefusedByName() throws IOException {
        try (TestCluster cluster = new TestCluster(dir, 2, null, 1, _ -> {})) {
            TestStore store = cluster.get(1);
            Path copy = Files.createDirectories(dir.resolve("copy/nodes/1"));
            Files.copy(store.folder(0).resolve("identity"), copy.resolve("identity"));
            store.disks = List.of(store.disks.getFirst(), disk(dir.resolve("copy")));
            assertThatThrownBy(store::restart).hasMessage(store.folder(0) + " and " + copy + " both hold node 2");

            store.close();
            UUID other = new UUID(3, 4);
            Files.writeString(copy.resolve("identity"), new NodeIdentity(other, 9).text());
            assertThatThrownBy(store::start).hasMessageStartingWith(copy + " belongs to store " + other);
            cluster.get(0).placement.audit();
            assertThat(cluster.get(0).placement.nodes().topology().nodes()).hasSize(2);
        }
    }

    @Test
    void aDeadDiskAmongSeveralDoesNotStopTheStart() throws IOException {
        try (TestStore store = new TestStore(dir, null, 64 << 20, 0, new TestStore.Names())) {
            store.disks = IntStream.range(0, 6)
                    .mapToObj(i -> disk(dir.resolve("disk" + i)))
                    .toList();
            store.start();
            store.put(2_000_000);
            store.close();
            TestStore.deleteTree(dir.resolve("disk1"));
            TestStore.deleteTree(dir.resolve("disk4"));
            Files.writeString(dir.resolve("disk4"), "not a folder");

            store.start();
            assertThat(numbers(store)).containsExactly(1, 2, 3, 4, 5, 6);
            assertThat(store.placement.nodes().topology().nodes())
                    .filteredOn(node -> !node.isUp())
                    .extracting(Topology.Entry::number)
                    .containsExactly(5);
            store.put(2_000_000);
            store.verify();
        }
    }

    @Test
    void theNodesOfAServerCarryOnInACluster() {
        TestNetwork network = new TestNetwork();
        TestStore.Names names = new TestStore.Names();
        List<String> peers = List.of("first:1");
        try (TestStore first = new TestStore(dir.resolve("first"), null, 64 << 20, 6, names);
                TestStore second = new TestStore(dir.resolve("second"), null, 64 << 20, 1, names)) {
            first.start();
            first.put(2_000_000);
            first.manager = () ->
                    new Group("containers", List.of(dir.resolve("first/manager")), network.join("first:1"), peers);
            first.restart();
            second.manager = () -> new Group("containers", List.of(), network.join("second:1"), peers);
            second.start();

            assertThat(numbers(first)).containsExactly(1, 2, 3, 4, 5, 6);
            assertThat(numbers(second)).containsExactly(7);
            second.put(2_000_000);
            second.verify();
            first.verify();
        }
    }

    @Test
    void aHoldInOneProcessKeepsAnotherFromDeleting() throws IOException {
        try (TestCluster cluster = new TestCluster(dir, 1, new Scheme(1, 0), 1, TestCluster::quicken)) {
            TestStore host = cluster.get(0);
            TestStore reader = cluster.add(0);
            TestStore.Blob held = host.put(100);
            host.sealAll();
            host.put(100);
            try (Hold hold = reader.placement.hold(List.of(1L))) {
                assertThat(hold).isNotNull();
                host.retireAll();
                cluster.maintainUntil(() -> host.placement.stats().containers() < 2);
                host.maintain();
                assertThat(host.placement.stats().containers()).isEqualTo(1);
                assertThat(reader.get(held)).isEqualTo(held.bytes());
            }
            cluster.maintainUntil(() -> host.placement.stats().containers() == 0);
        }
    }

    @Test
    void aReaderFollowsALayoutThatAnotherProcessReplaced() {
        try (TestCluster cluster = new TestCluster(dir, 3, new Scheme(2, 1), 1, _ -> {})) {
            TestStore gateway = cluster.add(0);
            gateway.put(100_000);
            gateway.verify();
            gateway.sealAll();
            cluster.maintainUntil(() -> cluster.running().stream()
                    .flatMap(store -> store.disks.stream())
                    .allMatch(disk -> {
                        List<String> files =
                                List.of(disk.folders().getFirst().toFile().list((_, name) -> name.endsWith(".shard")));
                        return files.size() == 1 && !files.getFirst().contains("-0-");
                    }));
            gateway.verify();
        }
    }
}
