package io.tarn.metadata;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Settings;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/** Buckets' opaque settings. They have a row of their own, so that reading a bucket's record stays cheap. */
final class BucketSettings {
    private static final int MOST_CACHED_BYTES = 32 << 20;
    private static final int ENTRY_BYTES = 256;

    // By revision. Those are never reused, so none goes stale.
    private final Cache<Long, Map<String, ByteString>> recent = Caffeine.newBuilder()
            .maximumWeight(MOST_CACHED_BYTES)
            .<Long, Map<String, ByteString>>weigher((_, values) -> ENTRY_BYTES
                    + values.values().stream().mapToInt(ByteString::size).sum())
            .executor(Runnable::run)
            .build();

    Map<String, ByteString> of(View view, Bucket bucket) {
        if (bucket.getSettingsRevision() == 0) {
            return Map.of();
        }
        // Not computed inside the cache, which would hold its lock through a read that may be remote.
        Map<String, ByteString> values = recent.getIfPresent(bucket.getSettingsRevision());
        if (values == null) {
            values = Map.copyOf(stored(view, bucket.getId()).getValuesMap());
            recent.put(bucket.getSettingsRevision(), values);
        }
        return values;
    }

    /** The caller saves the bucket. */
    static void change(Transaction tx, Bucket.Builder bucket, UnaryOperator<Settings.Builder> change) {
        tx.put(
                Table.SETTINGS.row(bucket.getId()),
                change.apply(stored(tx, bucket.getId()).toBuilder()).build());
        bucket.setSettingsRevision(Table.SETTINGS.nextId(tx));
    }

    private static Settings stored(View view, long bucket) {
        return Objects.requireNonNullElse(
                view.get(Table.SETTINGS.row(bucket), Settings.parser()), Settings.getDefaultInstance());
    }
}
