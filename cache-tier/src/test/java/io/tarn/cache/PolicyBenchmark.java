package io.tarn.cache;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Prints hit ratios beside those of LRU and Caffeine. Arguments: the cache's size in MiB, an object's in KiB. */
final class PolicyBenchmark {
    private static long cacheBytes;

    private PolicyBenchmark() {}

    static void main(String[] args) {
        cacheBytes = Long.parseLong(args[0]) << 20;
        long objectBytes = Long.parseLong(args[1]) << 10;
        Traces traces = new Traces(cacheBytes, 1);
        List<BlobRef> first = traces.dataset(2, objectBytes);
        List<BlobRef> second = traces.dataset(2, objectBytes);
        System.out.println("| Trace | Tarn | LRU | Caffeine | Tarn's writes per byte read |\n|---|--:|--:|--:|--:|");
        for (boolean shuffled : List.of(true, false)) {
            String order = shuffled ? "Shuffled" : "Sequential";
            List<List<BlobRef>> epochs = new ArrayList<>();
            for (int i = 0; i < 8; i++) epochs.add(traces.epoch(i < 4 ? first : second, shuffled));
            row(order + ", epochs 2 to 4", 1, epochs.subList(0, 4));
            row("Then a new dataset, epochs 2 to 4", 5, epochs);
        }
        row("Shuffled, epochs 2 to 50", 1, List.of(first, traces.epochs(first, 49)));
        row(
                "The epoch after a scan of 20 caches",
                2,
                List.of(traces.epochs(first, 3), traces.dataset(20, objectBytes), traces.epoch(first, true)));
        for (double exponent : new double[] {0.7, 0.9, 1.1}) {
            List<BlobRef> all = traces.dataset(10, objectBytes);
            row(
                    "Zipf " + exponent + " over 10 caches; 10 caches read, then 50",
                    0,
                    List.of(traces.zipf(all, exponent, 10), traces.zipf(all, exponent, 50)));
        }
        row("Shifting hot set", 0, List.of(traces.shiftingHotSet(objectBytes, 6)));
        row(
                "Two jobs, one four times as fast",
                0,
                List.of(traces.mix(traces.epochs(first, 16), traces.epochs(second, 4))));
    }

    private static void row(String name, int unreported, List<List<BlobRef>> phases) {
        StringBuilder line = new StringBuilder("| " + name);
        try (Simulator tarn = new Simulator(cacheBytes)) {
            for (Traces.Cache cache : List.of(tarn, Traces.lru(cacheBytes), Traces.caffeine(cacheBytes))) {
                List<Double> hits = phases.stream().map(cache::play).toList();
                line.append(hits.stream()
                        .skip(unreported)
                        .map("%.1f"::formatted)
                        .collect(Collectors.joining(", ", " | ", "")));
            }
            long read = phases.stream()
                    .flatMap(List::stream)
                    .mapToLong(BlobRef::size)
                    .sum();
            System.out.printf("%s | %.2f |%n", line, (double) tarn.writtenBytes / read);
        }
    }
}
