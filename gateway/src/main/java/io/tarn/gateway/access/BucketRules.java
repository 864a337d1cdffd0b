package io.tarn.gateway.access;

import com.google.protobuf.ByteString;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.policy.Policy;
import io.tarn.metadata.Namespace;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The settings of a bucket that bear on access. Each is stored under its own name, as versioned JSON. */
public record BucketRules(
        @Nullable Policy policy,
        boolean policyIsPublic,
        Acl acl,
        @Nullable PublicAccessBlock block,
        @Nullable Ownership ownership) {
    public static final String POLICY = "policy";
    public static final String ACL = "acl";
    public static final String BLOCK = "publicAccessBlock";
    public static final String OWNERSHIP = "ownership";

    static final BucketRules PRIVATE = new BucketRules(null, false, Acl.PRIVATE, null, null);

    /** There is one account, which owns every object. So all that these change is whether ACLs count. */
    public enum Ownership {
        BucketOwnerEnforced,
        BucketOwnerPreferred,
        ObjectWriter;

        public ByteString encode() {
            return Stored.encode(new Json().put(OWNERSHIP, this));
        }
    }

    static BucketRules of(Map<String, ByteString> settings) {
        Policy policy = settings.containsKey(POLICY) ? decodePolicy(Stored.decode(settings.get(POLICY))) : null;
        return new BucketRules(
                policy,
                policy != null && policy.isPublic(),
                Acl.decode(settings.getOrDefault(ACL, ByteString.EMPTY), Acl.OF_BUCKET),
                settings.containsKey(BLOCK) ? PublicAccessBlock.decode(settings.get(BLOCK)) : null,
                settings.containsKey(OWNERSHIP)
                        ? Ownership.valueOf(
                                Stored.decode(settings.get(OWNERSHIP)).text(OWNERSHIP))
                        : null);
    }

    public boolean usesAcls() {
        return ownership != Ownership.BucketOwnerEnforced;
    }

    /** By the bucket's own block, or the store's. */
    public boolean blocks(PublicAccessBlock.Flag flag, Namespace namespace) {
        return (block != null && block.has(flag))
                || PublicAccessBlock.ofStore(namespace).has(flag);
    }

    /** With the IDs that its principals have now: see {@link Policy#bound}. */
    public static ByteString encodePolicy(Policy policy, Map<String, String> idsByArn) {
        Json ids = new Json();
        idsByArn.forEach(ids::put);
        return Stored.encode(new Json().put(POLICY, policy.text()).put("ids", ids));
    }

    private static Policy decodePolicy(Json stored) {
        Json ids = stored.object("ids");
        return Policy.parse(stored.text(POLICY), Policy.Kind.BUCKET)
                .bound(ids.names().stream().collect(Collectors.toMap(arn -> arn, ids::text)));
    }
}
