package io.tarn.metadata;

import io.tarn.cluster.Key;
import io.tarn.metadata.proto.StoredObject;
import java.util.HexFormat;
import java.util.regex.Pattern;

/**
 * The row keys of all versions but current objects. They start with FF, which no UTF-8 key does, so listings of current
 * objects never meet them.
 *
 * <pre>
 * FF | text(key) | 0               the latest version, if that is a delete marker
 * FF | text(key) | 1               the null version, if that is noncurrent
 * FF | text(key) | 2 | ~sequence   the other noncurrent versions, newest first
 * </pre>
 *
 * So the latest version, and any version by its id, is found without a scan.
 */
final class VersionKeys {
    static final String NULL_ID = "null";
    static final byte[] FIRST = {(byte) 0xFF};

    private static final Pattern ID = Pattern.compile("[0-7][0-9a-f]{23}");

    private VersionKeys() {}

    /** The sequence, then the time, which keeps an id from an earlier store at this address from matching. */
    static String newId(long sequence, long seconds) {
        return HexFormat.of().toHexDigits(sequence) + HexFormat.of().toHexDigits((int) seconds);
    }

    /** -1 if this store could not have made the id. */
    static long sequenceOf(String id) {
        return ID.matcher(id).matches() ? HexFormat.fromHexDigitsToLong(id, 0, 16) : -1;
    }

    static boolean isOne(byte[] row) {
        return row.length > 0 && row[0] == FIRST[0];
    }

    /** The object's key, from the key of any row. */
    static byte[] keyOf(byte[] row) {
        return isOne(row) ? Key.textAt(row, 1) : row;
    }

    /** What the rows of all keys with this prefix start with. */
    static byte[] under(byte[] prefix) {
        return Key.in(0xFF).textPrefix(prefix).bytes();
    }

    static byte[] latestMarker(byte[] key) {
        return slot(key, 0).bytes();
    }

    static byte[] noncurrentNull(byte[] key) {
        return slot(key, 1).bytes();
    }

    static byte[] noncurrent(byte[] key, long sequence) {
        return slot(key, 2).number(~sequence).bytes();
    }

    static byte[] noncurrent(byte[] key, StoredObject version) {
        return version.getVersionId().isEmpty() ? noncurrentNull(key) : noncurrent(key, version.getSequence());
    }

    /** Above all of this key's rows, and below the next key's. */
    static byte[] end(byte[] key) {
        return slot(key, 3).bytes();
    }

    private static Key slot(byte[] key, int slot) {
        return Key.in(0xFF).text(key).tail(new byte[] {(byte) slot});
    }
}
