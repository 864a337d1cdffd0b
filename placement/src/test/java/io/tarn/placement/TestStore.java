package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.Group;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Network;
import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import io.tarn.placement.PlacementConfig.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A placement on real files, with just enough of a namespace manager to drive it and to remember what was stored. */
final class TestStore implements ContainerLease, AutoCloseable {
    @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
    record Blob(byte[] bytes, List<Extent> extents) {}

    final List<FaultyNode> nodes = new CopyOnWriteArrayList<>();

    /** The names of the calls that it has sent, if it is part of a cluster. */
    final Queue<String> calls = new ConcurrentLinkedQueue<>();

    final Queue<Blob> blobs;
    final Map<Long, Long> seals;
    UUID id = new UUID(1, 2);
    Duration grace = Duration.ZERO;

    /** No heartbeat comes by itself, so that nothing looks at a folder while a test is changing it. */
    HealingConfig healing = new HealingConfig(Duration.ofHours(1), Duration.ofDays(1), Duration.ofDays(14));

    long containerBytes;
    List<Disk> disks;
    Supplier<Group> manager;
    LongConsumer onOpen = _ -> {};
    Runnable beforeRegistering = () -> {};
    PlacementConfig config;
    volatile Placement placement;

    private final Path dir;
    private final Scheme scheme;
    private final AtomicLong lastContainer;
    private final AtomicLong seeds;
    private Network network;

    /** What the processes of one store share in place of a namespace manager. */
    static final class Names {
        private final Queue<Blob> blobs = new ConcurrentLinkedQueue<>();
        private final Map<Long, Long> seals = new ConcurrentHashMap<>();
        private final AtomicLong lastContainer = new AtomicLong();
        private final AtomicLong seeds = new AtomicLong();
    }

    /** Not yet started. The scheme may be null. */
    TestStore(Path dir, Scheme scheme, long containerBytes, int folders, Names names) {
        this.dir = dir;
        this.scheme = scheme;
        this.containerBytes = containerBytes;
        blobs = names.blobs;
        seals = names.seals;
        lastContainer = names.lastContainer;
        seeds = names.seeds;
        manager = () -> Group.alone("containers", dir.resolve("manager"));
        disks = folders == 0
                ? List.of()
                : List.of(new Disk(
                        dir, IntStream.range(0, folders).mapToObj(this::folder).toList()));
    }

    TestStore(Path dir, Scheme scheme, long containerBytes) {
        this(dir, scheme, containerBytes, scheme.shards(), new Names());
        start();
    }

    TestStore(Path dir) {
        this(dir, new Scheme(4, 2), 64 << 20);
    }

    void start() {
        Group group = manager.get();
        network = group.network();
        config = new PlacementConfig(
                group, disks, "", "", scheme, KernelKind.VECTOR, containerBytes, Duration.ZERO, grace, healing);
        nodes.clear();
        Supplier<UUID> storeId = () -> {
            beforeRegistering.run();
            return id;
        };
        placement = Placement.open(config, storeId, this, new Pacer(), (folder, identity) -> {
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
        endLeases();
    }

    /** Seals every open container, whichever process was writing to it. */
    void endLeases() {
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

    int unitBytes() {
        try (Upload upload = placement.upload(Urgency.CLIENT)) {
            return upload.unitBytes();
        }
    }

    ByteBuffer randomUnit() {
        return ByteBuffer.wrap(random(unitBytes()));
    }

    Blob put(int size) {
        return put(size, Urgency.CLIENT, _ -> {});
    }

    Blob put(int size, Urgency urgency, LongConsumer afterUnit) {
        return put(size, placement.upload(urgency), afterUnit);
    }

    /** Uploads through one buffer that is overwritten at once, as a real caller's is. */
    Blob put(int size, Upload upload, LongConsumer afterUnit) {
        byte[] bytes = random(size);
        int unit = upload.unitBytes();
        ByteBuffer buffer = ByteBuffer.allocate(Math.min(size, unit));
        try (upload) {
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
        if (network != null) network.close();
    }
}
