package io.tarn.cache;

import java.util.Arrays;

/** The chunks that share a file, as entries of the {@link ChunkTable} in the file's order, removed ones included. */
final class Segment {
    /** Each of a segment's two files may end in a partly used block. */
    static final int OVERHEAD_BYTES = 2 * 4096;

    final int id;
    int[] entries = new int[4];
    int count;
    int cached;
    int dataBytes;

    Segment(int id) {
        this.id = id;
    }

    /** The disk that a chunk of this length takes. */
    static int footprint(int length) {
        return ChunkFormat.storedBytes(length) + IndexFormat.RECORD_BYTES;
    }

    long diskBytes() {
        return OVERHEAD_BYTES + dataBytes + (long) count * IndexFormat.RECORD_BYTES;
    }

    void add(int entry, int length) {
        if (count == entries.length) entries = Arrays.copyOf(entries, 2 * count + 1);
        entries[count++] = entry;
        dataBytes += ChunkFormat.storedBytes(length);
    }

    void trim() {
        entries = Arrays.copyOf(entries, count);
    }

    /** The entry's number within the segment. */
    int ordinal(int entry, ChunkTable table) {
        int low = 0;
        int high = count - 1;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (table.offset(entries[middle]) < table.offset(entry)) low = middle + 1;
            else high = middle;
        }
        return low;
    }
}
