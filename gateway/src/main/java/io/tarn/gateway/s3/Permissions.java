package io.tarn.gateway.s3;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.metadata.Names;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** All the rights that one S3 request needs: its operation's, and those of its headers and its source. */
final class Permissions {
    private static final Set<S3Error> ABSENCE =
            Set.of(S3Error.NoSuchKey, S3Error.NoSuchVersion, S3Error.MethodNotAllowed);

    private final Namespace namespace;
    private final Call call;
    private final S3Request request;
    private final Guard guard;

    /** The rights that were given for the object as it was a moment ago. */
    private final List<Need> provisional = new ArrayList<>(0);

    /** The object that the request reads or amends, until it is found. */
    private @Nullable Need sought;

    Permissions(Namespace namespace, Call call) {
        this.namespace = namespace;
        this.call = call;
        this.request = call.request();
        this.guard = call.guard();
    }

    void check() {
        try {
            checkOperation(call.operation());
            if (call.operation().changesContent()) {
                checkETag(request.header("if-match"), call.key(), request.query("versionId"));
            }
        } catch (S3Exception refusal) {
            throw refusal.error() == S3Error.AccessDenied ? explain(refusal) : refusal;
        }
        if (call.caller().isAnonymous() && call.operation() != Operation.Preflight && overridesHeaders()) {
            throw S3Error.InvalidRequest.because("Only a signed request may set the headers of its reply.");
        }
        checkOwner("x-amz-expected-bucket-owner");
        checkOwner("x-amz-source-expected-bucket-owner");
    }

    private void checkOperation(Operation operation) {
        String action = operation.action();
        String bucket = call.bucket();
        switch (operation) {
            // A preflight is never signed, and a form is checked as the PutObject that it stands for.
            case Preflight, PostObject -> {}
            case ListBuckets -> guard.require(action, Need.S3_ARN + "*");
            case CreateBucket -> checkCreateBucket();
            case DeleteBucket ->
                guard.require(Need.bucket(Names.isSnapshot(bucket) ? "tarn:DeleteSnapshot" : action, bucket));
            case GetBucketPolicy, PutBucketPolicy, DeleteBucketPolicy -> {
                // So that no policy can lock everyone out.
                if (call.caller().isRoot()) {
                    guard.require(action, Need.S3_ARN + bucket);
                } else {
                    guard.require(Need.bucket(action, bucket));
                }
            }
            // Their handlers check each key.
            case DeleteObjects, ReadBatch -> guard.requireSomeChance(action, bucket);
            case PutObject, CreateMultipartUpload -> checkNewObject();
            case CopyObject -> {
                checkNewObject();
                checkSource();
            }
            case UploadPartCopy -> {
                call.require(action, bucket, call.key(), null);
                checkSource();
            }
            case GetObjectAttributes -> {
                checkObject("s3:GetObject", bucket, call.key(), request.query("versionId"));
                checkObject(action, bucket, call.key(), request.query("versionId"));
            }
            case DeleteObject, UploadPart, CompleteMultipartUpload, AbortMultipartUpload, ListParts ->
                call.require(action, bucket, call.key(), request.query("versionId"));
            default -> {
                if (call.key().isEmpty()) {
                    guard.require(Need.bucket(action, bucket));
                } else {
                    checkObject(action, bucket, call.key(), request.query("versionId"));
                }
            }
        }
    }

    /** Whether a write succeeds tells whether the object has that ETag. */
    void checkETag(@Nullable String etags, String key, @Nullable String version) {
        if (etags != null && !etags.equals("*")) {
            call.require("s3:GetObject", call.bucket(), key, version);
        }
    }

