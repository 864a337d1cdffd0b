package io.tarn.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PolicyTest {
    private static final long CACHE_BYTES = 64 << 20;

    private final Traces traces = new Traces(CACHE_BYTES, 7);
    private final Simulator cache = new Simulator(CACHE_BYTES);

    @AfterEach
    void close() {
        cache.close();
    }

    @ParameterizedTest
    @CsvSource({
        "4096, 4096, true", "4096, 4096, false", "131072, 131072, true", "262144, 262144, false",
        "323000, 4096, true", "4096, 323000, true", "1048576, 1048576, true", "134217728, 134217728, false"
    })
    void holdsHalfOfADatasetAndGivesWayToTheNext(long oldObjectBytes, long newObjectBytes, boolean shuffled) {
        List<BlobRef> old = traces.dataset(2, oldObjectBytes);
        cache.play(traces.epoch(old, shuffled));
        for (int epoch = 2; epoch <= 5; epoch++) {
            assertThat(cache.play(traces.epoch(old, shuffled))).isGreaterThanOrEqualTo(47);
        }
        List<BlobRef> fresh = traces.dataset(2, newObjectBytes);
        cache.play(traces.epoch(fresh, shuffled));
        cache.play(traces.epoch(fresh, shuffled));
        for (int epoch = 3; epoch <= 5; epoch++) {
            assertThat(cache.play(traces.epoch(fresh, shuffled))).isGreaterThanOrEqualTo(47);
        }
    }

    @Test
    void epochsCauseNoChurnAsCountsAge() {
        List<BlobRef> dataset = traces.dataset(2, 64 << 10);
        cache.play(dataset);
        assertThat(cache.play(traces.epochs(dataset, 100))).isGreaterThan(48);
        assertThat(cache.writtenBytes).isLessThan(2 * CACHE_BYTES);
    }

    @ParameterizedTest
    @CsvSource({"4096, 20", "262144, 300"})
    void scanFlushesNothing(long objectBytes, int caches) {
        List<BlobRef> dataset = traces.dataset(0.9, objectBytes);
        cache.play(dataset);
        cache.play(traces.dataset(caches, objectBytes));
        assertThat(cache.play(traces.epoch(dataset, true))).isGreaterThan(99);
    }

    @Test
    void datasetOfTenCachesDisplacesAnOldOne() {
        cache.play(traces.epochs(traces.dataset(2, 16 << 10), 3));
        List<BlobRef> large = traces.dataset(10, 16 << 10);
        for (int epoch = 1; epoch <= 4; epoch++) cache.play(large);
        assertThat(cache.play(large)).isGreaterThan(9);
    }

    /** Caffeine has the 3% of space that goes to checksums and cleaning here. */
    @ParameterizedTest
    @ValueSource(doubles = {0.7, 0.9, 1.1})
    void skewedTrafficDoesAsWellAsCaffeine(double exponent) {
        List<BlobRef> trace = traces.zipf(traces.dataset(10, 16 << 10), exponent, 60);
        assertThat(cache.play(trace)).isGreaterThan(Traces.caffeine(CACHE_BYTES).play(trace) - 1.5);
    }

    @Test
    void followsAShiftingHotSet() {
        List<BlobRef> trace = traces.shiftingHotSet(16 << 10, 6);
        assertThat(cache.play(trace)).isGreaterThan(Traces.caffeine(CACHE_BYTES).play(trace));
    }

    @Test
    void fasterOfTwoJobsGetsTheSpace() {
        List<BlobRef> fast = traces.dataset(2, 64 << 10);
        List<BlobRef> slow = traces.dataset(2, 64 << 10);
        cache.play(traces.mix(traces.epochs(fast, 12), traces.epochs(slow, 3)));
        // The limit is 40%: half of the fast job's four reads in five.
        assertThat(cache.play(traces.mix(traces.epochs(fast, 4), slow))).isGreaterThan(36);
    }
}
