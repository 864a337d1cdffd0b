package io.tarn.objects.zstd;

import static io.tarn.objects.zstd.Compression.FRAME_BYTES;

import io.tarn.metadata.proto.Compressed;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Compresses an upload within the buffer that goes to the disks. The originals of as many frames as fit are read into
 * it, and each is written back towards the front, so bytes that stay as they are need no copy. A frame that may straddle
 * two buffers waits in one of its own.
 */
public final class Compressor {
    private static final int SMALLEST_TRIED_BYTES = 256;
    // A frame pays if it shrinks by an eighth.
    private static final int WORTHWHILE_FRACTION = 8;
    // After each miss in a row, twice as many frames pass untried. So noise costs one try in 2 MiB.
    private static final int MOST_SKIPPED = 31;

    private final Consumer<ByteBuffer> original;
    private final long mostBytes;
    private ByteBuffer waiting = ByteBuffer.allocate(0);
    // Each frame's stored length, less one.
    private char[] lengths = new char[Compression.MOST_FRAMES_IN_ROW];
    private int frames;
    private long size;
    private long savedBytes;
    private int skipped;
    private int toSkip;
    private boolean ended;
    private int framesInTable;
    private long endInTable;

    /** Takes a source that fills a buffer, unless it has come to its end. */
    public Compressor(Consumer<ByteBuffer> original, long mostBytes) {
        this.original = original;
        this.mostBytes = mostBytes;
    }

    /** Fills the buffer with the blob's next bytes, unless they end first. */
    public void fill(ByteBuffer into) {
        while (into.hasRemaining()) {
            if (waiting.hasRemaining()) {
                int count = Math.min(waiting.remaining(), into.remaining());
                into.put(waiting.slice(waiting.position(), count));
                waiting.position(waiting.position() + count);
            } else if (!ended && into.remaining() >= Math.min(FRAME_BYTES, mostBytes - size)) {
                takeFrames(into);
            } else if (!ended) {
                takeFrames(emptyWaiting());
                waiting.flip();
            } else if (hasTable() && framesInTable < frames) {
                for (emptyWaiting(); framesInTable < frames && waiting.hasRemaining(); framesInTable++) {
                    endInTable += lengths[framesInTable] + 1;
                    waiting.putLong(endInTable);
                }
                waiting.flip();
            } else {
                return;
            }
        }
    }

    private ByteBuffer emptyWaiting() {
        if (waiting.capacity() == 0) {
            waiting = ByteBuffer.allocate((int) Math.min(FRAME_BYTES, mostBytes));
        }
        return waiting.clear();
    }

    private void takeFrames(ByteBuffer into) {
        int start = into.position();
        long left = mostBytes - size;
        ByteBuffer run =
                into.slice(start, left <= into.remaining() ? (int) left : into.remaining() / FRAME_BYTES * FRAME_BYTES);
        original.accept(run);
        size += run.position();
        ended = run.hasRemaining() || size == mostBytes;
        for (int at = 0; at < run.position(); at += FRAME_BYTES) {
            ByteBuffer frame = run.slice(at, Math.min(FRAME_BYTES, run.position() - at));
            int before = into.position();
            if (!compress(frame, into)) {
                if (before == start + at) {
                    into.position(before + frame.remaining());
                } else {
                    into.put(frame);
                }
            }
            if (frames == lengths.length) {
                lengths = Arrays.copyOf(lengths, 2 * frames);
            }
            lengths[frames++] = (char) (into.position() - before - 1);
        }
    }

    /** False, with nothing written, if it would not pay. */
    private boolean compress(ByteBuffer frame, ByteBuffer into) {
        int length = frame.remaining();
        if (length < SMALLEST_TRIED_BYTES || skipped++ < toSkip) {
            return false;
        }
        skipped = 0;
        try (Codec codec = Codec.borrow()) {
            frame.get(0, codec.plain, 0, length);
            int packed = codec.compress(length);
            if (packed > length - length / WORTHWHILE_FRACTION) {
                toSkip = Math.min(MOST_SKIPPED, 2 * toSkip + 1);
                return false;
            }
            toSkip = 0;
            savedBytes += length - packed;
            into.put(codec.packed, 0, packed);
            return true;
        }
    }

    private boolean hasTable() {
        return savedBytes > 0 && Compression.tableBytes(size) > 0;
    }

    /** What the row must keep, once the blob has ended. Null if the blob is just the original. */
    public @Nullable Compressed result() {
        if (savedBytes == 0) {
            return null;
        }
        Compressed.Builder result = Compressed.newBuilder()
                .setFormat(Compression.FORMAT)
                .setSavedBytes(savedBytes - Compression.tableBytes(size));
        for (int frame = 0, end = 0; frame < frames && !hasTable(); frame++) {
            end += lengths[frame] + 1;
            result.addFrameEnds(end);
        }
        return result.build();
    }
}
