package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Subresources;

/** The S3 operations that Tarn has, named as AWS names them, with the request that selects each and its action. */
public enum Operation {
    ListBuckets("GET", Target.SERVICE, "", "s3:ListAllMyBuckets"),

    CreateBucket("PUT", Target.BUCKET, "", "s3:CreateBucket"),
    HeadBucket("HEAD", Target.BUCKET, "", "s3:ListBucket"),
    DeleteBucket("DELETE", Target.BUCKET, "", "s3:DeleteBucket"),
    GetBucketLocation("GET", Target.BUCKET, "location", "s3:GetBucketLocation"),
    ListObjects("GET", Target.BUCKET, "", "s3:ListBucket"),
    ListObjectsV2("GET", Target.BUCKET, "", "s3:ListBucket"),
    ListObjectVersions("GET", Target.BUCKET, "versions", "s3:ListBucketVersions"),
    ListMultipartUploads("GET", Target.BUCKET, "uploads", "s3:ListBucketMultipartUploads"),
    DeleteObjects("POST", Target.BUCKET, "delete", "s3:DeleteObject"),
    ReadBatch("POST", Target.BUCKET, "batch", "s3:GetObject"),

    GetObject("GET", Target.OBJECT, "", "s3:GetObject"),
    HeadObject("HEAD", Target.OBJECT, "", "s3:GetObject"),
    GetMember("GET", Target.OBJECT, "member", "s3:GetObject"),
    HeadMember("HEAD", Target.OBJECT, "member", "s3:GetObject"),
    GetObjectAttributes("GET", Target.OBJECT, "attributes", "s3:GetObjectAttributes"),
    PutObject("PUT", Target.OBJECT, "", "s3:PutObject"),
    CopyObject("PUT", Target.OBJECT, "", "s3:PutObject"),
    DeleteObject("DELETE", Target.OBJECT, "", "s3:DeleteObject"),

    GetBucketPolicy("GET", Target.BUCKET, "policy", "s3:GetBucketPolicy"),
    PutBucketPolicy("PUT", Target.BUCKET, "policy", "s3:PutBucketPolicy"),
    DeleteBucketPolicy("DELETE", Target.BUCKET, "policy", "s3:DeleteBucketPolicy"),
    GetBucketPolicyStatus("GET", Target.BUCKET, "policyStatus", "s3:GetBucketPolicyStatus"),
    GetPublicAccessBlock("GET", Target.BUCKET, "publicAccessBlock", "s3:GetBucketPublicAccessBlock"),
    PutPublicAccessBlock("PUT", Target.BUCKET, "publicAccessBlock", "s3:PutBucketPublicAccessBlock"),
    DeletePublicAccessBlock("DELETE", Target.BUCKET, "publicAccessBlock", "s3:PutBucketPublicAccessBlock"),
    GetBucketOwnershipControls("GET", Target.BUCKET, "ownershipControls", "s3:GetBucketOwnershipControls"),
    PutBucketOwnershipControls("PUT", Target.BUCKET, "ownershipControls", "s3:PutBucketOwnershipControls"),
    DeleteBucketOwnershipControls("DELETE", Target.BUCKET, "ownershipControls", "s3:PutBucketOwnershipControls"),
    GetBucketAcl("GET", Target.BUCKET, "acl", "s3:GetBucketAcl"),
    PutBucketAcl("PUT", Target.BUCKET, "acl", "s3:PutBucketAcl"),
    GetObjectAcl("GET", Target.OBJECT, "acl", "s3:GetObjectAcl"),
    PutObjectAcl("PUT", Target.OBJECT, "acl", "s3:PutObjectAcl"),

    GetBucketVersioning("GET", Target.BUCKET, "versioning", "s3:GetBucketVersioning"),
    PutBucketVersioning("PUT", Target.BUCKET, "versioning", "s3:PutBucketVersioning"),

    GetBucketTagging("GET", Target.BUCKET, "tagging", "s3:GetBucketTagging"),
    PutBucketTagging("PUT", Target.BUCKET, "tagging", "s3:PutBucketTagging"),
    DeleteBucketTagging("DELETE", Target.BUCKET, "tagging", "s3:PutBucketTagging"),
    GetObjectTagging("GET", Target.OBJECT, "tagging", "s3:GetObjectTagging"),
    PutObjectTagging("PUT", Target.OBJECT, "tagging", "s3:PutObjectTagging"),
    DeleteObjectTagging("DELETE", Target.OBJECT, "tagging", "s3:DeleteObjectTagging"),

    GetObjectLockConfiguration("GET", Target.BUCKET, "object-lock", "s3:GetBucketObjectLockConfiguration"),
    PutObjectLockConfiguration("PUT", Target.BUCKET, "object-lock", "s3:PutBucketObjectLockConfiguration"),
    GetObjectRetention("GET", Target.OBJECT, "retention", "s3:GetObjectRetention"),
    PutObjectRetention("PUT", Target.OBJECT, "retention", "s3:PutObjectRetention"),
    GetObjectLegalHold("GET", Target.OBJECT, "legal-hold", "s3:GetObjectLegalHold"),
    PutObjectLegalHold("PUT", Target.OBJECT, "legal-hold", "s3:PutObjectLegalHold"),

