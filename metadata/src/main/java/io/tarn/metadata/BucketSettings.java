package io.tarn.metadata;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Lifecycle;
import io.tarn.metadata.proto.Settings;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Buckets' opaque settings. They have a row of their own, so that reading a bucket's record stays cheap. */
final class BucketSettings {
    private static final int MOST_CACHED_BYTES = 32 << 20;
    private static final int ENTRY_BYTES = 256;

    record Parsed(Map<String, ByteString> values, Expiry expiry) {
        static final Parsed NONE = new Parsed(Map.of(), Expiry.NONE);
    }

    // By revision. Those are never reused, so none goes stale.
    private final Cache<Long, Parsed> recent = Caffeine.newBuilder()
            .maximumWeight(MOST_CACHED_BYTES)
            .<Long, Parsed>weigher((_, parsed) -> ENTRY_BYTES
                    + parsed.values().values().stream()
                            .mapToInt(ByteString::size)
                            .sum())
            .executor(Runnable::run)
            .build();

    @Nullable
    Parsed cached(Bucket bucket) {
        return bucket.getSettingsRevision() == 0 ? Parsed.NONE : recent.getIfPresent(bucket.getSettingsRevision());
    }

    Parsed of(View view, Bucket bucket) {
        Parsed parsed = cached(bucket);
        if (parsed == null) {
            Map<String, ByteString> values =
                    Map.copyOf(stored(view, bucket.getId()).getValuesMap());
            Lifecycle lifecycle =
                    Buckets.parseSetting(values.getOrDefault(Expiry.SETTING, ByteString.EMPTY), Lifecycle.parser());
            parsed = new Parsed(values, new Expiry(lifecycle));
            recent.put(bucket.getSettingsRevision(), parsed);
        }
        return parsed;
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
