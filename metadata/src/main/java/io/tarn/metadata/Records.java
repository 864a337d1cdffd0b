package io.tarn.metadata;

import com.google.protobuf.Parser;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Reading records that must exist, and runs of them. */
final class Records {
    private Records() {}

    static <T> T require(View view, byte[] key, Parser<T> parser) {
        T record = view.get(key, parser);
        if (record == null) {
            throw new IllegalStateException("no record at " + HexFormat.of().formatHex(key));
        }
        return record;
    }

    static <T> List<T> under(View view, byte[] prefix, Parser<T> parser) {
        return under(view, prefix, prefix, Integer.MAX_VALUE, parser);
    }

    /** At most {@code limit} records under the prefix, starting at {@code from}. */
    static <T> List<T> under(View view, byte[] prefix, byte[] from, int limit, Parser<T> parser) {
        List<T> records = new ArrayList<>();
        try (Cursor cursor = view.scan(from, Key.afterPrefix(prefix))) {
            for (; cursor.valid() && records.size() < limit; cursor.next()) {
                records.add(cursor.value(parser));
            }
        }
        return records;
    }

    /** At most {@code limit} keys, from {@code from} up to but not including {@code to}. */
    static List<byte[]> keys(View view, byte[] from, byte[] to, int limit) {
        List<byte[]> keys = new ArrayList<>();
        try (Cursor cursor = view.scan(from, to)) {
            while (cursor.valid()) {
                keys.add(cursor.key());
                if (keys.size() == limit) {
                    break;
                }
                cursor.next();
            }
        }
        return keys;
    }

    static List<byte[]> keysUnder(View view, byte[] prefix, int limit) {
        return keys(view, prefix, Key.afterPrefix(prefix), limit);
    }
}
