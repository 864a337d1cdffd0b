package io.tarn.objects;

import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** Long lists, read a page at a time as they are needed. */
public final class Pages {
    private Pages() {}

    /** Asks for the page after each page's last key, until one is empty. */
    public static <K, T> Stream<T> after(K key, Function<K, List<T>> page, Function<T, K> keyOf) {
        return Stream.iterate(
                        page.apply(key), items -> !items.isEmpty(), items -> page.apply(keyOf.apply(items.getLast())))
                .flatMap(List::stream);
    }
}
