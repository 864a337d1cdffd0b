package io.tarn.cluster;

import io.tarn.cluster.StoreException.Reason;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One reader's view of a moment that the leader keeps.
 *
 * <p>A new leader does not have that moment, and a reader cannot be run again: it may have had effects. So the view
 * remembers what it has shown, and moves on to a newer moment if all of that is still true there.
 */
final class RemoteView implements View, AutoCloseable {
    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Shown(byte[] from, byte[] to, Span span) {}

    // Most scans want a row or two; listings want a thousand.
    private static final int FIRST_PAGE_ROWS = 32;
    private static final int MAX_PAGE_ROWS = 1024;
    private static final int MAX_REMEMBERED = 1000;
    private static final int MAX_MOVES = 3;

    private final RemoteDb db;
    private final Runnable sync;
    private final List<Shown> shown = new ArrayList<>();
    private RemoteDb.Epoch epoch;
    private int movesLeft;

    /** @param sync makes the leader keep a moment that is at least as new as any before */
    RemoteView(RemoteDb db, Runnable sync) {
        this(db, sync, MAX_MOVES);
    }

    private RemoteView(RemoteDb db, Runnable sync, int movesLeft) {
        this.db = db;
        this.sync = sync;
        this.movesLeft = movesLeft;
        this.epoch = db.enter();
    }

    @Override
    public byte @Nullable [] get(byte[] key) {
        return span(key, null, 1).get(key);
    }

    @Override
    public Cursor scan(byte[] from, byte[] to) {
        Cursor cursor = new PagedCursor(to);
        cursor.seek(from);
        return cursor;
    }

    private Span span(byte[] from, byte @Nullable [] to, int maxRows) {
        while (true) {
            Span span = epoch.cache.find(from, epoch.index);
            if (span == null) {
                span = db.fetch(epoch, from, to, maxRows);
            }
            if (span == null) {
                moveOn();
                continue;
            }
            if (shown.size() < MAX_REMEMBERED) {
                shown.add(new Shown(from, to == null ? Key.after(from) : span.endsAfter(to) ? to : span.to, span));
            } else {
                movesLeft = 0;
            }
            return span;
        }
    }

    private void moveOn() {
        if (movesLeft-- > 0) {
            sync.run();
            try (RemoteView newer = new RemoteView(db, sync, 0)) {
                if (shown.stream().allMatch(newer::agreesWith)) {
                    RemoteDb.Epoch old = epoch;
                    epoch = newer.epoch;
                    newer.epoch = old;
                    return;
                }
            }
        }
        throw new StoreException(Reason.UNAVAILABLE, "The metadata's leader changed during the read. Try again.");
    }

    private boolean agreesWith(Shown old) {
        Span span = old.span();
        try (Cursor rows = scan(old.from(), old.to())) {
            for (int at = span.placeOf(old.from()); at < span.placeOf(old.to()); at++, rows.next()) {
                if (!rows.valid()
                        || !Arrays.equals(rows.key(), span.keys[at])
                        || !Arrays.equals(rows.value(), span.values[at])) {
                    return false;
                }
            }
            return !rows.valid();
        }
    }

    @Override
    public void close() {
        epoch.leave();
    }

    private final class PagedCursor implements Cursor {
        private final byte[] to;
        private int pageRows = FIRST_PAGE_ROWS;
        // Null past the end.
        private @Nullable Span page;
        private int at;

        PagedCursor(byte[] to) {
            this.to = to;
        }

        @Override
        public void seek(byte[] key) {
            if (page != null && page.endsAfter(key) && Arrays.compareUnsigned(key, key()) >= 0) {
                settle(page, page.placeOf(key));
            } else {
                pageRows = FIRST_PAGE_ROWS;
                load(key);
            }
        }

        @Override
        public void next() {
            settle(current(), at + 1);
        }

        private void settle(Span span, int place) {
            if (!standOn(span, place)) {
                load(span.to);
            }
        }

        private void load(byte[] start) {
            page = null;
            for (byte[] from = start; Arrays.compareUnsigned(from, to) < 0; ) {
                Span span = span(from, to, pageRows);
                pageRows = Math.min(4 * pageRows, MAX_PAGE_ROWS);
                if (standOn(span, span.placeOf(from))) {
                    return;
                }
                from = span.to;
            }
        }

        /** False if the span has no more rows. */
        private boolean standOn(Span span, int place) {
            if (place == span.keys.length) {
                return false;
            }
            page = Arrays.compareUnsigned(span.keys[place], to) < 0 ? span : null;
            at = place;
            return true;
        }

        private Span current() {
            if (page == null) {
                throw new IllegalStateException("the cursor is past its end");
            }
            return page;
        }

        @Override
        public boolean valid() {
            return page != null;
        }

        @Override
        public byte[] key() {
            return current().keys[at];
        }

        @Override
        public byte[] value() {
            return current().values[at];
        }

        @Override
        public void close() {
            page = null;
        }
    }
}
