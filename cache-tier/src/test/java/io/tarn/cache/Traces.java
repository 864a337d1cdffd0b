package io.tarn.cache;

import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.SequencedSet;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Workloads for a cache of a given size, and the policies to compare with. */
final class Traces {
    interface Cache extends AutoCloseable {
        /** Reads the whole blob and returns how many of its bytes were hits. */
        long read(BlobRef blob);

        /** Returns the percentage of bytes that were hits. */
        default double play(List<BlobRef> trace) {
            return 100.0
                    * trace.stream().mapToLong(this::read).sum()
                    / trace.stream().mapToLong(BlobRef::size).sum();
        }

        @Override
        default void close() {}
    }

    private final long cacheBytes;
    private final Random random;
    private long lastId;

    Traces(long cacheBytes, long seed) {
        this.cacheBytes = cacheBytes;
        random = new Random(seed);
    }

    /** New objects, so many times the size of the cache. */
    List<BlobRef> dataset(double caches, long objectBytes) {
        return LongStream.range(0, Math.round(caches * cacheBytes / objectBytes))
                .mapToObj(_ -> new BlobRef(++lastId, objectBytes))
                .toList();
    }

    List<BlobRef> epoch(List<BlobRef> dataset, boolean shuffled) {
        List<BlobRef> order = new ArrayList<>(dataset);
        if (shuffled) Collections.shuffle(order, random);
        return order;
    }

    List<BlobRef> epochs(List<BlobRef> dataset, int count) {
        return Stream.generate(() -> epoch(dataset, true))
                .limit(count)
                .flatMap(List::stream)
                .toList();
    }

    List<BlobRef> zipf(List<BlobRef> dataset, double exponent, double caches) {
        double[] cumulative = new double[dataset.size()];
        double sum = 0;
        for (int rank = 0; rank < cumulative.length; rank++) {
            sum += Math.pow(rank + 1, -exponent);
            cumulative[rank] = sum;
        }
        return random.doubles((long) (caches * cacheBytes / dataset.getFirst().size()), 0, sum)
                .mapToObj(point -> dataset.get(Math.abs(Arrays.binarySearch(cumulative, point) + 1)))
                .toList();
    }

    /** Nine reads in ten go to a hot set of half the cache's size, which moves after every ten caches' worth. */
    List<BlobRef> shiftingHotSet(long objectBytes, int shifts) {
        List<BlobRef> all = dataset(20, objectBytes);
        List<BlobRef> trace = new ArrayList<>();
        for (int shift = 0; shift < shifts; shift++) {
            List<BlobRef> hot = epoch(all, true).subList(0, all.size() / 40);
            trace.addAll(mix(zipf(hot, 0, 9), zipf(all, 0, 1)));
        }
        return trace;
    }

    /** Two jobs that start and end together, each in its own order. */
    List<BlobRef> mix(List<BlobRef> first, List<BlobRef> second) {
        List<BlobRef> trace = new ArrayList<>();
        for (int a = 0, b = 0; a < first.size() || b < second.size(); ) {
            boolean fromFirst = random.nextInt(first.size() - a + second.size() - b) < first.size() - a;
            trace.add(fromFirst ? first.get(a++) : second.get(b++));
        }
        return trace;
    }

    /** Like {@link #caffeine}, it is charged nothing for checksums, indexes or free space. */
    static Cache lru(long cacheBytes) {
        SequencedSet<BlobRef> cached = new LinkedHashSet<>();
        long[] used = {0};
        return blob -> {
            boolean hit = cached.contains(blob);
            cached.addLast(blob);
            if (!hit) used[0] += blob.size();
            while (used[0] > cacheBytes) used[0] -= cached.removeFirst().size();
            return hit ? blob.size() : 0;
        };
    }

    static Cache caffeine(long cacheBytes) {
        var cached = Caffeine.newBuilder()
                .maximumWeight(cacheBytes)
                .<Long, BlobRef>weigher((_, blob) -> (int) blob.size())
                .executor(Runnable::run)
                .build();
        return blob -> {
            if (cached.getIfPresent(blob.id()) != null) return blob.size();
            cached.put(blob.id(), blob);
            return 0;
        };
    }
}
