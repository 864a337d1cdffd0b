package io.tarn.cluster;

import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;

/**
 * Spans that do not overlap, each unchanged from its own index up to the newest that this process knows. A single row,
 * present or not, is a span too. Lookups take no lock; changes need the owner's. Eviction is CLOCK, in key order.
 */
final class SpanCache {
    private final ConcurrentSkipListMap<byte[], Span> spans = new ConcurrentSkipListMap<>(Arrays::compareUnsigned);
    private final long maxBytes;
    private long bytes;
    private byte[] hand = {};

    SpanCache(long maxBytes) {
        this.maxBytes = maxBytes;
    }

    /** The span that covers the key, if it was already the same at this index. */
    @Nullable
    Span find(byte[] key, long index) {
        Span span = covering(key);
        if (span == null || span.index > index) {
            return null;
        }
        if (!span.used) {
            span.used = true;
        }
        return span;
    }

    private @Nullable Span covering(byte[] key) {
        Map.Entry<byte[], Span> floor = spans.floorEntry(key);
        return floor != null && floor.getValue().endsAfter(key) ? floor.getValue() : null;
    }

    void invalidate(byte[] key) {
        Span span = covering(key);
        if (span != null) {
            remove(span);
        }
    }

    void add(Span span) {
        invalidate(span.from);
        spans.subMap(span.from, span.to).values().forEach(this::remove);
        spans.put(span.from, span);
        for (bytes += span.bytes(); bytes > maxBytes; ) {
            Map.Entry<byte[], Span> next = spans.higherEntry(hand);
            Span candidate = (next == null ? spans.firstEntry() : next).getValue();
            hand = candidate.from;
            if (!candidate.used) {
                remove(candidate);
            }
            candidate.used = false;
        }
    }

    private void remove(Span span) {
        spans.remove(span.from);
        bytes -= span.bytes();
    }
}
