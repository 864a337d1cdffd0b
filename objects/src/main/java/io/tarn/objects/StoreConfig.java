package io.tarn.objects;

import io.tarn.cache.CacheConfig;
import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import io.tarn.objects.crypto.MasterKeys;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How a store is laid out.
 *
 * @param dir holds {@code metadata} and {@code nodes}
 * @param memoryBytes the budget for objects' bytes on their way in and out
 */
public record StoreConfig(
        Path dir,
        Scheme scheme,
        KernelKind kernel,
        long memoryBytes,
        Upkeep upkeep,
        @Nullable CacheConfig cache,
        MasterKeys masterKeys) {
    /**
     * When space is tidied.
     *
     * @param settle how long a container is left alone before it is sealed, and again before it is rewritten
     * @param grace how long files stay after their container has been retired or rewritten
     * @param compactAt the share of dead bytes at which a container is compacted
     */
    public record Upkeep(long containerBytes, Duration settle, Duration grace, double compactAt) {
        public static final Upkeep DEFAULT =
                new Upkeep(256L << 20, Duration.ofSeconds(30), Duration.ofSeconds(30), 0.2);
    }

    private static final int FEWEST_NODES = 6;

    public static StoreConfig in(Path dir) {
        return new StoreConfig(
                dir, new Scheme(4, 2), KernelKind.VECTOR, 320L << 20, Upkeep.DEFAULT, null, MasterKeys.in(dir));
    }

    public StoreConfig with(Scheme scheme, KernelKind kernel) {
        return new StoreConfig(dir, scheme, kernel, memoryBytes, upkeep, cache, masterKeys);
    }

    public StoreConfig with(Upkeep upkeep) {
        return new StoreConfig(dir, scheme, kernel, memoryBytes, upkeep, cache, masterKeys);
    }

    public StoreConfig with(MasterKeys masterKeys) {
        return new StoreConfig(dir, scheme, kernel, memoryBytes, upkeep, cache, masterKeys);
    }

    /**
     * Gives the store a cache.
     *
     * @param dirs if empty, {@code cache} in the store's folder
     * @param sizeBytes if empty, a tenth of the free space
     */
    public StoreConfig withCache(List<Path> dirs, OptionalLong sizeBytes) {
        CacheConfig tier = new CacheConfig(dirs.isEmpty() ? List.of(dir.resolve("cache")) : dirs, sizeBytes);
        return new StoreConfig(dir, scheme, kernel, memoryBytes, upkeep, tier, masterKeys);
    }

    Path metadataDir(String manager) {
        return dir.resolve("metadata").resolve(manager);
    }

    /** Enough for the scheme, and all that a wider scheme made before: they still hold shards. */
    List<Path> nodeDirs() {
        int count = Scheme.MAX_DATA + Scheme.MAX_PARITY;
        while (count > Math.max(FEWEST_NODES, scheme.shards()) && !Files.exists(nodeDir(count))) {
            count--;
        }
        return IntStream.rangeClosed(1, count).mapToObj(this::nodeDir).toList();
    }

    private Path nodeDir(int number) {
        return dir.resolve("nodes").resolve(Integer.toString(number));
    }
}
