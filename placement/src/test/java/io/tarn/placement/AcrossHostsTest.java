package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.placement.Nodes.Reach;
import io.tarn.placement.TestStore.Blob;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nine hosts with a node each, and a gateway with none. The manager is on the first, which no test takes away. */
@Isolated // A host that other tests starve counts as slow, and gets no shards.
@Execution(ExecutionMode.SAME_THREAD)
class AcrossHostsTest {
    private static final int HOSTS = 9;
    private static final int STRIPE = Layout.fullStripeBytes(new Scheme(6, 3));
    private static final int UNIT = 2 * STRIPE;

    private static TestCluster cluster;
    private static TestStore gateway;

    @BeforeAll
    static void start(@TempDir Path dir) {
        cluster = new TestCluster(dir, HOSTS, null, 1, _ -> {});
        gateway = cluster.add(0);
        awaitHealth();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @AfterEach
    void mend() {
        cluster.network.heal();
        for (int host = 0; host < HOSTS; host++) {
            if (cluster.get(host).placement == null) cluster.start(host);
            disk(host).beforeRead = () -> {};
            disk(host).hidden = false;
        }
        gateway.blobs.clear();
        gateway.placement.abandonOpenContainers();
        awaitHealth();
    }

    private static void awaitHealth() {
        Nodes nodes = gateway.placement.nodes();
        TestCluster.await(() -> IntStream.rangeClosed(1, HOSTS)
                .allMatch(node -> nodes.reach(node) == Reach.PROMPT && nodes.isUsable(node)));
        // Each host finds out for itself that another is back.
        for (TestStore host : cluster.running()) {
            TestCluster.await(() -> IntStream.rangeClosed(1, HOSTS)
                    .allMatch(node -> host.placement.nodes().reach(node) != Reach.DOWN));
        }
    }

    private static FaultyNode disk(int host) {
        return cluster.get(host).nodes.getFirst();
    }

    /** Null if the host has no shard of the container. */
    private static Path fileOn(int host, long container) {
        return IntStream.range(0, HOSTS)
                .mapToObj(index -> cluster.get(host).folder(0).resolve(new ShardId(container, 0, index).fileName()))
                .filter(Files::exists)
                .findAny()
                .orElse(null);
    }

    private static List<Integer> hostsOf(Extent extent) {
        return IntStream.range(0, HOSTS)
                .filter(host -> fileOn(host, extent.container()) != null)
                .boxed()
                .toList();
    }

    /** A host, other than the manager's, with a data shard of the blob's first extent. */
    private static int dataHost(Blob blob) {
        return IntStream.range(1, HOSTS)
                .filter(host -> fileOn(host, blob.extents().getFirst().container())
                        .toString()
                        .matches(".*-[0-5].shard"))
                .findFirst()
                .orElseThrow();
    }

    private static void assertProtected(int... gone) {
        List<Integer> left = IntStream.range(0, HOSTS)
                .filter(host -> IntStream.of(gone).noneMatch(lost -> lost == host))
                .boxed()
                .toList();
        for (int first = 0; first + 3 <= left.size(); first++) {
            left.subList(first, first + 3).forEach(host -> disk(host).hidden = true);
            gateway.verify();
            left.forEach(host -> disk(host).hidden = false);
        }
    }

    @Test
    void everythingReadsWithAnyThreeNodesGone() {
        assertThat(hostsOf(gateway.put(STRIPE + 5000).extents().getFirst())).hasSize(9);
        assertThat(hostsOf(gateway.put(5000).extents().getFirst())).hasSize(4);
        for (int gone = 0; gone < 1 << HOSTS; gone++) {
            if (Integer.bitCount(gone) != 3) continue;
            for (int host = 0; host < HOSTS; host++) disk(host).hidden = (gone >> host & 1) != 0;
            gateway.verify();
            cluster.get(gone % HOSTS).verify();
        }
    }

    @Test
    void writesGoOnWithFewerDataShardsAndThenAreRefusedWithTheCause() {
        Blob before = gateway.put(3 * UNIT + 100);
        List.of(1, 2, 3).forEach(cluster::stop);
        gateway.verify();

        gateway.blobs.clear();
        assertThat(hostsOf(gateway.put(3 * UNIT + 100).extents().getFirst())).containsExactly(0, 4, 5, 6, 7, 8);
        assertProtected(1, 2, 3);

        List.of(4, 5, 6).forEach(cluster::stop);
        assertThatThrownBy(() -> gateway.put(100)).hasMessage("Writes need 4 working storage hosts, but there are 3");
        assertThatThrownBy(() -> gateway.get(before))
                .isInstanceOfSatisfying(
                        StoreException.class, e -> assertThat(e.reason()).isEqualTo(Reason.UNAVAILABLE))
                .hasMessageContaining("Connection refused");
    }

    @ParameterizedTest
    @ValueSource(strings = {"die", "hang", "restart"})
    void anUploadOutlivesNodesThatAreLostBeforeItsSync(String fault) {
        Blob blob = gateway.put(5 * UNIT + 100, Urgency.CLIENT, unit -> {
            if (unit != 2) return;
            for (int host : new int[] {3, 7}) {
                switch (fault) {
                    case "die" -> cluster.stop(host);
                    case "hang" -> cluster.network.isolate(TestCluster.address(host));
                    default -> cluster.get(host).restart();
                }
            }
        });

        assertThat(blob.extents()).extracting(Extent::length).containsExactly(5L * UNIT, 100L);
        if (fault.equals("restart")) assertProtected();
        else assertProtected(3, 7);
    }

    @Test
    void aBatchGoesAroundAHostThatHangs() {
        Extent first = gateway.put(100).extents().getFirst();
        int hung = hostsOf(first).getLast();
        cluster.network.isolate(TestCluster.address(hung));

        assertThat(hostsOf(gateway.put(100).extents().getFirst())).hasSize(4).doesNotContain(hung);
        gateway.verify();
    }

    @Test
    void aBatchIsOneCallToEachNodeAndAKnownLayoutNeedsNoManager() {
        gateway.calls.clear();
        Blob first = gateway.put(100);
        gateway.put(100);
        assertThat(gateway.calls)
                .filteredOn(call -> call.equals(StorageService.WRITE.name()))
                .hasSize(2 * 4);
        assertThat(gateway.calls).doesNotContain(StorageService.LENGTH.name(), StorageService.TRUNCATE.name());
        gateway.verify();

        cluster.network.cut(TestCluster.address(HOSTS), TestCluster.address(0));
        try (Hold hold =
                gateway.placement.hold(List.of(first.extents().getFirst().container()))) {
            assertThat(hold).isNotNull();
            gateway.verify();
        }
    }

    @Test
    void aCopyInTheReadersOwnProcessIsPreferred() {
        Blob blob = gateway.put(100);
        for (int host : hostsOf(blob.extents().getFirst())) {
            TestStore reader = cluster.get(host);
            TestCluster.await(() -> reader.placement.nodes().reach(host + 1) == Reach.LOCAL);
            reader.calls.clear();
            reader.verify();
            assertThat(reader.calls).doesNotContain(StorageService.READ.name());
        }
    }

    @Test
    void aLargeReadAsksEachShardOnce() {
        gateway.put(3 * STRIPE);
        gateway.calls.clear();
        gateway.verify();
        assertThat(gateway.calls).filteredOn(StorageService.READ.name()::equals).hasSizeBetween(6, 9);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReadDoesNotWaitForADiskThatHangs(boolean copies) {
        Blob blob = gateway.put(copies ? 100 : STRIPE);
        AtomicInteger asked = new AtomicInteger();
        CompletableFuture<Void> resume = new CompletableFuture<>();
        for (int host = 0; host < HOSTS; host++) {
            disk(host).beforeRead = () -> {
                if (asked.incrementAndGet() == 1) resume.join();
            };
        }
        CompletableFuture<byte[]> read = CompletableFuture.supplyAsync(() -> gateway.get(blob));
        try {
            // Well before the call would time out.
            assertThat(read).succeedsWithin(Duration.ofSeconds(8)).isEqualTo(blob.bytes());
        } finally {
            resume.complete(null);
        }
    }

    @Test
    void aSlowHostIsRememberedByReadersAndWritersUntilItIsPromptAgain() {
        int slow = dataHost(gateway.put(STRIPE));
        cluster.network.delay(TestCluster.address(slow), Duration.ofSeconds(1));
        TestCluster.await(() -> {
            gateway.verify();
            return gateway.placement.nodes().isTooSlowForWrites(slow + 1);
        });

        assertThat(gateway.placement.nodes().reach(slow + 1)).isEqualTo(Reach.SLOW);
        gateway.blobs.clear();
        assertThat(hostsOf(gateway.put(STRIPE).extents().getFirst())).doesNotContain(slow);
    }

    @Test
    void aBadPageFromAnotherHostIsCaughtByTheReaderAndRepaired() throws IOException {
        Blob blob = gateway.put(STRIPE);
        long container = blob.extents().getFirst().container();
        gateway.placement.sealAll();
        cluster.get(0).placement.sealed(container, STRIPE);
        Path file = fileOn(dataHost(blob), container);
        byte[] intact = Files.readAllBytes(file);
        byte[] damaged = intact.clone();
        damaged[5000] ^= 1;
        Files.write(file, damaged);

        TestCluster.await(() -> {
            gateway.verify();
            gateway.placement.maintain();
            return gateway.placement.isDamaged(container);
        });
        cluster.maintainUntil(() -> !gateway.placement.isDamaged(container));
        assertThat(file).hasBinaryContent(intact);
    }

    @Test
    void anyRangeReadsTheSameFromEveryHost() {
        Blob blob = gateway.put(6 * UNIT);
        long container = blob.extents().getFirst().container();
        Random random = new Random(1);
        for (int i = 0; i < 60; i++) {
            for (int host = 0; host < HOSTS; host++) disk(host).hidden = (host + i) % HOSTS < i % 4;
            int from = random.nextInt(6 * UNIT);
            int length = random.nextInt(Math.min(6 * UNIT - from, 1 << random.nextInt(10, 23)) + 1);
            ByteBuffer into = ByteBuffer.allocate(length);
            cluster.get(i % (HOSTS + 1)).placement.read(container, from, into);
            assertThat(into.flip().mismatch(ByteBuffer.wrap(blob.bytes(), from, length)))
                    .isEqualTo(-1);
        }
    }
}
