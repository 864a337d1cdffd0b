package io.tarn.cache;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A real cache of 32 MiB in two folders. It has no memory tier, so that every hit comes from the files. */
abstract class CacheFixture {
    static final long SIZE = 32 << 20;
    static final UUID STORE = new UUID(1, 2);

    @TempDir
    Path root;

    final Backend backend = new Backend();
    final Traces traces = new Traces(SIZE, 3);
    CacheTier cache;

    @BeforeEach
    void open() {
        open(SIZE, 0, STORE);
    }

    void open(long sizeBytes, long memoryBytes, UUID store) {
        if (cache != null) cache.close();
        cache = CacheTier.open(config(root, sizeBytes, memoryBytes), store, _ -> true);
        cache.flush();
    }

    static CacheConfig config(Path root, long sizeBytes, long memoryBytes) {
        return new CacheConfig(List.of(root.resolve("a"), root.resolve("b")), OptionalLong.of(sizeBytes), memoryBytes);
    }

    @AfterEach
    void close() {
        cache.close();
    }

    /** Returns the percentage of hits. The writer is kept level, so that a busy machine changes nothing. */
    double play(List<BlobRef> trace) {
        int hits = 0;
        long bytes = 0;
        for (BlobRef blob : trace) {
            if (backend.read(cache, blob)) hits++;
            if ((bytes += blob.size()) % (256 << 10) < blob.size()) cache.flush();
        }
        cache.flush();
        return 100.0 * hits / trace.size();
    }

    List<Path> files(String suffix) throws IOException {
        try (Stream<Path> files = Files.walk(root)) {
            return files.filter(
                            file -> Files.isRegularFile(file) && file.toString().endsWith(suffix))
                    .toList();
        }
    }

    /** In whole blocks, as the disk is charged. */
    long diskBytes() throws IOException {
        return files("").stream()
                .mapToLong(file -> Math.ceilDiv(file.toFile().length(), 4096) * 4096)
                .sum();
    }
}
