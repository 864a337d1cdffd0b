package io.tarn.gateway.access;

import io.tarn.cluster.Freshness;
import io.tarn.gateway.access.PublicAccessBlock.Flag;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.policy.ConditionKey;
import io.tarn.gateway.policy.Facts;
import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.policy.Question;
import io.tarn.gateway.policy.Verdict;
import io.tarn.metadata.Names;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Tag;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Weighs one need in AWS's order: a Deny anywhere wins; a session's policy must allow; and then an Allow from the
 * caller's policies, the bucket's policy or an ACL is enough.
 *
 * <p>It first tries without the object, counting whatever depends on that against the caller. A yes then holds for any
 * object, and nothing more is read. Only a no that the object could overturn is weighed again with it.
 */
final class Judgement implements Facts {
    private final Namespace namespace;
    private final RequestFacts request;
    private final BucketRules rules;
    private final Need need;
    private @Nullable StoredObject object;
    private boolean objectMatters;

    Judgement(Namespace namespace, RequestFacts request, BucketRules rules, Need need) {
        this.namespace = namespace;
        this.request = request;
        this.rules = rules;
        this.need = need;
    }

    /** What the caller's own policies say. Outside its session's policy, all is denied. */
    static Verdict byIdentity(Identity who, Question question) {
        List<Policy> limits = who.sessionPolicies();
        if (limits != null && Policy.evaluate(limits, question) != Verdict.ALLOW) {
            return Verdict.DENY;
        }
        return who.kind() == Identity.Kind.ROOT ? Verdict.ALLOW : Policy.evaluate(who.policies(), question);
    }

    boolean allowsAnyObject() {
        return allows(null);
    }

    /** After a no from {@link #allowsAnyObject}. */
    boolean dependsOnObject() {
        return objectMatters && need.kind() == Need.Kind.OBJECT;
    }

    /** An object in a snapshot must be allowed both as it was and as the live bucket has it now. */
    boolean allowsObject(StoredObject found) {
        return allows(found) && (!Names.isSnapshot(need.bucket()) || allows(liveObject()));
    }

    /** A snapshot's read may lag behind writes to objects, which would let it miss that an ACL was withdrawn. */
    private StoredObject liveObject() {
        StoredObject[] live = new StoredObject[1];
        Freshness.sinceNow(() -> live[0] = find(Names.bucketOf(need.bucket())));
        return live[0];
    }

    /** An object that is missing has no tags and no ACL. */
    StoredObject find(String bucket) {
        return Objects.requireNonNullElse(
                namespace.keys().find(bucket, need.key(), need.version()), StoredObject.getDefaultInstance());
    }

    private boolean allows(@Nullable StoredObject candidate) {
        object = candidate;
        Caller caller = request.caller();
        Question question =
                new Question(request, need.action(), need.resource(), need.kind() == Need.Kind.ALL_OBJECTS, this);
        Verdict verdict = byIdentity(caller.identity(), question);
        Policy policy = rules.policy();
        if (policy != null) {
            verdict = verdict.and(policy.evaluate(question));
        }
        if (verdict == Verdict.ALLOW && caller.isAnonymous()) {
            boolean restricted = rules.policyIsPublic() && blocks(Flag.RestrictPublicBuckets);
            verdict = restricted || !need.action().startsWith("s3:") ? Verdict.SILENT : verdict;
        }
        return verdict == Verdict.ALLOW || (verdict != Verdict.DENY && rules.usesAcls() && aclAllows());
    }

    private boolean aclAllows() {
        Acl.Permission wanted = need.permission();
        if (wanted == null) {
            return false;
        }
        Acl acl = rules.acl();
        if (need.kind() == Need.Kind.OBJECT) {
            objectMatters = true;
            if (object == null || object.getAccess().isEmpty()) {
                return false;
            }
            acl = Acl.decode(
                    object.getAccess(),
                    namespace.buckets().get(Names.bucketOf(need.bucket())).getId());
        }
        return acl.grants().stream()
                .anyMatch(grant ->
                        grant.gives(request.caller(), wanted) && !(grant.isPublic() && blocks(Flag.IgnorePublicAcls)));
    }

    private boolean blocks(Flag flag) {
        return rules.blocks(flag, namespace);
    }

    @Override
    public @Nullable List<String> valuesOf(ConditionKey key) {
        boolean unknown = need.kind() == Need.Kind.ALL_OBJECTS;
        return switch (key.fact()) {
            case EXISTING_TAG -> unknown ? null : existingTag(key.detail());
            case VERSION_ID -> unknown && need.action().contains("Version") ? null : Facts.of(need.version());
            case LIST_PARAMETER -> need.kind() == Need.Kind.LISTING ? listing(key) : request.valuesOf(key);
            default -> isBesideThePoint(key) ? List.of() : request.valuesOf(key);
        };
    }

    @Override
    public boolean isSettled(ConditionKey key) {
        return !isBesideThePoint(key) && request.isSettled(key);
    }

    /** A copy's headers describe the copy, and must not open its source. */
    private boolean isBesideThePoint(ConditionKey key) {
        return key.describesWrite() && need.reads();
    }

    /** The whole bucket takes in every prefix, so a condition on any counts. */
    private @Nullable List<String> listing(ConditionKey key) {
        return !key.detail().equals("prefix") ? List.of() : need.key().isEmpty() ? null : List.of(need.key());
    }

    private @Nullable List<String> existingTag(String name) {
        if (need.kind() != Need.Kind.OBJECT) {
            return List.of();
        }
        objectMatters = true;
        return object == null
                ? null
                : object.getTagsList().stream()
                        .filter(tag -> tag.getKey().equalsIgnoreCase(name))
                        .map(Tag::getValue)
                        .toList();
    }
}
