package io.tarn.metadata;

import com.google.protobuf.Parser;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.View;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;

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
        return collect(view, from, Key.afterPrefix(prefix), limit, row -> row.value(parser));
    }

    static List<byte[]> keys(View view, byte[] from, byte[] to, int limit) {
        return collect(view, from, to, limit, Cursor::key);
    }

    static List<byte[]> keysUnder(View view, byte[] prefix) {
        return keys(view, prefix, Key.afterPrefix(prefix), Integer.MAX_VALUE);
    }

    /** Something of each of at most {@code limit} rows, from {@code from} up to but not including {@code to}. */
    static <T> List<T> collect(View view, byte[] from, byte[] to, int limit, Function<Cursor, T> part) {
        List<T> parts = new ArrayList<>();
        try (Cursor rows = view.scan(from, to)) {
            while (rows.valid() && parts.size() < limit) {
                parts.add(part.apply(rows));
                // The step after the last could cross any number of deleted rows.
                if (parts.size() < limit) {
                    rows.next();
                }
            }
        }
        return parts;
    }
}