    GetBucketLifecycleConfiguration("GET", Target.BUCKET, "lifecycle", "s3:GetLifecycleConfiguration"),
    PutBucketLifecycleConfiguration("PUT", Target.BUCKET, "lifecycle", "s3:PutLifecycleConfiguration"),
    DeleteBucketLifecycle("DELETE", Target.BUCKET, "lifecycle", "s3:PutLifecycleConfiguration"),

    GetBucketEncryption("GET", Target.BUCKET, "encryption", "s3:GetEncryptionConfiguration"),
    PutBucketEncryption("PUT", Target.BUCKET, "encryption", "s3:PutEncryptionConfiguration"),
    DeleteBucketEncryption("DELETE", Target.BUCKET, "encryption", "s3:PutEncryptionConfiguration"),

    GetBucketCors("GET", Target.BUCKET, "cors", "s3:GetBucketCORS"),
    PutBucketCors("PUT", Target.BUCKET, "cors", "s3:PutBucketCORS"),
    DeleteBucketCors("DELETE", Target.BUCKET, "cors", "s3:PutBucketCORS"),
    Preflight("OPTIONS", Target.BUCKET, "", ""),

    PostObject("POST", Target.BUCKET, "", "s3:PutObject"),

    CreateMultipartUpload("POST", Target.OBJECT, "uploads", "s3:PutObject"),
    UploadPart("PUT", Target.OBJECT, "uploadId", "s3:PutObject"),
    UploadPartCopy("PUT", Target.OBJECT, "uploadId", "s3:PutObject"),
    CompleteMultipartUpload("POST", Target.OBJECT, "uploadId", "s3:PutObject"),
    AbortMultipartUpload("DELETE", Target.OBJECT, "uploadId", "s3:AbortMultipartUpload"),
    ListParts("GET", Target.OBJECT, "uploadId", "s3:ListMultipartUploadParts");

    private enum Target {
        SERVICE,
        BUCKET,
        OBJECT
    }

    private static final Operation[] ALL = values();

    private final String method;
    private final Target target;
    private final String subresource;
    private final String action;

    Operation(String method, Target target, String subresource, String action) {
        this.method = method;
        this.target = target;
        this.subresource = subresource;
        this.action = action;
    }

    String action() {
        return action;
    }

    /** CreateBucket and DeleteBucket do not: they take a snapshot and drop it. A form is judged as its PutObject. */
    boolean changesContent() {
        return switch (this) {
            case CreateBucket, DeleteBucket, ReadBatch, Preflight, PostObject -> false;
            default -> !method.equals("GET") && !method.equals("HEAD");
        };
    }

    /** Whether its headers say what an object will be: its ACL, tags and lock. */
    boolean describesNewObject() {
        return this == PutObject || this == CopyObject || this == CreateMultipartUpload;
    }

    /** Whether it changes a bucket, a snapshot, an ACL or a lock, rather than data. The audit log has all of those. */
    boolean changesRules() {
        return switch (this) {
            case PutObjectAcl, PutObjectRetention, PutObjectLegalHold -> true;
            default -> target == Target.BUCKET && (method.equals("PUT") || method.equals("DELETE"));
        };
    }

    /** The method, for a request that is no operation. */
    public static String nameOf(S3Request request) {
        try {
            return of(request).name();
        } catch (S3Exception _) {
            return request.method();
        }
    }

    static Operation of(S3Request request) {
        Target target =
                !request.key().isEmpty() ? Target.OBJECT : request.bucket().isEmpty() ? Target.SERVICE : Target.BUCKET;
        if (request.method().equals(Preflight.method) && target != Target.SERVICE) {
            return Preflight;
        }
        String subresource = subresource(request);
        for (Operation operation : ALL) {
            if (operation.target == target
                    && operation.method.equals(request.method())
                    && operation.subresource.equals(subresource)) {
                return operation.variant(request);
            }
        }
        if (!subresource.isEmpty()) {
            throw S3Exception.notImplemented(request.method() + " ?" + subresource);
        }
        throw S3Error.MethodNotAllowed.because("The specified method is not allowed against this resource.")
                .with("Method", request.method());
    }

    private static String subresource(S3Request request) {
        String found = "";
        for (String name : request.query().keySet()) {
            if (Subresources.contains(name)) {
                if (!found.isEmpty()) {
                    throw S3Error.InvalidArgument.because(
                            "Conflicting query string parameters: " + found + ", " + name);
                }
                found = name;
            }
        }
        return found;
    }

    private Operation variant(S3Request request) {
        if (this == PutObject && request.query("partNumber") != null) {
            throw S3Error.InvalidArgument.because("A part needs an uploadId.");
        }
        if ((this == PutObject || subresource.startsWith("upload")) && request.query("versionId") != null) {
            throw S3Error.InvalidArgument.because("This operation does not accept a version id.");
        }
        return switch (this) {
            case PutObject -> request.amz(CopySource.HEADER) == null ? this : CopyObject;
            case UploadPart -> request.amz(CopySource.HEADER) == null ? this : UploadPartCopy;
            case ListObjects -> "2".equals(request.query("list-type")) ? ListObjectsV2 : this;
            default -> this;
        };
    }
}
