package io.tarn.metadata;

import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Point;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The points in which a key is looked for, nearest first. Grafts make them depend on the key.
 *
 * @param until the same points serve every later key below this one
 */
@SuppressWarnings("ArrayRecordComponent")
record Layers(List<Point> points, byte[] until) {
    /** Above the key of every row. */
    static final byte[] END = {(byte) 0xFF, (byte) 0xFF};

    static Layers of(View view, Point top, byte[] key) {
        List<Point> points = new ArrayList<>();
        boolean isVersion = VersionKeys.isOne(key);
        byte[] until = isVersion ? END : VersionKeys.FIRST;
        for (Point point = top; point != null; ) {
            points.add(point);
            Branch branch = Branches.get(view, point.getBranch());
            point = branch.hasParent() && !(isVersion && branch.getParentIsForeign()) ? branch.getParent() : null;
            if (branch.hasGraft()) {
                byte[] grafted = branch.getGraftPrefix().toByteArray();
                byte[] prefix = isVersion ? VersionKeys.under(grafted) : grafted;
                if (startsWith(key, prefix)) {
                    point = isVersion && branch.getGraftIsForeign() ? null : branch.getGraft();
                    until = min(until, endOf(prefix));
                } else if (Arrays.compareUnsigned(key, prefix) < 0) {
                    until = min(until, prefix);
                }
            }
        }
        return new Layers(points, until);
    }

    /** The least key above all that start with the prefix. The empty prefix covers current objects only. */
    static byte[] endOf(byte[] prefix) {
        if (prefix.length == 0) {
            return VersionKeys.FIRST;
        }
        return Arrays.equals(prefix, VersionKeys.FIRST) ? END : Key.afterPrefix(prefix);
    }

    static boolean startsWith(byte[] key, byte[] prefix) {
        return key.length >= prefix.length && Arrays.equals(key, 0, prefix.length, prefix, 0, prefix.length);
    }

    static byte[] min(byte[] a, byte[] b) {
        return Arrays.compareUnsigned(a, b) <= 0 ? a : b;
    }
}
