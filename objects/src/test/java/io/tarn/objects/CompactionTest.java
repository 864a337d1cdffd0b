package io.tarn.objects;

import static io.tarn.objects.TestStore.random;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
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
}
