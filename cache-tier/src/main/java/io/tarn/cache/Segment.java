package io.tarn.cache;

/** The chunks that share a file, as entries of the {@link ChunkTable} in the file's order, removed ones included. */
final class Segment {
    /** Each of a segment's two files may end in a partly used block. */
    static final int OVERHEAD_BYTES = 2 * 4096;

    final int id;
    final IntList entries;
    int cached;
    int dataBytes;

    Segment(int id, IntList.Pool pool) {
        this.id = id;
        entries = new IntList(pool);
    }

    /** The disk that a chunk of this length takes. */
    static int footprint(int length) {
        return ChunkFormat.storedBytes(length) + IndexFormat.RECORD_BYTES;
    }

    long diskBytes() {
        return OVERHEAD_BYTES + dataBytes + (long) entries.size() * IndexFormat.RECORD_BYTES;
    }

    void add(int entry, int length) {
        entries.add(entry);
        dataBytes += ChunkFormat.storedBytes(length);
    }

    /** The entry's number within the segment. */
    int ordinal(int entry, ChunkTable table) {
        int low = 0;
        int high = entries.size() - 1;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (table.offset(entries.get(middle)) < table.offset(entry)) low = middle + 1;
            else high = middle;
        }
        return low;
    }
}
