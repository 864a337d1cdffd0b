package io.tarn.gateway.access;

import io.tarn.gateway.access.Acl.Permission;
import io.tarn.metadata.Names;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An action, and what it is to be done to.
 *
 * @param bucket may be a snapshot, which policies know by its bucket's name
 * @param key the prefix, for a listing or for all objects
 */
public record Need(
        String action,
        Kind kind,
        String bucket,
        String key,
        @Nullable String version) {
    public static final String S3_ARN = "arn:aws:s3:::";

    enum Kind {
        /** Anything with no policy of its own. The key is its ARN. */
        OTHER,
        BUCKET,
        LISTING,
        /** One that exists, so that its ACL and tags count. */
        OBJECT,
        /** A key that is written or deleted, whatever is there now. */
        KEY,
        ALL_OBJECTS
    }

    private static final Set<String> ON_KEYS = Set.of(
            "s3:PutObject",
            "s3:DeleteObject",
            "s3:AbortMultipartUpload",
            "s3:ListMultipartUploadParts",
            "s3:BypassGovernanceRetention");

    private static final Map<String, String> FOR_VERSIONS = Map.of(
            "s3:GetObject", "s3:GetObjectVersion",
            "s3:GetObjectAcl", "s3:GetObjectVersionAcl",
            "s3:GetObjectAttributes", "s3:GetObjectVersionAttributes",
            "s3:GetObjectTagging", "s3:GetObjectVersionTagging",
            "s3:PutObjectAcl", "s3:PutObjectVersionAcl",
            "s3:PutObjectTagging", "s3:PutObjectVersionTagging",
            "s3:DeleteObject", "s3:DeleteObjectVersion",
            "s3:DeleteObjectTagging", "s3:DeleteObjectVersionTagging");

    static Need other(String action, String resource) {
        return new Need(action, Kind.OTHER, "", resource, null);
    }

    public static Need bucket(String action, String bucket) {
        return new Need(action, Kind.BUCKET, bucket, "", null);
    }

    /** The right to know which keys begin with the prefix. */
    public static Need listing(String bucket, String prefix) {
        return new Need("s3:ListBucket", Kind.LISTING, bucket, prefix, null);
    }

    /** A version that is named turns the action into its variant for versions. */
    public static Need object(String action, String bucket, String key, @Nullable String version) {
        return new Need(
                version == null ? action : FOR_VERSIONS.getOrDefault(action, action),
                ON_KEYS.contains(action) ? Kind.KEY : Kind.OBJECT,
                bucket,
                key,
                version);
    }

    /** For what is set on an object as it is made. */
    public static Need newObject(String action, String bucket, String key) {
        return new Need(action, Kind.KEY, bucket, key, null);
    }

    public static Need allObjects(String action, String bucket, String prefix) {
        return new Need(action, Kind.ALL_OBJECTS, bucket, prefix, null);
    }

    boolean reads() {
        return action.startsWith("s3:Get") || action.startsWith("s3:List") || action.equals("tarn:Clone");
    }

    String resource() {
        return switch (kind) {
            case OTHER -> key;
            case BUCKET, LISTING -> S3_ARN + Names.bucketOf(bucket);
            case OBJECT, KEY, ALL_OBJECTS -> S3_ARN + Names.bucketOf(bucket) + "/" + key;
        };
    }

    /** What an ACL must grant: the object's for an object that exists, or else the bucket's. Null if none can. */
    @Nullable
    Permission permission() {
        return switch (kind) {
            case BUCKET, LISTING ->
                switch (action) {
                    case "s3:ListBucket", "s3:ListBucketVersions", "s3:ListBucketMultipartUploads" -> Permission.READ;
                    case "s3:GetBucketAcl" -> Permission.READ_ACP;
                    case "s3:PutBucketAcl" -> Permission.WRITE_ACP;
                    default -> null;
                };
            case OBJECT ->
                switch (action) {
                    case "s3:GetObject",
                            "s3:GetObjectVersion",
                            "s3:GetObjectAttributes",
                            "s3:GetObjectVersionAttributes" -> Permission.READ;
                    case "s3:GetObjectAcl", "s3:GetObjectVersionAcl" -> Permission.READ_ACP;
                    case "s3:PutObjectAcl", "s3:PutObjectVersionAcl" -> Permission.WRITE_ACP;
                    default -> null;
                };
            case KEY ->
                switch (action) {
                    case "s3:PutObject",
                            "s3:PutObjectAcl",
                            "s3:PutObjectTagging",
                            "s3:DeleteObject",
                            "s3:AbortMultipartUpload",
                            "s3:ListMultipartUploadParts" -> Permission.WRITE;
                    default -> null;
                };
            case OTHER, ALL_OBJECTS -> null;
        };
    }
}
