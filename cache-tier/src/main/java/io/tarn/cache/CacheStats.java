package io.tarn.cache;

/**
 * Counts run from the opening of the cache. Hits and misses count calls of {@link CacheTier#read}.
 *
 * @param usedBytes disk in use, with checksums, indexes and space not yet reclaimed
 * @param pinnedBytes with checksums and index records
 * @param originBytes fetched from the back end, for misses, read-ahead and warming
 * @param diskErrors failed reads, writes and checksums
 */
public record CacheStats(
        long sizeBytes,
        long usedBytes,
        long residentBytes,
        long pinnedBytes,
        long chunks,
        long hits,
        long misses,
        long originBytes,
        long evictedChunks,
        long diskErrors) {}