    private void checkCreateBucket() {
        if (Names.isSnapshot(call.bucket())) {
            guard.require(Need.bucket("tarn:CreateSnapshot", call.bucket()));
            if (NewBucket.of(call).cloneOf() != null) {
                throw S3Error.InvalidBucketName.because(
                        "A clone's name cannot hold " + Names.SNAPSHOT_MARK + ", which is kept for snapshots.");
            }
            return;
        }
        String arn = Need.S3_ARN + call.bucket();
        guard.requireSigned("s3:CreateBucket");
        guard.require("s3:CreateBucket", arn);
        NewBucket wanted = NewBucket.of(call);
        String source = wanted.cloneOf();
        if (source != null) {
            guard.requireClone(source, call.bucket());
        }
        if (!wanted.tags().isEmpty()) {
            guard.require("s3:TagResource", arn);
        }
        if (wanted.objectLock()) {
            guard.require("s3:PutBucketObjectLockConfiguration", arn);
            guard.require("s3:PutBucketVersioning", arn);
        }
        if (AclRequests.shares(request)) {
            guard.require("s3:PutBucketAcl", arn);
        }
        if (request.amz(NewBucket.OWNERSHIP_HEADER) != null) {
            guard.require("s3:PutBucketOwnershipControls", arn);
        }
    }

    private void checkNewObject() {
        requireOnNew("s3:PutObject", true);
        requireOnNew("s3:PutObjectAcl", AclRequests.shares(request));
        requireOnNew("s3:PutObjectTagging", has("x-amz-tagging"));
        requireOnNew(
                "s3:PutObjectRetention", has("x-amz-object-lock-mode") || has("x-amz-object-lock-retain-until-date"));
        requireOnNew("s3:PutObjectLegalHold", has("x-amz-object-lock-legal-hold"));
        // A citation shows that a snapshot exists, and stands in the way of deleting it.
        for (String input : Text.split(request.amzHeaders().getOrDefault("x-amz-meta-tarn-inputs", ""), ',')) {
            if (!guard.mayKnowOf(input)) {
                guard.require(Need.listing(input, ""));
            }
        }
    }

    private void requireOnNew(String action, boolean needed) {
        if (needed) {
            guard.require(Need.newObject(action, call.bucket(), call.key()));
        }
    }

    private boolean has(String header) {
        return !request.amzHeaders().getOrDefault(header, "").isEmpty();
    }

    private void checkSource() {
        CopySource source = CopySource.of(request);
        checkObject("s3:GetObject", source.bucket(), source.key(), source.version());
    }

    private void checkObject(String action, String bucket, String key, @Nullable String version) {
        Need need = Need.object(action, bucket, key, version);
        sought = need;
        if (guard.require(need)) {
            provisional.add(need);
        }
    }

    private boolean overridesHeaders() {
        return request.query().keySet().stream().anyMatch(name -> name.startsWith("response-"));
    }

    private void checkOwner(String header) {
        String owner = request.amz(header);
        if (owner != null && !owner.equals(Identity.ACCOUNT)) {
            throw S3Error.AccessDenied.because(
                    "Access Denied: " + header + " is not this store's account, " + Identity.ACCOUNT + ".");
        }
    }

    /** As on AWS, anyone is told that a bucket is missing, and whoever may list it that a key is. */
    private S3Exception explain(S3Exception denial) {
        if (!call.bucket().isEmpty() && call.operation() != Operation.CreateBucket) {
            namespace.buckets().get(Names.bucketOf(call.bucket()));
        }
        if (sought != null && guard.may(Need.listing(sought.bucket(), sought.key()))) {
            namespace.keys().get(sought.bucket(), sought.key(), sought.version());
        }
        return denial;
    }

    void confirm(StoredObject found) {
        sought = null;
        for (Need need : provisional) {
            guard.require(need, found);
        }
        if (found.getTagsCount() > 0 && OperationFacts.copiesTags(call)) {
            CopySource source = CopySource.of(request);
            guard.require(Need.object("s3:GetObjectTagging", source.bucket(), source.key(), source.version()), found);
            Guard withTags = guard.with(new OperationFacts(call, found.getTagsList()));
            withTags.require(Need.newObject("s3:PutObject", call.bucket(), call.key()));
            withTags.require(Need.newObject("s3:PutObjectTagging", call.bucket(), call.key()));
        }
    }

    /** Throws a denial in place of news that a key is missing, unless the caller could have listed it. */
    void hideAbsence(RuntimeException failure) {
        if (sought != null && isAbsence(failure)) {
            guard.require(Need.listing(sought.bucket(), sought.key()));
        }
    }

    static boolean isAbsence(RuntimeException failure) {
        return (failure instanceof StoreException store && store.reason() == StoreException.Reason.NO_SUCH_KEY)
                || (failure instanceof S3Exception s3 && ABSENCE.contains(s3.error()));
    }
}
