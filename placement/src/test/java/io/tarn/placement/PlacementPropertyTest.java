package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlacementPropertyTest {
    @ParameterizedTest
    @CsvSource({"4, 2, 1", "4, 2, 2", "3, 1, 3", "1, 2, 4", "2, 0, 5", "5, 3, 6", "16, 1, 7"}) // data, parity, seed
    void concurrentUploadsSurviveTheirWholeLife(int data, int parity, long seed, @TempDir Path dir) throws Exception {
        Random random = new Random(seed);
        Scheme scheme = new Scheme(data, parity);
        try (TestStore store = new TestStore(dir, scheme, 2 << 20)) {
            uploadConcurrently(store, random, Layout.fullStripeBytes(scheme));
            store.verifyFullProtection();

            store.settle();
            assertThat(store.placement.stats()).isEqualTo(new Stats(store.seals.size(), 0, 0, 0, store.bytesOnDisk()));
            store.cutPower();
            for (int lost = 0; lost <= parity; lost++) store.forEachLoss(lost, store::verify);
            store.blobs.forEach(blob -> readRandomRange(store, blob, random));

            AtomicInteger refused = new AtomicInteger();
            store.forEachLoss(
                    parity + 1,
                    () -> store.blobs.forEach(blob -> {
                        try {
                            assertThat(Arrays.mismatch(store.get(blob), blob.bytes()))
                                    .isEqualTo(-1);
                        } catch (StoreException e) {
                            assertThat(e.reason()).isEqualTo(Reason.DATA_LOST);
                            refused.incrementAndGet();
                        }
                    }));
            assertThat(refused).hasPositiveValue();

            store.retireAll();
            store.maintain();
            assertThat(store.shardFiles()).isEmpty();
            assertThat(store.placement.stats()).isEqualTo(new Stats(0, 0, 0, 0, 0));
        }
    }

    /** Sizes lie near every boundary, and sealing and re-encoding run all the while. */
    private static void uploadConcurrently(TestStore store, Random random, int stripe) throws Exception {
        int unit = store.unitBytes();
        int[] edges = {0, 1, Page.PAYLOAD_BYTES, 4096, 20_000, stripe / 2, stripe, unit, 3 * unit + stripe};
        List<Future<?>> uploads = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 60; i++) {
                int edge = edges[i < edges.length ? i : random.nextInt(edges.length - 2)];
                int size = Math.max(0, edge + random.nextInt(3) - 1);
                uploads.add(threads.submit(() -> {
                    TestStore.Blob blob = store.put(size);
                    assertThat(Arrays.mismatch(store.get(blob), blob.bytes())).isEqualTo(-1);
                }));
                if (i % 20 == 10) store.settle();
            }
        }
        for (Future<?> upload : uploads) upload.get();
    }

    private static void readRandomRange(TestStore store, TestStore.Blob blob, Random random) {
        if (blob.extents().isEmpty()) return;
        Extent first = blob.extents().getFirst();
        int from = random.nextInt((int) first.length());
        int length = random.nextInt((int) first.length() - from + 1);
        ByteBuffer into = ByteBuffer.allocateDirect(length + 7).position(7);
        store.placement.read(first.container(), first.offset() + from, into);
        assertThat(into.flip().position(7)).isEqualTo(ByteBuffer.wrap(blob.bytes(), from, length));
    }
}
