package io.tarn.objects.zstd;

import static io.tarn.objects.zstd.Compression.FRAME_BYTES;

import io.tarn.cache.Origin;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.proto.Compressed;
import io.tarn.objects.ByteRange;
import io.tarn.objects.crypto.Spans;
import java.nio.ByteBuffer;

/** Reads the original bytes of one {@linkplain Compression compressed blob}. Any number of threads may use it. */
public final class Decompressor implements Origin {
    // One read of the blob covers any 256 KiB.
    private static final int SPAN_FRAMES = 5;
    // 30 MiB of heap if all are needed at once.
    private static final Spans SPANS = new Spans(96, SPAN_FRAMES * FRAME_BYTES);
    // A stream reads the table once in 8 MiB.
    private static final int WINDOW_FRAMES = 128;

    /** The table's entries, from that of the first frame on. */
    private record Window(long first, ByteBuffer ends) {
        boolean has(long frame) {
            return frame >= first && frame < first + ends.limit() / Long.BYTES;
        }
    }

    private final Compressed compressed;
    private final long size;
    private final long frames;
    private final long tableStart;
    private final long framesWanted;
    private final Origin blob;
    private volatile Window window = new Window(0, ByteBuffer.allocate(0));

    /** Reads no more of the table in advance than an end at {@code wantedEnd} needs. */
    public Decompressor(Compressed compressed, long size, long wantedEnd, Origin blob) {
        if (compressed.getFormat() != Compression.FORMAT) {
            throw new StoreException(
                    Reason.INTERNAL,
                    "The object is compressed in format " + compressed.getFormat() + ", and this Tarn reads format "
                            + Compression.FORMAT + ".");
        }
        this.compressed = compressed;
        this.size = size;
        this.frames = Compression.frames(size);
        this.tableStart = size - compressed.getSavedBytes() - Compression.tableBytes(size);
        this.framesWanted = Compression.frames(Math.min(size, wantedEnd));
        this.blob = blob;
    }

    /** The bytes of the blob that hold a range of the original. Finding them may read {@link #tableOf} the range. */
    public ByteRange framesOf(ByteRange range) {
        long start = startOf(range.offset() / FRAME_BYTES);
        return new ByteRange(start, startOf(Compression.frames(range.end())) - start);
    }

    /** The bytes of the blob that say where a range is. None if the row does. */
    public ByteRange tableOf(ByteRange range) {
        long first = Math.max(0, range.offset() / FRAME_BYTES - 1);
        return Compression.tableBytes(size) == 0
                ? new ByteRange(tableStart, 0)
                : new ByteRange(
                        tableStart + first * Long.BYTES, (Compression.frames(range.end()) - first) * Long.BYTES);
    }

    private long startOf(long frame) {
        if (frame == 0 || frame == frames) {
            return frame == 0 ? 0 : tableStart;
        }
        long before = frame - 1;
        if (compressed.getFrameEndsCount() > 0) {
            return compressed.getFrameEnds((int) before);
        }
        Window known = window;
        if (!known.has(before)) {
            known = new Window(
                    before, ByteBuffer.allocate(Math.clamp(framesWanted - before, 1, WINDOW_FRAMES) * Long.BYTES));
            blob.read(tableStart + before * Long.BYTES, known.ends());
            window = known;
        }
        long end = known.ends().getLong((int) (before - known.first()) * Long.BYTES);
        if (end <= 0 || end >= tableStart) {
            throw altered(before);
        }
        return end;
    }

    @Override
    public void read(long offset, ByteBuffer into) {
        for (long position = offset; into.hasRemaining(); ) {
            long first = position / FRAME_BYTES;
            int count = (int) Math.min(SPAN_FRAMES, Compression.frames(position + into.remaining()) - first);
            long[] starts = new long[count + 1];
            for (int i = 0; i <= count; i++) {
                starts[i] = startOf(first + i);
                if (i > 0 && (starts[i] <= starts[i - 1] || starts[i] - starts[i - 1] > FRAME_BYTES)) {
                    throw altered(first + i - 1);
                }
            }
            byte[] span = SPANS.take();
            try {
                blob.read(starts[0], ByteBuffer.wrap(span, 0, (int) (starts[count] - starts[0])));
                for (int i = 0; i < count; i++) {
                    position += expand(
                            span, (int) (starts[i] - starts[0]), (int) (starts[i + 1] - starts[i]), position, into);
                }
            } finally {
                SPANS.give(span);
            }
        }
    }

    /** Copies out of the frame that holds this position of the original, and returns how many bytes. */
    private int expand(byte[] span, int at, int length, long position, ByteBuffer into) {
        int skip = (int) (position % FRAME_BYTES);
        int originalBytes = (int) Math.min(FRAME_BYTES, size - (position - skip));
        int count = Math.min(into.remaining(), originalBytes - skip);
        if (length == originalBytes) {
            into.put(span, at + skip, count);
            return count;
        }
        try (Codec codec = Codec.borrow()) {
            if (codec.decompress(span, at, length) != originalBytes) {
                throw altered(position / FRAME_BYTES);
            }
            into.put(codec.plain, skip, count);
            return count;
        }
    }

    private static StoreException altered(long frame) {
        return new StoreException(
                Reason.DATA_LOST, "The object's compressed bytes were altered, in frame " + frame + ".");
    }
}
