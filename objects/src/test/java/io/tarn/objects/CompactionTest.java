package io.tarn.objects;

import static io.tarn.objects.TestStore.random;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Group;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.StoredObject;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class CompactionTest {
    /** Nothing is sealed or compacted behind the test's back. */
    private static final StoreConfig.Upkeep ON_DEMAND =
            new StoreConfig.Upkeep(4 << 20, Duration.ofHours(1), Duration.ZERO, 0.2);

    private static final int UNIT_BYTES = 256 * 4092;

    @TempDir
    Path dir;

    @Test
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD) // the failure is to go on for ever
    void comesToRestWhenObjectsAreSmallerThanTheirPadding() {
        int count = 2100;
        try (TestStore tarn = new TestStore(StoreConfig.in(dir), ON_DEMAND)) {
            tarn.names().buckets().create("labels");
            try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
                IntStream.range(0, count)
                        .forEach(i -> threads.execute(() -> tarn.put("labels", "k" + i, random(i, 2))));
            }
            // Dead bytes, so that compaction starts however tightly the objects were batched.
            tarn.stage("labels", random(0, 100_000)).close();
            tarn.collect();
            for (int i = 0; i < count; i++) {
                assertThat(tarn.get("labels", "k" + i)).isEqualTo(random(i, 2));
            }
        }
    }

    @Test
    @Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void waitsAtAnUnreadableObjectUntilItIsDeleted() throws IOException {
        ByteString sound = random(1, 2 * UNIT_BYTES);
        StoreConfig.Upkeep upkeep = new StoreConfig.Upkeep(64 << 20, Duration.ofHours(1), Duration.ZERO, 0.2);
        try (TestStore tarn = new TestStore(StoreConfig.in(dir), upkeep)) {
            tarn.names().buckets().create("bucket");
            tarn.put("bucket", "sound", sound);
            tarn.put("bucket", "lost", random(2, 2 * UNIT_BYTES));
            tarn.stage("bucket", random(3, 16 * UNIT_BYTES)).close();
            List<Path> shards = shardFiles();
            assertThat(shards).hasSize(6);
            for (Path shard : shards) {
                try (FileChannel file = FileChannel.open(shard, StandardOpenOption.WRITE)) {
                    file.write(ByteBuffer.allocate(4096), 3 << 18);
                }
            }
            tarn.collect();
            long opened = openAndSeal(tarn.names());
            tarn.collect();
            assertThat(openAndSeal(tarn.names())).as("no copy was begun").isEqualTo(opened + 1);

            tarn.delete("bucket", "lost");
            tarn.collect();
            assertThat(shardFiles()).doesNotContainAnyElementsOf(shards);
            assertThat(tarn.get("bucket", "sound").equals(sound)).isTrue();
        }
    }

    /** Container ids are consecutive, so this counts the containers ever opened. */
    private static long openAndSeal(Namespace names) {
        long container = names.containers().open(names.leases().take("counter"));
        names.containers().seal(container, 0);
        return container;
    }

    private List<Path> shardFiles() throws IOException {
        try (Stream<Path> files = Files.walk(dir.resolve("nodes"))) {
            return files.filter(file -> file.toString().endsWith(".shard")).toList();
        }
    }

    @Test
    void startsWithTheContainerThatNeedsTheLeastRoom() throws IOException {
        try (Namespace names = Namespace.open(Group.alone("namespace", dir))) {
            names.buckets().create("bucket");
            long lease = names.leases().take("writer");
            long fuller = sealedWith(names, lease, 200_000);
            long emptier = sealedWith(names, lease, 1000);

            assertThat(Compactor.candidates(names, ON_DEMAND)).containsExactly(emptier, fuller);
        }
    }

    @Test
    void leavesACrowdOfTinyExtentsUntilHalfIsDead() throws IOException {
        try (Namespace names = Namespace.open(Group.alone("namespace", dir))) {
            names.buckets().create("bucket");
            long lease = names.leases().take("writer");
            startingWith(names, lease, 256, 150 << 20);
            long halfDead = startingWith(names, lease, 256, 210 << 20);
            long roomy = startingWith(names, lease, 4096, 150 << 20);
            StoreConfig.Upkeep atOnce = new StoreConfig.Upkeep(256 << 20, Duration.ZERO, Duration.ZERO, 0.2);

            assertThat(Compactor.candidates(names, atOnce)).containsExactlyInAnyOrder(halfDead, roomy);
        }
    }

    /** A sealed container with 100 MiB live, whose first extents have the given size. */
    private static long startingWith(Namespace names, long lease, long extentBytes, long length) {
        long container = names.containers().open(lease);
        List<Extent> extents = Stream.iterate(0L, at -> at <= 100 * extentBytes, at -> at + extentBytes)
                .map(at -> Extent.newBuilder()
                        .setContainer(container)
                        .setOffset(at)
                        .setLength(at < 100 * extentBytes ? extentBytes : (100 << 20) - at)
                        .build())
                .toList();
        StoredObject object = StoredObject.newBuilder().setSize(100 << 20).build();
        names.keys().put("bucket", "k" + container, object, extents, TestStore.ALWAYS);
        names.containers().seal(container, length);
        return container;
    }

    private static long sealedWith(Namespace names, long lease, long liveBytes) {
        long container = names.containers().open(lease);
        Extent extent =
                Extent.newBuilder().setContainer(container).setLength(liveBytes).build();
        StoredObject object = StoredObject.newBuilder().setSize(liveBytes).build();
        names.keys().put("bucket", "k" + container, object, List.of(extent), TestStore.ALWAYS);
        names.containers().seal(container, 1 << 20);
        return container;
    }
}
