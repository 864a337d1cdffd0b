package io.tarn.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cache.CacheGroup.Source;
import io.tarn.cache.proto.BlobRequest;
import io.tarn.cache.proto.Peer;
import io.tarn.cluster.net.Network;
import io.tarn.cluster.net.TestNetwork;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class CacheGroupTest {
    private static final List<BlobRef> DATASET = LongStream.rangeClosed(1, 30)
            .mapToObj(id -> new BlobRef(id, 300_000))
            .toList();
    private static final int CHUNKS = 2 * DATASET.size();

    @TempDir
    Path root;

    private final Backend backend = new Backend();
    private final TestNetwork hub = new TestNetwork();
    private final PeerDirectory directory = new PeerDirectory();
    private final List<CacheGroup> nodes = new ArrayList<>();
    private final List<Network> networks = new ArrayList<>();

    @BeforeEach
    void startThree() {
        for (int i = 0; i < 3; i++) join("gpu");
    }

    private CacheGroup join(String group) {
        String name = "node-" + nodes.size();
        CacheTier tier =
                CacheTier.open(CacheFixture.config(root.resolve(name), 32 << 20, 0), CacheFixture.STORE, _ -> true);
        networks.add(hub.join(name));
        nodes.add(new CacheGroup(tier, networks.getLast(), group, id -> backend.of(new BlobRef(id, 0))));
        nodes.reversed().forEach(node -> node.announce(directory::announce));
        return nodes.getLast();
    }

    @AfterEach
    void stop() {
        nodes.forEach(CacheGroup::close);
    }

    private List<Source> readAll(CacheGroup node) {
        List<Source> sources = new ArrayList<>();
        for (BlobRef blob : DATASET) {
            ByteBuffer into = ByteBuffer.allocate((int) blob.size() - 5);
            sources.add(node.read(blob, 5, into, backend.of(blob)));
            assertThat(into.flip().mismatch(Backend.bytes(blob, 5, into.limit())))
                    .isEqualTo(-1);
            nodes.forEach(each -> each.tier().flush());
        }
        return sources;
    }

    @Test
    void aDatasetLeavesTheOriginOnceAndIsStoredOnce() {
        assertThat(readAll(nodes.get(0))).containsOnly(Source.MISS);
        assertThat(readAll(nodes.get(1))).containsOnly(Source.HIT, Source.PEER);
        assertThat(readAll(nodes.get(2))).containsOnly(Source.HIT, Source.PEER);
        assertThat(backend.reads).hasValue(CHUNKS);
        assertThat(nodes.stream()
                        .mapToLong(node -> node.tier().stats().chunks())
                        .sum())
                .isEqualTo(CHUNKS);
    }

    @Test
    void anotherGroupSharesNothing() {
        assertThat(readAll(join("elsewhere"))).containsOnly(Source.MISS);
    }

    @Test
    void readsGoOnWithoutADeadPeer() {
        readAll(nodes.get(0));
        networks.get(1).close();
        assertThat(readAll(nodes.get(0))).contains(Source.HIT, Source.PEER, Source.MISS);
    }

    @Test
    @Timeout(60)
    void aStoppingNodeRefusesNewCallsWhileItWaitsForOldOnes() throws InterruptedException {
        CompletableFuture<Boolean> entered = new CompletableFuture<>();
        CompletableFuture<Boolean> released = new CompletableFuture<>();
        PeerService service = new PeerService(nodes.getFirst().tier(), id -> {
            if (entered.complete(true)) released.join();
            return backend.of(new BlobRef(id, 0));
        });
        BlobRequest request =
                BlobRequest.newBuilder().setBlob(1).setSize(1).setMeasure(true).build();
        Thread.startVirtualThread(() -> service.answer(request));
        entered.join();

        Thread closer = Thread.ofPlatform().start(service::close);
        while (closer.getState() != Thread.State.WAITING) Thread.sleep(5);
        try {
            assertThatThrownBy(() -> service.answer(request)).hasMessageContaining("stopping");
        } finally {
            released.complete(true);
        }
        closer.join();
    }

    @Test
    void warmingPinningAndEvictingReachTheWholeGroup() {
        CacheGroup asked = nodes.get(0);
        try (Warming warming = asked.tier().warm(true, asked.tier().now())) {
            DATASET.forEach(blob ->
                    assertThat(asked.warm(warming, blob, backend.of(blob))).isEqualTo(Warming.Result.CACHED));
        }
        assertThat(readAll(nodes.get(1))).containsOnly(Source.HIT, Source.PEER);
        assertThat(backend.reads).hasValue(CHUNKS);
        assertThat(DATASET.stream().map(nodes.get(2)::residency)).containsOnly(new CacheGroup.Residency(300_000, true));
        DATASET.forEach(asked::unpin);
        assertThat(DATASET.stream().map(asked::residency)).containsOnly(new CacheGroup.Residency(300_000, false));
        DATASET.forEach(asked::evict);
        assertThat(DATASET.stream().map(asked::residency)).containsOnly(new CacheGroup.Residency(0, false));
    }

    @Test
    void sharesFollowSizesAndOnlyALeaversShareMoves() {
        Rendezvous owners = new Rendezvous(peer("a", 100));
        owners.learn(List.of(peer("b", 100), peer("c", 200)));
        List<String> before = ownersOf(owners);
        assertThat(before.stream().filter("c"::equals).count()).isBetween(9_700L, 10_300L);
        assertThat(before.stream().filter("a"::equals).count()).isBetween(4_700L, 5_300L);
        owners.avoid("b");
        List<String> after = ownersOf(owners);
        for (int i = 0; i < before.size(); i++) {
            assertThat(after.get(i).equals(before.get(i)))
                    .isNotEqualTo(before.get(i).equals("b"));
        }
    }

    private static List<String> ownersOf(Rendezvous owners) {
        return LongStream.range(0, 20_000)
                .mapToObj(blob -> Objects.requireNonNullElse(owners.ownerOf(blob), "a"))
                .toList();
    }

    private static Peer peer(String address, long size) {
        return Peer.newBuilder().setAddress(address).setSizeBytes(size).build();
    }
}
