package io.tarn.cache;

import static io.tarn.cache.Warming.Result.CACHED;
import static io.tarn.cache.Warming.Result.NO_ROOM;
import static io.tarn.cache.Warming.Result.TOO_MANY_PINS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class WarmingTest extends CacheFixture {
    private List<Warming.Result> warm(List<BlobRef> dataset, boolean pin) {
        try (Warming warming = cache.warm(pin, cache.now())) {
            return dataset.stream()
                    .map(blob -> warming.add(blob, backend.of(blob)))
                    .toList();
        }
    }

    @Test
    void datasetThatFitsEndsWhollyCachedThoughMixedWithHotData() {
        List<BlobRef> hot = traces.dataset(0.3, 20_000);
        List<BlobRef> staged = traces.dataset(0.92, 30_000);
        play(traces.mix(hot, staged));
        play(traces.epochs(hot, 5));
        assertThat(warm(traces.epoch(staged, true), false)).containsOnly(CACHED);
        assertThat(play(staged)).isEqualTo(100);

        List<BlobRef> next = traces.dataset(0.9, 600_000);
        assertThat(warm(next, false)).containsOnly(CACHED);
        assertThat(play(next)).isEqualTo(100);
    }

    @Test
    void jobReadingAnEarlierWarmUpDoesNotBlockTheNext() {
        List<BlobRef> earlier = traces.dataset(0.6, 100_000);
        List<BlobRef> next = traces.dataset(0.6, 100_000);
        warm(earlier, false);
        try (Warming warming = cache.warm(false, cache.now())) {
            play(earlier);
            assertThat(next).allMatch(blob -> warming.add(blob, backend.of(blob)) == CACHED);
        }
        assertThat(play(next)).isEqualTo(100);
    }

    @Test
    void saysWhatDoesNotFitAndKeepsWhatDid() throws IOException {
        List<BlobRef> dataset = traces.dataset(1.5, 100_000);
        List<Warming.Result> results = warm(dataset, false);
        assertThat(results).startsWith(CACHED).endsWith(NO_ROOM);
        assertThat(play(dataset.subList(0, results.indexOf(NO_ROOM)))).isEqualTo(100);
        assertThat(diskBytes()).isLessThanOrEqualTo(SIZE);
    }

    @Test
    void pinsOutliveRestartsAndPressure() {
        List<BlobRef> pinned = traces.dataset(0.4, 300_000);
        play(traces.mix(pinned.subList(0, 20), traces.dataset(0.4, 50_000)));
        assertThat(warm(pinned, true)).containsOnly(CACHED);
        play(traces.epochs(traces.dataset(1, 50_000), 3));
        open();
        warm(traces.dataset(1, 200_000), false);
        open(SIZE / 2, 0, STORE);
        assertThat(play(pinned)).isEqualTo(100);
        assertThat(pinned).allMatch(cache::isPinned);
    }

    @Test
    void pinsAreBoundedAndCanBeTakenBack() {
        List<BlobRef> dataset = traces.dataset(1, 1 << 20);
        List<Warming.Result> results = warm(dataset, true);
        assertThat(results.indexOf(TOO_MANY_PINS)).isEqualTo(25);
        assertThat(cache.isPinned(dataset.get(25))).isFalse();

        cache.unpin(dataset.get(0));
        cache.evict(dataset.get(1));
        cache.evictPinned(id -> id != dataset.get(2).id());
        open();
        assertThat(dataset).filteredOn(cache::isPinned).containsExactly(dataset.get(2));
        assertThat(dataset)
                .filteredOn(blob -> cache.residentBytes(blob) > 0)
                .containsExactly(dataset.get(0), dataset.get(2));
    }

    @Test
    void spaceIsReleasedOnlyOnTheDiskNamedAndPinsGoLast() throws IOException {
        List<BlobRef> pinned = traces.dataset(0.2, 100_000);
        List<BlobRef> hot = traces.dataset(0.2, 100_000);
        List<BlobRef> cold = traces.dataset(0.4, 100_000);
        play(traces.mix(pinned, cold));
        warm(pinned, true);
        play(traces.epochs(hot, 3));
        long before = diskBytes();
        cache.release(Path.of("/dev"), SIZE, true);
        assertThat(diskBytes()).isEqualTo(before);

        cache.release(root, SIZE / 4, true);
        assertThat(before - diskBytes()).isBetween(SIZE / 5, SIZE / 3);
        assertThat(hot).filteredOn(blob -> cache.residentBytes(blob) > 0).hasSizeGreaterThan(hot.size() * 3 / 4);
        cache.release(root, SIZE, false);
        assertThat(pinned).allMatch(cache::isPinned);
        assertThat(diskBytes()).isLessThan(SIZE / 4);

        cache.release(root, SIZE, true);
        assertThat(diskBytes()).isZero();
        assertThat(play(traces.epochs(hot, 2))).isEqualTo(50);
    }
}
