package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Subresources;

/** The S3 operations that Tarn has, named as AWS names them, and the requests that select each. */
enum Operation {
    ListBuckets("GET", Target.SERVICE, ""),

    CreateBucket("PUT", Target.BUCKET, ""),
    HeadBucket("HEAD", Target.BUCKET, ""),
    DeleteBucket("DELETE", Target.BUCKET, ""),
    GetBucketLocation("GET", Target.BUCKET, "location"),
    GetBucketAcl("GET", Target.BUCKET, "acl"),
    GetBucketPolicy("GET", Target.BUCKET, "policy"),
    ListObjects("GET", Target.BUCKET, ""),
    ListObjectsV2("GET", Target.BUCKET, ""),
    ListObjectVersions("GET", Target.BUCKET, "versions"),
    ListMultipartUploads("GET", Target.BUCKET, "uploads"),
    DeleteObjects("POST", Target.BUCKET, "delete"),
    ReadBatch("POST", Target.BUCKET, "batch"),

    GetObject("GET", Target.OBJECT, ""),
    HeadObject("HEAD", Target.OBJECT, ""),
    GetMember("GET", Target.OBJECT, "member"),
    HeadMember("HEAD", Target.OBJECT, "member"),
    GetObjectAttributes("GET", Target.OBJECT, "attributes"),
    GetObjectAcl("GET", Target.OBJECT, "acl"),
    PutObject("PUT", Target.OBJECT, ""),
    CopyObject("PUT", Target.OBJECT, ""),
    DeleteObject("DELETE", Target.OBJECT, ""),

    GetBucketVersioning("GET", Target.BUCKET, "versioning"),
    PutBucketVersioning("PUT", Target.BUCKET, "versioning"),

    GetBucketTagging("GET", Target.BUCKET, "tagging"),
    PutBucketTagging("PUT", Target.BUCKET, "tagging"),
    DeleteBucketTagging("DELETE", Target.BUCKET, "tagging"),
    GetObjectTagging("GET", Target.OBJECT, "tagging"),
    PutObjectTagging("PUT", Target.OBJECT, "tagging"),
    DeleteObjectTagging("DELETE", Target.OBJECT, "tagging"),

    GetObjectLockConfiguration("GET", Target.BUCKET, "object-lock"),
    PutObjectLockConfiguration("PUT", Target.BUCKET, "object-lock"),
    GetObjectRetention("GET", Target.OBJECT, "retention"),
    PutObjectRetention("PUT", Target.OBJECT, "retention"),
    GetObjectLegalHold("GET", Target.OBJECT, "legal-hold"),
    PutObjectLegalHold("PUT", Target.OBJECT, "legal-hold"),

    GetBucketLifecycleConfiguration("GET", Target.BUCKET, "lifecycle"),
    PutBucketLifecycleConfiguration("PUT", Target.BUCKET, "lifecycle"),
    DeleteBucketLifecycle("DELETE", Target.BUCKET, "lifecycle"),

    GetBucketEncryption("GET", Target.BUCKET, "encryption"),
    PutBucketEncryption("PUT", Target.BUCKET, "encryption"),
    DeleteBucketEncryption("DELETE", Target.BUCKET, "encryption"),

    GetBucketCors("GET", Target.BUCKET, "cors"),
    PutBucketCors("PUT", Target.BUCKET, "cors"),
    DeleteBucketCors("DELETE", Target.BUCKET, "cors"),
    Preflight("OPTIONS", Target.BUCKET, ""),

    PostObject("POST", Target.BUCKET, ""),

    CreateMultipartUpload("POST", Target.OBJECT, "uploads"),
    UploadPart("PUT", Target.OBJECT, "uploadId"),
    UploadPartCopy("PUT", Target.OBJECT, "uploadId"),
    CompleteMultipartUpload("POST", Target.OBJECT, "uploadId"),
    AbortMultipartUpload("DELETE", Target.OBJECT, "uploadId"),
    ListParts("GET", Target.OBJECT, "uploadId");

    private enum Target {
        SERVICE,
        BUCKET,
        OBJECT
    }

    private static final Operation[] ALL = values();

    private final String method;
    private final Target target;
    private final String subresource;

    Operation(String method, Target target, String subresource) {
        this.method = method;
        this.target = target;
        this.subresource = subresource;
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
        return switch (this) {
            case PutObject -> request.amz(CopySource.HEADER) == null ? this : CopyObject;
            case UploadPart -> request.amz(CopySource.HEADER) == null ? this : UploadPartCopy;
            case ListObjects -> "2".equals(request.query("list-type")) ? ListObjectsV2 : this;
            default -> this;
        };
    }
}
