package io.tarn.cache;

import java.nio.file.Path;
import java.util.List;
import java.util.OptionalLong;

/**
 * Where the cache lives and how much it may take.
 *
 * @param sizeBytes the most disk to use in all folders together; if empty, a tenth of their free space
 * @param memoryBytes the most heap for copies of cached chunks; may be zero
 * @param headroomBytes the cache does not grow into this much of a disk's free space, or a quarter of a small disk
 */
public record CacheConfig(List<Path> dirs, OptionalLong sizeBytes, long memoryBytes, long headroomBytes) {
    public static final long SMALLEST_SIZE_BYTES = 8 << 20;
    public static final long DEFAULT_MEMORY_BYTES = 64 << 20;
    private static final long DEFAULT_HEADROOM_BYTES = 1 << 30;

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

    public CacheConfig(List<Path> dirs, OptionalLong sizeBytes, long memoryBytes) {
        this(dirs, sizeBytes, memoryBytes, DEFAULT_HEADROOM_BYTES);
    }

    public CacheConfig withHeadroom(long bytes) {
        return new CacheConfig(dirs, sizeBytes, memoryBytes, bytes);
    }
}
