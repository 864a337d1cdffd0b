package io.tarn.objects;

import static io.tarn.objects.TestStore.NO_CHECKSUM;
import static io.tarn.objects.TestStore.random;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.tarn.metadata.proto.UploadName;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BurstTest {
    private static final String BUCKET = "checkpoints";
    private static final int MIB = 1 << 20;
    private static final int WRITERS = 24;

    /**
     * The budget has buffers for three of them, and no part ends until all have begun. So it passes only if the buffers
     * go round.
     */
    @Test
    void eightTimesMoreWritersThanBuffersAllMoveAndReadsGoOn(@TempDir Path dir) {
        StoreConfig usual = StoreConfig.in(dir);
        StoreConfig small = new StoreConfig(
                usual.site(),
                usual.masterKeys(),
                usual.scheme(),
                usual.kernel(),
                4 * MIB,
                usual.upkeep(),
                usual.rebuildAfter(),
                usual.backupEvery(),
                null);
        try (TestStore tarn = new TestStore(small, StoreConfig.Upkeep.DEFAULT)) {
            tarn.names().buckets().create(BUCKET);
            ByteString sample = random(1, 300_000);
            tarn.put(BUCKET, "sample", sample);
            AtomicInteger begun = new AtomicInteger();
            List<CompletableFuture<Void>> writers = IntStream.range(0, WRITERS)
                    .mapToObj(rank ->
                            CompletableFuture.runAsync(() -> write(tarn, rank, begun), Thread::startVirtualThread))
                    .toList();
            while (begun.get() < WRITERS && writers.stream().noneMatch(CompletableFuture::isDone)) {
                assertThat(tarn.get(BUCKET, "sample").equals(sample)).isTrue();
            }
            writers.forEach(CompletableFuture::join);
            tarn.recount().check();
        }
    }

    private static void write(TestStore tarn, int rank, AtomicInteger begun) {
        UploadName upload = tarn.startUpload(BUCKET, "rank-" + rank, List.of());
        AtomicInteger sent = new AtomicInteger();
        ByteSource source = into -> {
            if (sent.get() == 0) {
                begun.incrementAndGet();
            } else if (sent.get() > 2 * MIB && begun.get() >= WRITERS) {
                return -1;
            }
            int count = into.remaining();
            byte[] bytes = new byte[count];
            Arrays.fill(bytes, (byte) rank);
            into.put(bytes);
            sent.addAndGet(count);
            return count;
        };
        try (StagedBlob blob = tarn.store.staging().stageUpTo(new Staging.Target(BUCKET, null, 1), source, 200 * MIB)) {
            blob.publishPart(upload, 1, NO_CHECKSUM);
        }
        assertThat(begun.get())
                .as("writers that had begun when the first ended")
                .isGreaterThanOrEqualTo(WRITERS);
        tarn.complete(upload, 1);
        byte[] expected = new byte[sent.get()];
        Arrays.fill(expected, (byte) rank);
        assertThat(tarn.get(BUCKET, upload.getKey()).equals(ByteString.copyFrom(expected)))
                .isTrue();
    }
}
