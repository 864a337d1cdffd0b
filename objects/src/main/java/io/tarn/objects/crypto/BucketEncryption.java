package io.tarn.objects.crypto;

import com.google.protobuf.ByteString;
import io.tarn.metadata.Buckets;
import io.tarn.objects.Formats;
import io.tarn.objects.proto.DefaultEncryption;
import org.jspecify.annotations.Nullable;

/** How a bucket protects the objects that ask for nothing. */
public record BucketEncryption(Buckets buckets, String bucket) {
    private static final String SETTING = "encryption";

    public @Nullable DefaultEncryption get() {
        ByteString stored = buckets.settings(bucket).get(SETTING);
        return stored == null
                ? null
                : Formats.parse(
                        DefaultEncryption.parser(), stored, DefaultEncryption::getVersion, "The bucket's encryption");
    }

    /** Null removes it. */
    public void set(@Nullable DefaultEncryption rule) {
        buckets.putSetting(
                bucket,
                SETTING,
                rule == null
                        ? null
                        : rule.toBuilder().setVersion(Formats.VERSION).build().toByteString());
    }

    public static Protection protectionOf(@Nullable DefaultEncryption rule) {
        return rule == null ? Protection.NONE : new Protection(rule.getMode(), rule.getKeyName(), "");
    }
}
