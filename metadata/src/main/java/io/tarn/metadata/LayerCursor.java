package io.tarn.metadata;

import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Row;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Walks one branch's own rows, current and old together, as one epoch sees them. */
final class LayerCursor implements AutoCloseable {
    // Stepping is cheaper than seeking for the few versions that most keys have.
    private static final int STEPS_BEFORE_SEEK = 6;

    private final Point point;
    private final Cursor current;
    private final @Nullable Cursor history;
    private byte @Nullable [] currentKey;
    private byte @Nullable [] historyKey;

    LayerCursor(View view, Point point, byte[] from, byte[] to) {
        this.point = point;
        current = view.scan(rows(from).currentKey(), rows(to).currentKey());
        history = point.getEpoch() == Branches.HEAD
                ? null
                : view.scan(rows(from).historyMarker(), rows(to).historyMarker());
        loadCurrentKey();
        loadHistoryKey();
    }

    void seek(byte[] key) {
        if (currentKey != null && Arrays.compareUnsigned(currentKey, key) < 0) {
            current.seek(rows(key).currentKey());
            loadCurrentKey();
        }
        if (history != null && historyKey != null && Arrays.compareUnsigned(historyKey, key) < 0) {
            history.seek(rows(key).historyMarker());
            loadHistoryKey();
        }
    }

    /** The least of this cursor's next key and the one given. Null is above all. */
    byte @Nullable [] lesserKey(byte @Nullable [] other) {
        return lesser(lesser(other, currentKey), historyKey);
    }

    /** Moves past the key. Returns its row, if that is wanted and the epoch sees one. */
    @Nullable
    Row take(byte[] key, boolean wanted) {
        Row seen = null;
        if (Arrays.equals(currentKey, key)) {
            Row row = wanted ? current.value(Row.parser()) : null;
            seen = row != null && row.getBorn() <= point.getEpoch() ? row : null;
            current.next();
            loadCurrentKey();
        }
        if (history != null && Arrays.equals(historyKey, key)) {
            byte[] marker = history.key();
            if (wanted && seen == null) {
                advance(history, rows(key).historyKey(point.getEpoch()));
                Row row = history.valid() && Layers.startsWith(history.key(), marker)
                        ? history.value(Row.parser())
                        : null;
                seen = row != null && point.getEpoch() < row.getDied() ? row : null;
            }
            advance(history, Key.afterPrefix(marker));
            loadHistoryKey();
        }
        return seen;
    }

    private static void advance(Cursor cursor, byte[] to) {
        for (int steps = 0; cursor.valid() && Arrays.compareUnsigned(cursor.key(), to) < 0; steps++) {
            if (steps < STEPS_BEFORE_SEEK) {
                cursor.next();
            } else {
                cursor.seek(to);
            }
        }
    }

    private void loadCurrentKey() {
        currentKey = current.valid() ? Key.tailAt(current.key(), Table.SECOND) : null;
    }

    private void loadHistoryKey() {
        historyKey = history != null && history.valid() ? Key.textAt(history.key(), Table.SECOND) : null;
    }

    private Rows rows(byte[] key) {
        return new Rows(point.getBranch(), key);
    }

    private static byte @Nullable [] lesser(byte @Nullable [] a, byte @Nullable [] b) {
        if (a == null) {
            return b;
        }
        return b == null ? a : Layers.min(a, b);
    }

    @Override
    public void close() {
        current.close();
        if (history != null) {
            history.close();
        }
    }
}
