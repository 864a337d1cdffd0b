package io.tarn.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CacheTierTest extends CacheFixture {
    private static final int CHUNK = ChunkFormat.CHUNK_BYTES;

    @ParameterizedTest
    @CsvSource({"4096, true", "131072, false"})
    void epochsOverTwiceTheCacheHitNearlyHalf(long objectBytes, boolean shuffled) throws IOException {
        long size = 64 << 20;
        open(size, 8 << 20, STORE);
        List<BlobRef> old = traces.dataset(4, objectBytes);
        play(traces.epoch(old, shuffled));
        assertThat(play(traces.epoch(old, shuffled))).isBetween(47.0, 50.0);
        List<BlobRef> fresh = traces.dataset(4, objectBytes);
        play(traces.epoch(fresh, shuffled));
        play(traces.epoch(fresh, shuffled));
        assertThat(play(traces.epoch(fresh, shuffled))).isBetween(47.0, 50.0);
        assertThat(diskBytes()).isLessThanOrEqualTo(cache.stats().usedBytes()).isLessThanOrEqualTo(size);
        assertThat(files(".data")).hasSizeLessThan(80);
    }

    @Test
    void rangeFetchesOnlyItsChunks() {
        BlobRef blob = new BlobRef(1, 10L * CHUNK + 5);
        assertThat(backend.read(cache, blob, 3L * CHUNK - 1, 2)).isFalse();
        assertThat(backend.read(cache, blob, 10L * CHUNK, 5)).isFalse();
        cache.flush();
        assertThat(backend.read(cache, blob, 2L * CHUNK, 2 * CHUNK)).isTrue();
        assertThat(backend.reads).hasValue(3);
        assertThat(cache.residentBytes(blob)).isEqualTo(2L * CHUNK + 5);
        assertThat(cache.contains(blob, 2L * CHUNK, 2L * CHUNK)).isTrue();
        assertThat(cache.contains(blob, 2L * CHUNK, 2L * CHUNK + 1)).isFalse();
        assertThatThrownBy(() -> backend.read(cache, blob, 10L * CHUNK, 6))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(backend.read(cache, new BlobRef(2, 0))).isTrue();
    }

    @Test
    void concurrentMissesOfARefusedChunkFetchOnce() throws InterruptedException {
        play(traces.dataset(1.1, CHUNK));
        backend.reads.set(0);
        BlobRef blob = new BlobRef(-1, CHUNK);
        CompletableFuture<Void> gate = new CompletableFuture<>();
        Origin slow = (offset, into) -> {
            gate.join();
            backend.of(blob).read(offset, into);
        };
        List<Thread> readers = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            readers.add(Thread.startVirtualThread(() -> cache.read(blob, 0, ByteBuffer.allocate(CHUNK), slow)));
        }
        while (!readers.stream().allMatch(reader -> reader.getState() == Thread.State.WAITING)) Thread.sleep(1);
        gate.complete(null);
        for (Thread reader : readers) reader.join();
        assertThat(backend.reads).hasValue(1);
        assertThat(cache.stats().misses()).isEqualTo(141 + 20);
    }

    @Test
    void scanWithReadAheadAndSmallReadsFetchesOnceAndFlushesNothing() {
        List<BlobRef> resident = traces.dataset(0.9, CHUNK);
        play(resident);
        backend.reads.set(0);
        BlobRef scanned = new BlobRef(-1, 3 * SIZE);
        for (long offset = 0; offset < scanned.size(); offset += CHUNK / 4) {
            CompletableFuture<Void> done = new CompletableFuture<>();
            cache.prefetch(scanned, offset, 8L * CHUNK, backend.of(scanned), () -> done.complete(null));
            backend.read(cache, scanned, offset, CHUNK / 4);
            done.join();
        }
        assertThat(backend.reads).hasValue(scanned.size() / CHUNK);
        assertThat(play(resident)).isEqualTo(100);
    }

    @Test
    void failureOfTheOriginReachesTheReaderAndIsNotCached() {
        BlobRef blob = new BlobRef(1, 100);
        Origin broken = (_, _) -> {
            throw new IllegalStateException("down");
        };
        CompletableFuture<Void> done = new CompletableFuture<>();
        cache.prefetch(blob, 0, 100, broken, () -> done.complete(null));
        done.join();
        assertThatThrownBy(() -> cache.read(blob, 0, ByteBuffer.allocate(100), broken))
                .hasMessage("down");
        assertThatThrownBy(() -> cache.read(blob, 0, ByteBuffer.allocate(100), (_, into) -> into.put((byte) 1)))
                .hasMessageContaining("Short read");
        assertThat(backend.read(cache, blob)).isFalse();
    }

    @Test
    void readsStayRightWhileSegmentsAreCleaned() throws Exception {
        long size = CacheConfig.SMALLEST_SIZE_BYTES;
        open(size, 1 << 20, STORE);
        List<Callable<Void>> workers = new ArrayList<>();
        for (int seed = 0; seed < 8; seed++) {
            Random random = new Random(seed);
            workers.add(() -> {
                for (int step = 0; step < 2000; step++) randomStep(random, step / 200 * 50);
                return null;
            });
        }
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Void> worker : threads.invokeAll(workers)) worker.get();
        }
        cache.flush();
        CacheStats before = cache.stats();
        assertThat(before.diskErrors()).isZero();
        assertThat(before.evictedChunks()).isPositive();
        assertThat(diskBytes()).isLessThanOrEqualTo(size);
        open(size, 0, STORE);
        assertThat(cache.stats().residentBytes()).isEqualTo(before.residentBytes());
        assertThat(cache.stats().pinnedBytes()).isEqualTo(before.pinnedBytes());
    }

    private void randomStep(Random random, int firstId) {
        long id = (long) firstId + random.nextInt(1 + random.nextInt(200));
        BlobRef blob = new BlobRef(id, 1 + id * id * 7919 % (id % 3 == 0 ? 700_000 : 40_000));
        int offset = random.nextBoolean() ? 0 : random.nextInt((int) blob.size());
        switch (random.nextInt(60)) {
            case 0 -> cache.evict(blob);
            case 1, 2 -> cache.unpin(blob);
            case 3, 4 -> {
                try (Warming warming = cache.warm(random.nextInt(4) == 0, cache.now())) {
                    warming.add(blob, backend.of(blob));
                }
            }
            default -> backend.read(cache, blob, offset, (int) blob.size() - offset);
        }
    }
}
