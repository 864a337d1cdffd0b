package io.tarn.cache;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Measures a real cache. Leaves its files in the folder.
 *
 * <pre>
 * speed DIR DATASET_MIB OBJECT_KIB   a first epoch, then hits from memory and page cache, then from the disk
 * memory OBJECTS                     memory per object with a full table of ghosts; writes no files
 * </pre>
 */
final class CacheBenchmark {
    private static final int READERS = 64;

    private CacheBenchmark() {}

    static void main(String[] args) throws Exception {
        if (args[0].equals("memory")) memory(Integer.parseInt(args[1]));
        else speed(Path.of(args[1]), Long.parseLong(args[2]) << 20, Integer.parseInt(args[3]) << 10);
    }

    private static void speed(Path dir, long datasetBytes, int objectBytes) throws Exception {
        Traces traces = new Traces(datasetBytes, 1);
        List<BlobRef> dataset = traces.dataset(1, objectBytes);
        CacheConfig config = new CacheConfig(List.of(dir), OptionalLong.of(2 * datasetBytes));
        UUID store = UUID.randomUUID();
        try (CacheTier cache = CacheTier.open(config, store, _ -> true)) {
            cache.flush();
            for (int epoch = 1; epoch <= 4; epoch++) time("epoch " + epoch, cache, traces.epoch(dataset, true));
        }
        long start = System.nanoTime();
        try (CacheTier cache =
                CacheTier.open(new CacheConfig(config.dirs(), config.sizeBytes(), 0), store, _ -> true)) {
            long opened = System.nanoTime();
            cache.flush();
            System.out.printf(
                    "open %.0f ms, loaded %.0f ms%n", (opened - start) / 1e6, (System.nanoTime() - start) / 1e6);
            time("no memory tier", cache, traces.epochs(dataset, 3));
            for (int round = 0; round < 8; round++) {
                dropPageCache(dir);
                // A tenth, so that few reads find a page that a neighbour brought in.
                time("page cache dropped", cache, traces.epoch(dataset, true).subList(0, dataset.size() / 10));
            }
        }
    }

    private static void dropPageCache(Path dir) throws IOException, InterruptedException {
        String script = "for f in *.data; do sync $f; dd if=$f iflag=nocache count=0 status=none; done";
        new ProcessBuilder("sh", "-c", script)
                .directory(dir.toFile())
                .inheritIO()
                .start()
                .waitFor();
    }

    private static void time(String name, CacheTier cache, List<BlobRef> trace) {
        Backend backend = new Backend();
        AtomicInteger next = new AtomicInteger();
        Duration cpuBefore = cpu();
        long hitsBefore = cache.stats().hits();
        long start = System.nanoTime();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int reader = 0; reader < READERS; reader++) {
                threads.execute(() -> {
                    ByteBuffer into =
                            ByteBuffer.allocateDirect((int) trace.getFirst().size());
                    for (int i = next.getAndIncrement(); i < trace.size(); i = next.getAndIncrement()) {
                        cache.read(trace.get(i), 0, into.clear(), backend.of(trace.get(i)));
                    }
                });
            }
        }
        double rate = trace.size() * 1e9 / (System.nanoTime() - start);
        System.out.printf(
                "%s: %,.0f reads/s, %,.0f MiB/s, %.1f%% hits, %.1f us of CPU each%n",
                name,
                rate,
                rate * trace.getFirst().size() / (1 << 20),
                100.0 * (cache.stats().hits() - hitsBefore) / trace.size(),
                cpu().minus(cpuBefore).toNanos() / 1e3 / trace.size());
    }

    private static Duration cpu() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
    }

    private static void memory(int objects) throws IOException {
        long before = heapAndNativeBytes();
        try (Simulator cache = new Simulator(objects * 4150L)) {
            long id = 0;
            for (long reads : new long[] {objects, 3L * objects}) {
                while (id < reads) cache.read(new BlobRef(++id, 4096));
                long chunks = cache.policy.chunks();
                System.out.printf(
                        "%,d read, %,d cached: %.1f bytes each%n",
                        id, chunks, (double) (heapAndNativeBytes() - before) / chunks);
            }
        }
    }

    /** Run with -Xms equal to -Xmx and -XX:+AlwaysPreTouch, so that only native memory changes the resident size. */
    private static long heapAndNativeBytes() throws IOException {
        System.gc();
        long residentPages =
                Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ", -1)[1]);
        return residentPages * 4096
                + Runtime.getRuntime().totalMemory()
                - Runtime.getRuntime().freeMemory();
    }
}
