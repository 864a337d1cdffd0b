package io.tarn.cluster;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The keys that recent log entries changed. Every member keeps it, so that readers' caches outlive a leader. */
final class ChangeHistory {
    private record Change(long after, List<byte[]> keys, long bytes) {}

    // Seconds of the heaviest load. A reader that is further behind starts its cache afresh.
    private static final long MAX_BYTES = 8 << 20;
    private static final long OVERHEAD_BYTES = 24;

    private final NavigableMap<Long, Change> byIndex = new TreeMap<>();
    private long bytes;

    /** The entry at {@code index}, which follows the one at {@code after}, changed these keys. */
    synchronized void add(long after, long index, List<byte[]> keys) {
        long size = 4 * OVERHEAD_BYTES;
        for (byte[] key : keys) {
            size += key.length + OVERHEAD_BYTES;
        }
        byIndex.put(index, new Change(after, keys, size));
        for (bytes += size; bytes > MAX_BYTES; ) {
            bytes -= byIndex.pollFirstEntry().getValue().bytes();
        }
    }

    /** The keys that differ between the two moments, and perhaps more. Null if that is not known. */
    synchronized @Nullable List<byte[]> between(long from, long to) {
        List<byte[]> keys = new ArrayList<>();
        if (from >= to) {
            return keys;
        } else if (from < 0
                || byIndex.isEmpty()
                || byIndex.firstEntry().getValue().after() > from) {
            return null;
        }
        byIndex.subMap(from, false, to, true).values().forEach(change -> keys.addAll(change.keys()));
        return keys;
    }
}
