package io.tarn.cache;

import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/**
 * Where the cache lives and how much it may take.
 *
 * @param sizeBytes the most disk to use in all folders together; if empty, a tenth of their free space
 * @param memoryBytes the most heap for copies of cached chunks; may be zero
 */
public record CacheConfig(List<Path> dirs, OptionalLong sizeBytes, long memoryBytes) {
    public static final long SMALLEST_SIZE_BYTES = 8 << 20;
    public static final long DEFAULT_MEMORY_BYTES = 64 << 20;

    public CacheConfig {
        dirs = dirs.stream()
                .map(dir -> dir.toAbsolutePath().normalize())
                .distinct()
                .toList();
        if (dirs.isEmpty()) throw new IllegalArgumentException("The cache needs a folder");
        if (sizeBytes.orElse(SMALLEST_SIZE_BYTES) < SMALLEST_SIZE_BYTES) {
            throw new IllegalArgumentException(
                    "The cache size must be at least 8 MiB, not " + sizeBytes.getAsLong() + " bytes");
        }
        if (memoryBytes < 0) throw new IllegalArgumentException("Negative cache memory: " + memoryBytes);
    }

    public CacheConfig(List<Path> dirs, OptionalLong sizeBytes) {
        this(dirs, sizeBytes, DEFAULT_MEMORY_BYTES);
    }
}
