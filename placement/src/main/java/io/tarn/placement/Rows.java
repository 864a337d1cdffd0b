package io.tarn.placement;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Consecutive rows of a layout in a borrowed buffer, each shard's pages together as they are in its file. */
final class Rows implements AutoCloseable {
    private final Codec.Coded coded;
    private final Layout layout;
    private final long firstRow;
    private final int count;
    private final BufferPool pool;
    private final ByteBuffer buffer;

    /** For each row, a mask of the shards whose page has been checked or rebuilt. */
    private final int[] sound;

    private boolean abandoned;

    Rows(Codec.Coded coded, long firstRow, int count, BufferPool pool) {
        this.coded = coded;
        this.layout = coded.layout;
        this.firstRow = firstRow;
        this.count = count;
        this.pool = pool;
        this.sound = new int[count];
        this.buffer = pool.take(layout.shards() * count * Page.BYTES);
    }

    int count() {
        return count;
    }

    /** Where the row, counted from the first held here, starts in every shard file. */
    long position(int row) {
        return (firstRow + row) * Page.BYTES;
    }

    ByteBuffer pages(int shard, int row, int rows) {
        return buffer.slice(at(shard, row), rows * Page.BYTES);
    }

    private int at(int shard, int row) {
        return (shard * count + row) * Page.BYTES;
    }

    private int atPage(int page) {
        return at(layout.shardOf(page), (int) layout.rowOf(page));
    }

    /** Fills whole stripes with the payload, then zeros, and adds parity and checksums. Leaves the sources unmoved. */
    void encode(List<ByteBuffer> payload) {
        Gather source = new Gather(payload);
        // A few rows at a time, so that parity and checksums are made while the bytes are in the processor's cache.
        int step = layout.cellPages() * Math.max(1, Layout.CELL_PAGES / layout.cellPages());
        int data = layout.scheme().data();
        for (int row = 0; row < count; row += step) {
            int end = Math.min(count, row + step);
            for (int page = row * data; page < end * data; page++) source.copyPage(buffer, atPage(page));
            coded.code.encode(segments(row, end - row));
            stamp(-1, row, end);
        }
    }

    /** A copy of what {@link #encode} was given, padding included. */
    ByteBuffer payload() {
        int pages = count * layout.scheme().data();
        ByteBuffer payload = ByteBuffer.allocate(pages * Page.PAYLOAD_BYTES);
        for (int page = 0; page < pages; page++) {
            payload.put(page * Page.PAYLOAD_BYTES, buffer, atPage(page), Page.PAYLOAD_BYTES);
        }
        return payload;
    }

    /** Checks a shard whose first pages have been filled in. Returns whether all its pages are there and sound. */
    boolean check(int shard, int filledPages) {
        ByteBuffer pages = pages(shard, 0, count);
        boolean all = filledPages == count;
        for (int row = 0; row < filledPages; row++) {
            if (Page.isSound(pages, row * Page.BYTES, coded.salts[shard], firstRow + row)) sound[row] |= 1 << shard;
            else all = false;
        }
        return all;
    }

    boolean isSound(int shard, int row) {
        return (sound[row] >> shard & 1) != 0;
    }

    /** Whether every row has the shard's page, or enough others to rebuild it. */
    boolean canSupply(int shard) {
        return IntStream.range(0, count).allMatch(row -> isSound(shard, row) || canRebuild(row));
    }

    boolean canRebuild(int row) {
        return Integer.bitCount(sound[row]) >= layout.scheme().data();
    }

    /** Rebuilds the wanted shards' unsound pages in every row that has enough sound ones. Other rows stay as they are. */
    void rebuild(int wantedMask) {
        int row = 0;
        while (row < count) {
            int end = row + 1;
            while (end < count && sound[end] == sound[row]) end++;
            int missing = wantedMask & ~sound[row];
            if (missing != 0 && canRebuild(row)) {
                coded.code.rebuild(segments(row, end - row), sound[row], missing);
                stamp(missing, row, end);
            }
            row = end;
        }
    }

    /** Parity is computed over the checksum slots too, as junk that this overwrites: each byte column stands alone. */
    private void stamp(int shardMask, int fromRow, int toRow) {
        for (int shard = 0; shard < layout.shards(); shard++) {
            if ((shardMask >> shard & 1) == 0) continue;
            for (int row = fromRow; row < toRow; row++)
                Page.stamp(buffer, at(shard, row), coded.salts[shard], firstRow + row);
        }
    }

    private MemorySegment[] segments(int row, int rows) {
        MemorySegment[] segments = new MemorySegment[layout.shards()];
        Arrays.setAll(segments, shard -> MemorySegment.ofBuffer(pages(shard, row, rows)));
        return segments;
    }

    /** A hung disk may yet read into the buffer, so it is never lent again. */
    void abandon() {
        abandoned = true;
    }

    @Override
    public void close() {
        if (abandoned) pool.writeOff();
        else pool.give(buffer);
    }

    /** Several buffers read as one stream that ends in zeros. */
    private static final class Gather {
        private static final byte[] ZEROS = new byte[Page.PAYLOAD_BYTES];

        private final List<ByteBuffer> sources;
        private int index;
        private int taken;

        Gather(List<ByteBuffer> sources) {
            this.sources = sources;
        }

        void copyPage(ByteBuffer target, int at) {
            int filled = 0;
            while (filled < Page.PAYLOAD_BYTES && index < sources.size()) {
                ByteBuffer source = sources.get(index);
                int bytes = Math.min(Page.PAYLOAD_BYTES - filled, source.remaining() - taken);
                target.put(at + filled, source, source.position() + taken, bytes);
                filled += bytes;
                taken += bytes;
                if (taken == source.remaining()) {
                    index++;
                    taken = 0;
                }
            }
            if (filled < Page.PAYLOAD_BYTES) target.put(at + filled, ZEROS, 0, Page.PAYLOAD_BYTES - filled);
        }
    }
}
