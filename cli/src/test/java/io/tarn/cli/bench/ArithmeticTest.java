package io.tarn.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.bench.Tally.Outcome;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArithmeticTest {
    @ParameterizedTest
    @CsvSource({
        "0 0 0 0 0 0 0 0 0 0 0 0, 1.0", // loaded ahead; steps outside the window do not count
        "0 20 40 60 80 100 120, 0.5", // a batch every second step
        "5 105, 0.1", // half of a step at each edge
        "100 100 100 100, 0.1", // a late burst does not make up for the stall
        "200, 0.0"
    })
    void anAcceleratorIsBusyOnlyWithBatchesThatHaveArrived(String loadedAt, double share) {
        Timeline timeline = new Timeline(10, 10, 110);
        Arrays.stream(loadedAt.split(" ")).mapToLong(Long::parseLong).forEach(timeline::step);
        assertThat(timeline.busyShare()).isEqualTo(share);
    }

    @Property(tries = 300, seed = "1")
    void theSearchFindsTheMostThatAreFed(
            @ForAll @IntRange(max = 300) int most, @ForAll @IntRange(min = 1, max = 256) int limit) throws IOException {
        List<Integer> tried = new ArrayList<>();
        assertThat(TrainCommand.search(count -> tried.add(count) && count <= most, limit))
                .isEqualTo(Math.min(most, limit));
        assertThat(tried).doesNotHaveDuplicates().hasSizeLessThanOrEqualTo(16).allMatch(n -> n >= 1 && n <= limit);
    }

    @Property(tries = 200, seed = "1")
    void percentilesAreWithinOnePercent(@ForAll @Size(min = 1) List<@LongRange(max = 1L << 50) Long> nanos) {
        Tally tally = new Tally();
        nanos.forEach(one -> tally.add(Outcome.of(1), one));
        for (int percent : new int[] {50, 99}) {
            long exact = nanos.stream().sorted().toList().get(Math.ceilDiv(nanos.size() * percent, 100) - 1);
            assertThat(tally.latencyNanos(percent)).isBetween(exact, exact + exact / 100);
        }
    }

    @Test
    void ratesAndHitsAddUpOverConnections() {
        Tally total = new Tally();
        for (String result : List.of("hit", "peer", "hit", "miss")) {
            Tally one = new Tally();
            one.add(new Outcome(5, result), 1_000_000);
            total.addAll(one);
        }
        assertThat(total.text(2_000_000_000, 1024))
                .isEqualTo("10.0 objects/s, 10.0 KiB/s, p50 1.00 ms, p99 1.00 ms, 75.0% hits");
        assertThat(total.json(2_000_000_000, 1024).toString())
                .contains("\"objectsPerSecond\":10.0", "\"bytesPerSecond\":10240", "\"hitRatio\":0.75");
    }

    @Test
    void eachEpochHasEveryObjectOnceInANewOrder() {
        Epochs epochs = new Epochs(100, 2);
        int[] first = IntStream.concat(Arrays.stream(epochs.next(70)), Arrays.stream(epochs.next(60)))
                .toArray();
        int[] second = epochs.next(500);
        assertThat(first).containsExactlyInAnyOrder(IntStream.range(0, 100).toArray());
        assertThat(second).containsExactlyInAnyOrder(first).isNotEqualTo(first);
        assertThat(epochs.next(1)).isEmpty();
    }
}
