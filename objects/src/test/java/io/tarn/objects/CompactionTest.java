package io.tarn.objects;

import static io.tarn.objects.TestStore.random;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.StoredObject;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class CompactionTest {
    /** Nothing is sealed or compacted behind the test's back. */
    private static final StoreConfig.Upkeep ON_DEMAND =
            new StoreConfig.Upkeep(4 << 20, Duration.ofHours(1), Duration.ZERO, 0.2);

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
            tarn.stage(random(0, 100_000)).close();
            tarn.collect();
            for (int i = 0; i < count; i++) {
                assertThat(tarn.get("labels", "k" + i)).isEqualTo(random(i, 2));
            }
        }
    }

    @Test
    void startsWithTheContainerThatNeedsTheLeastRoom() throws IOException {
        try (Namespace names = Namespace.open(dir)) {
            names.buckets().create("bucket");
            long lease = names.leases().take("writer");
            long fuller = sealedWith(names, lease, 200_000);
            long emptier = sealedWith(names, lease, 1000);

            assertThat(Compactor.candidates(names, ON_DEMAND)).containsExactly(emptier, fuller);
        }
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
