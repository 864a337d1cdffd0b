package io.tarn.objects;

import io.tarn.cache.BlobRef;
import io.tarn.cache.CacheGroup;
import io.tarn.cache.CacheGroup.Source;
import io.tarn.metadata.Located;
import io.tarn.metadata.Located.Piece;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongConsumer;

/**
 * Fetches into the cache what a sequential reader will want next: the rest of its own range, and beyond that only if
 * the range starts where an earlier one ended.
 */
final class ReadAhead implements AutoCloseable {
    static final LongConsumer NONE = _ -> {};

    private static final int WINDOW_BYTES = 2 << 20;
    private static final int MOST_UNDER_WAY = 256;
    private static final int SLOT_BITS = 12;

    private final CacheGroup cache;
    private final BackEnd backEnd;
    private final Semaphore underWay = new Semaphore(MOST_UNDER_WAY);
    // A hash of the blob and end of recent ranges. A clash costs one window, read in vain or not read.
    private final AtomicLongArray ends = new AtomicLongArray(1 << SLOT_BITS);

    ReadAhead(CacheGroup cache, BackEnd backEnd) {
        this.cache = cache;
        this.backEnd = backEnd;
    }

    /** What the content's reader calls before each read, with the position at which that read will end. */
    LongConsumer plan(Located found, Content content) {
        ByteRange range = content.range();
        long size = found.object().getSize();
        boolean follows = size > Content.CHUNK_BYTES && follows(found.object().getBlob(), range, size);
        if (!follows && (content.source() == Source.HIT || range.length() <= Content.CHUNK_BYTES)) {
            return NONE;
        }
        long limit = follows ? Math.min(size, range.end() + WINDOW_BYTES) : range.end();
        return new Window(
                content, BlobShape.of(found.object()), found.pieces(range.offset(), limit - range.offset()), limit);
    }

    private boolean follows(long blob, ByteRange range, long size) {
        if (range.end() < size) {
            long end = mark(blob, range.end());
            ends.set(slot(end), end);
        }
        long start = mark(blob, range.offset());
        return range.offset() > 0 && range.length() > 0 && ends.compareAndSet(slot(start), start, 0);
    }

    private static long mark(long blob, long position) {
        return (blob * 0xBF58476D1CE4E5B9L + position) * 0x9E3779B97F4A7C15L;
    }

    private static int slot(long mark) {
        return (int) (mark >>> (Long.SIZE - SLOT_BITS));
    }

    private final class Window implements LongConsumer {
        private final Content content;
        private final BlobShape shape;
        private final List<Piece> pieces;
        private final long limit;
        private int index;
        private long askedUpTo;

        Window(Content content, BlobShape shape, List<Piece> pieces, long limit) {
            this.content = content;
            this.shape = shape;
            this.pieces = pieces;
            this.limit = limit;
        }

        @Override
        public void accept(long readEnd) {
            long end = Math.min(limit, readEnd + WINDOW_BYTES);
            for (askedUpTo = Math.max(askedUpTo, readEnd); askedUpTo < end; ) {
                while (pieces.get(index).end() <= askedUpTo) {
                    index++;
                }
                Piece piece = pieces.get(index);
                fetch(shape.blob(piece), content.span(index, piece, askedUpTo, end));
                askedUpTo = Math.min(end, piece.end());
            }
        }
    }

    /** A fetch may outlive its reader, so it holds the containers for itself. */
    private void fetch(BlobRef blob, ByteRange span) {
        if (underWay.tryAcquire()) {
            cache.prefetch(blob, span.offset(), span.length(), backEnd.whereverIs(blob.id()), underWay::release);
        }
    }

    /** Waits for the fetches under way. */
    @Override
    public void close() {
        underWay.acquireUninterruptibly(MOST_UNDER_WAY);
        underWay.release(MOST_UNDER_WAY);
    }
}
