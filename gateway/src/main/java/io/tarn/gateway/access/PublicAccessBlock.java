package io.tarn.gateway.access;

import com.google.protobuf.ByteString;
import io.tarn.gateway.admin.Json;
import io.tarn.metadata.Documents;
import io.tarn.metadata.Namespace;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a bucket, or the whole store, does not allow to be public. */
public record PublicAccessBlock(Set<Flag> flags) {
    public static final PublicAccessBlock NONE = new PublicAccessBlock(Set.of());

    private static final String KIND = "access";

    public enum Flag {
        BlockPublicAcls,
        IgnorePublicAcls,
        BlockPublicPolicy,
        RestrictPublicBuckets
    }

    public boolean has(Flag flag) {
        return flags.contains(flag);
    }

    public static PublicAccessBlock ofStore(Namespace namespace) {
        ByteString bytes = stored(namespace);
        return bytes != null ? decode(bytes) : NONE;
    }

    public void applyToStore(Namespace namespace) {
        namespace
                .documents()
                .change(List.of(new Documents.Change(KIND, BucketRules.BLOCK, stored(namespace), encode())));
    }

    private static @Nullable ByteString stored(Namespace namespace) {
        return namespace.documents().get(KIND, BucketRules.BLOCK);
    }

    public Json toJson() {
        Json json = new Json();
        for (Flag flag : Flag.values()) {
            json.put(flag.name(), has(flag));
        }
        return json;
    }

    public static PublicAccessBlock of(Json json) {
        Set<Flag> flags = EnumSet.allOf(Flag.class);
        flags.removeIf(flag -> !json.flag(flag.name()));
        return new PublicAccessBlock(flags);
    }

    public ByteString encode() {
        return Stored.encode(toJson());
    }

    static PublicAccessBlock decode(ByteString bytes) {
        return of(Stored.decode(bytes));
    }
}
