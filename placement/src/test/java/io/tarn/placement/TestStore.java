package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A placement on real files, with just enough of a namespace manager to drive it and to remember what was stored. */
final class TestStore implements ContainerLease, AutoCloseable {
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Blob(byte[] bytes, List<Extent> extents) {}

    final List<FaultyNode> nodes = new ArrayList<>();
    final Queue<Blob> blobs = new ConcurrentLinkedQueue<>();
    final Map<Long, Long> seals = new ConcurrentHashMap<>();
    UUID id = new UUID(1, 2);
    Duration grace = Duration.ZERO;
    LongConsumer onOpen = _ -> {};
    Placement placement;

    private final Path dir;
    private final Scheme scheme;
    private final long containerBytes;
    private final AtomicLong lastContainer = new AtomicLong();
    private final AtomicLong seeds = new AtomicLong();

    TestStore(Path dir, Scheme scheme, long containerBytes) {
        this.dir = dir;
        this.scheme = scheme;
        this.containerBytes = containerBytes;
        start();
    }

    TestStore(Path dir) {
        this(dir, new Scheme(4, 2), 64 << 20);
    }

    void start() {
        List<Path> folders =
                IntStream.range(0, scheme.shards()).mapToObj(this::folder).toList();
        var config = new PlacementConfig(
                dir.resolve("manager"), folders, scheme, KernelKind.VECTOR, containerBytes, Duration.ZERO, grace);
        nodes.clear();
        placement = Placement.open(config, () -> id, this, new Pacer(), (folder, identity) -> {
            nodes.add(new FaultyNode(new LocalNode(folder, identity)));
            return nodes.getLast();
        });
    }

    void restart() {
        close();
        start();
    }

    /** Loses all that is not synced. The namespace manager then seals each open container after its last commit. */
    void cutPower() throws IOException {
        close();
        for (FaultyNode node : nodes) node.forgetUnsynced();
        start();
        for (long container = 1; container <= lastContainer.get(); container++)
            seals.putIfAbsent(container, committedEnd(container));
        seals.forEach(placement::sealed);
    }

    private long committedEnd(long container) {
        return blobs.stream()
                .flatMap(blob -> blob.extents.stream())
                .filter(extent -> extent.container() == container)
                .mapToLong(extent -> extent.offset() + extent.length())
                .max()
                .orElse(0);
    }

    @Override
    public long open() {
        long container = lastContainer.incrementAndGet();
        onOpen.accept(container);
        return container;
    }

    @Override
    public void seal(long container, long length) {
        assertThat(length).isGreaterThanOrEqualTo(committedEnd(container));
        seals.put(container, length);
    }

    void sealAll() {
        placement.sealAll();
        seals.forEach(placement::sealed);
    }

    void maintain() {
        for (int steps = 0; placement.maintain(); steps++) assertThat(steps).isLessThan(10_000);
    }

    void settle() {
        sealAll();
        maintain();
    }

    void retireAll() {
        sealAll();
        seals.keySet().forEach(placement::retired);
        blobs.clear();
    }

    byte[] random(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(seeds.incrementAndGet()).nextBytes(bytes);
        return bytes;
    }

    ByteBuffer randomUnit() {
        return ByteBuffer.wrap(random(placement.uploadUnitBytes()));
    }

    Blob put(int size) {
        return put(size, Urgency.CLIENT, _ -> {});
    }

    /** Uploads through one buffer that is overwritten at once, as a real caller's is. */
    Blob put(int size, Urgency urgency, LongConsumer afterUnit) {
        byte[] bytes = random(size);
        int unit = placement.uploadUnitBytes();
        ByteBuffer buffer = ByteBuffer.allocate(Math.min(size, unit));
        try (Upload upload = placement.upload(urgency)) {
            int at = 0;
            for (; size - at > unit; at += unit) {
                upload.append(buffer.clear().put(bytes, at, unit).flip());
                Arrays.fill(buffer.array(), (byte) 0);
                afterUnit.accept(at / unit);
            }
            Blob blob = new Blob(
                    bytes,
                    upload.finish(buffer.clear().put(bytes, at, size - at).flip()));
            blobs.add(blob);
            return blob;
        }
    }

    byte[] get(Blob blob) {
        ByteBuffer into = ByteBuffer.allocate(blob.bytes.length);
        for (Extent extent : blob.extents) {
            placement.read(extent.container(), extent.offset(), into.limit(into.position() + (int) extent.length()));
        }
        return into.array();
    }

    void verify() {
        for (Blob blob : blobs)
            assertThat(Arrays.mismatch(get(blob), blob.bytes))
                    .as("first wrong byte in %s", blob.extents)
                    .isEqualTo(-1);
    }

    /** Reads everything with each set of this many nodes out of reach. */
    void forEachLoss(int lost, Runnable check) {
        for (int mask = 0; mask < 1 << nodes.size(); mask++) {
            if (Integer.bitCount(mask) != lost) continue;
            for (int node = 0; node < nodes.size(); node++) nodes.get(node).hidden = (mask >> node & 1) != 0;
            check.run();
        }
        nodes.forEach(node -> node.hidden = false);
    }

    void verifyFullProtection() {
        forEachLoss(scheme.parity(), this::verify);
    }

    static void assertRefused(Reason reason, Runnable call) {
        assertThatThrownBy(call::run)
                .isInstanceOfSatisfying(
                        StoreException.class, e -> assertThat(e.reason()).isEqualTo(reason));
    }

    Path folder(int node) {
        return dir.resolve("nodes").resolve(Integer.toString(node + 1));
    }

    /** In order of container, layout and shard. */
    List<Path> shardFiles() throws IOException {
        try (Stream<Path> files = Files.walk(dir.resolve("nodes"))) {
            return files.filter(file -> file.toString().endsWith(".shard"))
                    .sorted(Comparator.comparing(Path::getFileName))
                    .toList();
        }
    }

    long bytesOnDisk() throws IOException {
        return shardFiles().stream().mapToLong(file -> file.toFile().length()).sum();
    }

    static void deleteTree(Path root) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.toList().reversed()) Files.delete(file);
        }
    }

    @Override
    public void close() {
        if (placement != null) placement.close();
        placement = null;
    }
}
