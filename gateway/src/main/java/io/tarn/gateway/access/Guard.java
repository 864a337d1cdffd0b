package io.tarn.gateway.access;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.audit.Event;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.policy.Fact;
import io.tarn.gateway.policy.Facts;
import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.policy.Question;
import io.tarn.gateway.policy.Verdict;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.Names;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Versioning;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The rights of one request. Each {@code require} ends in {@link #settle}, the one place where a request is let through
 * or refused. A {@code may} only asks, in order to leave something out of an answer.
 */
public final class Guard {
    private final Authorizer authorizer;
    private final RequestFacts request;

    Guard(Authorizer authorizer, RequestFacts request) {
        this.authorizer = authorizer;
        this.request = request;
    }

    public Caller caller() {
        return request.caller();
    }

    public Event event() {
        return request.exchange().event();
    }

    /** With the condition keys of an S3 operation. */
    public Guard with(Facts ofOperation) {
        return new Guard(
                authorizer,
                new RequestFacts(caller(), request.request(), request.exchange(), request.clock(), ofOperation));
    }

    /** With the condition keys of an IAM or STS operation, by name. */
    public Guard with(Map<String, List<String>> keys) {
        return with(key -> Objects.requireNonNullElse(
                key.fact() == Fact.SUPPLIED ? RequestFacts.ignoringCase(keys, key.detail()) : null, List.of()));
    }

    /** For a resource that has no policy of its own. */
    public boolean may(String action, String resource) {
        return Judgement.byIdentity(caller().identity(), question(action, resource)) == Verdict.ALLOW;
    }

    public void require(String action, String resource) {
        settle(may(action, resource), Need.other(action, resource));
    }

    /** The role must trust the caller, or else trust the account and leave it to the caller's policies. */
    public void requireTrust(String action, String roleArn, Policy trust) {
        Question question = question(action, roleArn);
        Verdict own = Judgement.byIdentity(caller().identity(), question);
        Verdict trusted = trust.evaluate(question);
        settle(
                !caller().isAnonymous() && trusted != Verdict.SILENT && own.and(trusted) == Verdict.ALLOW,
                Need.other(action, roleArn));
    }

    public boolean may(Need need) {
        Judgement judgement = judge(need);
        try {
            return judgement.allowsAnyObject()
                    || (judgement.dependsOnObject() && judgement.allowsObject(judgement.find(need.bucket())));
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.NO_SUCH_BUCKET) {
                throw e;
            }
            return false;
        }
    }

    /** Returns true if the right hangs on the object, which must then pass {@link #require(Need, StoredObject)}. */
    public boolean require(Need need) {
        BucketRules rules = rulesOf(need.bucket());
        if ((caller().isRoot() && rules.policy() == null) || judge(need, rules).allowsAnyObject()) {
            settle(true, need);
            return false;
        }
        settle(may(need), need);
        return true;
    }

    /** For the very object that is about to be served. */
    public void require(Need need, StoredObject found) {
        Judgement judgement = judge(need);
        settle(judgement.allowsAnyObject() || judgement.allowsObject(found), need);
    }

    /** Whether it may list and read whatever is, or could be, under the prefix. */
    public boolean mayReadAll(String bucket, String prefix) {
        return may(Need.listing(bucket, prefix)) && mayGetAll(bucket, prefix);
    }

    /** Whether it may be told that a bucket or a snapshot exists. */
    public boolean mayKnowOf(String name) {
        return may(Need.listing(name, "")) || may(Need.bucket("tarn:ListSnapshots", name));
    }

    public boolean mayGetAll(String bucket, String prefix) {
        return may(Need.allObjects("s3:GetObject", bucket, prefix));
    }

    public void requireReadAll(String bucket, String prefix) {
        require(Need.listing(bucket, prefix));
        require(Need.allObjects("s3:GetObject", bucket, prefix));
    }

    public void requireWriteAll(String bucket) {
        require(Need.allObjects("s3:PutObject", bucket, ""));
    }

    /** For bringing a bucket's or a snapshot's content, old versions too, under another bucket's rules. */
    public void requireTakeAll(String source, String prefix) {
        requireReadAll(source, prefix);
        if (authorizer.namespace().buckets().get(Names.bucketOf(source)).getVersioning() != Versioning.UNVERSIONED) {
            require(Need.allObjects("s3:GetObjectVersion", source, prefix));
        }
    }

    public void requireClone(String source, String bucket) {
        require(Need.bucket("tarn:Clone", source));
        requireTakeAll(source, "");
        require("s3:CreateBucket", Need.S3_ARN + bucket);
    }

    /** Runs the deletion of a snapshot. The objects that stand in its way may be anywhere, so only root is told. */
    public void hidingCiters(String snapshot, Runnable deletion) {
        try {
            deletion.run();
        } catch (StoreException e) {
            if (e.reason() != StoreException.Reason.CONFLICT || caller().isRoot()) {
                throw e;
            }
            throw S3Error.OperationAborted.because(snapshot + " is an input of other objects: see 'tarn lineage'."
                    + " Delete those first, or force it with: tarn snapshot delete --force");
        }
    }

    /** For a request that must be read before its keys are known: refuses a stranger to a private bucket first. */
    public void requireSomeChance(String action, String bucket) {
        BucketRules rules = rulesOf(bucket);
        if (caller().isAnonymous() && rules.policy() == null && !rules.acl().isPublic()) {
            settle(false, Need.bucket(action, bucket));
        }
    }

    /** For a call that has no one resource, and checks each thing that it shows or changes. */
    public void requireSigned(String action) {
        settle(!caller().isAnonymous(), Need.other(action, "*"));
    }

    public BucketRules rulesOf(String bucket) {
        return authorizer.rulesOf(bucket);
    }

    private Judgement judge(Need need) {
        return judge(need, rulesOf(need.bucket()));
    }

    private Judgement judge(Need need, BucketRules rules) {
        return new Judgement(authorizer.namespace(), request, rules, need);
    }

    private Question question(String action, String resource) {
        return new Question(request, action, resource, false, request);
    }

    /** The message repeats what the caller asked for, and says nothing of the policies or of what exists. */
    private void settle(boolean allowed, Need need) {
        if (need.kind() == Need.Kind.OTHER && !need.key().equals("*")) {
            event().on(need.key());
        }
        if (!allowed) {
            String resource = need.resource() + (need.kind() == Need.Kind.ALL_OBJECTS ? "*" : "");
            event().refuse(need.action(), resource);
            throw S3Error.AccessDenied.because(
                    caller().isAnonymous()
                            ? "Access Denied: the request is not signed."
                            : "Access Denied: " + caller().arn() + " is not authorized to perform " + need.action()
                                    + " on " + resource + ".");
        }
    }
}
