package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Tag;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What differs between two points. Only keys that could differ are looked at: those written in a branch that the two
 * don't share, and those changed between their epochs in the first that they do. If they share none, that is all keys.
 */
public final class Diffs {
    /** Added if there is no {@code before}, removed if there is no {@code after}, and otherwise changed. */
    public record Change(
            String key,
            @Nullable StoredObject before,
            @Nullable StoredObject after) {
        public boolean isOfTagsOnly() {
            return same(before, after);
        }
    }

    private final Log log;

    Diffs(Log log) {
        this.log = log;
    }

    /** A row that is not the very same on both sides. */
    interface RowChanges {
        void accept(byte[] row, @Nullable StoredObject before, @Nullable StoredObject after);
    }

    /** Compares the current objects of two snapshots or buckets at one moment, in key order. The consumer may block or throw. */
    public void between(String from, String to, String prefix, Consumer<Change> changes) {
        log.read(view -> {
            rows(
                    view,
                    Buckets.pointOf(view, from),
                    Buckets.pointOf(view, to),
                    prefix.getBytes(UTF_8),
                    (key, before, after) -> {
                        if (!same(before, after)) {
                            changes.accept(new Change(new String(key, UTF_8), before, after));
                        }
                    });
            return null;
        });
    }

    /** The next changes after a key, in key order, and none at the end. Unlike {@link #between}, it counts tags. */
    public List<Change> page(String from, String to, String afterKey) {
        return log.read(view -> {
            Point older = Buckets.pointOf(view, from);
            Point newer = Buckets.pointOf(view, to);
            List<Change> page = new ArrayList<>();
            byte[] start = Key.after(afterKey.getBytes(UTF_8));
            byte[] end = Layers.endOf(new byte[0]);
            while (page.isEmpty() && Arrays.compareUnsigned(start, end) < 0) {
                start = someRows(view, older, newer, start, end, (key, before, after) -> {
                    if (!same(before, after) || !tagsOf(before).equals(tagsOf(after))) {
                        page.add(new Change(new String(key, UTF_8), before, after));
                    }
                });
            }
            return page;
        });
    }

    static void rows(View view, Point from, Point to, byte[] prefix, RowChanges changes) {
        byte[] end = Layers.endOf(prefix);
        for (byte[] start = prefix; Arrays.compareUnsigned(start, end) < 0; ) {
            start = someRows(view, from, to, start, end, changes);
        }
    }

    /** Looks at a bounded number of keys, and returns where it stopped. */
    private static byte[] someRows(View view, Point from, Point to, byte[] start, byte[] end, RowChanges changes) {
        Layers a = Layers.of(view, from, start);
        Layers b = Layers.of(view, to, start);
        KeyPage suspects = new KeyPage(view, start, Layers.min(end, Layers.min(a.until(), b.until())));
        addSuspects(suspects, a.points(), b.points());
        addSuspects(suspects, b.points(), a.points());
        for (byte[] key : suspects.keys()) {
            StoredObject before = Rows.findIn(view, a.points(), key);
            StoredObject after = Rows.findIn(view, b.points(), key);
            if (!Objects.equals(before, after)) {
                changes.accept(key, before, after);
            }
        }
        return suspects.end();
    }

    private static List<Tag> tagsOf(@Nullable StoredObject object) {
        return object == null ? List.of() : object.getTagsList();
    }

    /** Adds the keys that were written in {@code mine} and that {@code theirs} may not have seen. */
    private static void addSuspects(KeyPage suspects, List<Point> mine, List<Point> theirs) {
        for (Point layer : mine) {
            for (Point shared : theirs) {
                if (shared.getBranch() == layer.getBranch()) {
                    suspects.addChanged(layer.getBranch(), shared.getEpoch(), layer.getEpoch());
                    return;
                }
            }
            suspects.addOwnRows(layer);
        }
    }

    private static boolean same(@Nullable StoredObject a, @Nullable StoredObject b) {
        if (a == null || b == null) {
            return a == null && b == null;
        }
        return sameBytes(a, b)
                && Set.copyOf(a.getHeadersList()).equals(Set.copyOf(b.getHeadersList()))
                && a.getInputsList().equals(b.getInputsList());
    }

    /** The same blob, or the same bytes uploaded again as far as the ETag and checksum can tell. */
    static boolean sameBytes(StoredObject a, StoredObject b) {
        return a.getBlob() == b.getBlob()
                || (a.getSize() == b.getSize()
                        && a.getMd5().equals(b.getMd5())
                        && a.getChecksum().equals(b.getChecksum()));
    }
}
