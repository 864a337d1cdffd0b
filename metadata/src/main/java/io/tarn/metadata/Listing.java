package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.Key;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * One page of a listing, in the order of the keys' UTF-8 bytes.
 *
 * @param last the last key or common prefix on the page: where the next page starts after
 */
public record Listing<T>(List<Entry<T>> entries, List<String> commonPrefixes, boolean truncated, String last) {
    public record Entry<T>(String key, T value) {}

    /**
     * What to list. Empty strings ask for nothing special.
     *
     * @param after a key; or a common prefix, which is then not listed again
     * @param limit entries and common prefixes together
     */
    public record Query(String prefix, String delimiter, String after, int limit) {}

    /** What the page ends with, unless that is a common prefix. */
    public @Nullable T lastValue() {
        return !entries.isEmpty() && entries.getLast().key().equals(last)
                ? entries.getLast().value()
                : null;
    }

    /** Keys under the query's prefix, starting after its {@code after}. */
    interface Source<T> {
        boolean next();

        byte[] key();

        T value();

        /** The next call of {@link #next} gives the first key at or after this one. */
        void seek(byte[] key);
    }

    /** The first key that is under the prefix and later than {@code after}. */
    static byte[] start(byte[] prefix, byte[] after) {
        return Arrays.compareUnsigned(after, prefix) < 0 ? prefix : Key.after(after);
    }

    static <T> Listing<T> of(Query query, Source<T> source, UnaryOperator<T> show) {
        List<Entry<T>> entries = new ArrayList<>();
        List<String> prefixes = new ArrayList<>();
        String last = "";
        while (query.limit() > 0 && source.next()) {
            String key = new String(source.key(), UTF_8);
            int cut = query.delimiter().isEmpty()
                    ? -1
                    : key.indexOf(query.delimiter(), query.prefix().length());
            String name =
                    cut < 0 ? key : key.substring(0, cut + query.delimiter().length());
            if (cut >= 0) {
                source.seek(Key.afterPrefix(name.getBytes(UTF_8)));
                if (query.after().startsWith(name)) {
                    continue;
                }
            }
            if (entries.size() + prefixes.size() == query.limit()) {
                return new Listing<>(entries, prefixes, true, last);
            }
            if (cut < 0) {
                entries.add(new Entry<>(key, show.apply(source.value())));
            } else {
                prefixes.add(name);
            }
            last = name;
        }
        return new Listing<>(entries, prefixes, false, last);
    }
}
