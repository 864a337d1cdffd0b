package io.tarn.metadata;

import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Point;
import java.util.Arrays;
import java.util.NavigableSet;
import java.util.TreeSet;

/** Gathers the least keys of a range from any number of sources, in bounded memory. Its end shrinks as it fills. */
final class KeyPage {
    private static final int MOST_KEYS = 4096;

    private final View view;
    private final byte[] start;
    private final NavigableSet<byte[]> keys = new TreeSet<>(Arrays::compareUnsigned);
    private byte[] end;

    KeyPage(View view, byte[] start, byte[] end) {
        this.view = view;
        this.start = start;
        this.end = end;
    }

    NavigableSet<byte[]> keys() {
        return keys;
    }

    /** The page has every key that its sources have below this. */
    byte[] end() {
        return end;
    }

    /** The keys that changed after one epoch, up to and including another. */
    void addChanged(long branch, long afterEpoch, long upToEpoch) {
        if (afterEpoch >= upToEpoch) {
            return;
        }
        Rows first = new Rows(branch, start);
        try (Cursor changed = view.scan(first.changedKey(afterEpoch + 1), Rows.changedFrom(branch, upToEpoch + 1))) {
            while (changed.valid()) {
                long epoch = Key.numberAt(changed.key(), Table.SECOND);
                byte[] key = Rows.keyOfChanged(changed.key());
                if (Arrays.compareUnsigned(key, start) < 0) {
                    changed.seek(first.changedKey(epoch));
                } else if (add(key)) {
                    changed.next();
                } else {
                    changed.seek(first.changedKey(epoch + 1));
                }
            }
        }
    }

    void addOwnRows(Point layer) {
        try (LayerCursor rows = new LayerCursor(view, layer, start, end)) {
            for (byte[] key = rows.lesserKey(null); key != null && add(key); key = rows.lesserKey(null)) {
                rows.take(key, false);
            }
        }
    }

    private boolean add(byte[] key) {
        if (Arrays.compareUnsigned(key, end) >= 0) {
            return false;
        }
        if (keys.add(key) && keys.size() > MOST_KEYS) {
            end = keys.removeLast();
        }
        return true;
    }
}
