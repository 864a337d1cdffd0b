package io.tarn.gateway.iam;

import io.tarn.gateway.access.Need;
import java.util.Locale;

/** The least that each kind of work needs in one bucket and its snapshots. None may change who has access. */
public enum Preset {
    /** Writes data, and takes snapshots of it. */
    PIPELINE("s3:PutObject s3:DeleteObject s3:PutObjectTagging s3:AbortMultipartUpload s3:ListMultipartUploadParts"
            + " s3:ListBucketMultipartUploads tarn:CreateSnapshot"),
    /** Reads data, and has it cached. */
    TRAINER("tarn:WarmCache tarn:UnpinCache tarn:GetCacheStatus"),
    /** Reads data and its history, holds snapshots, and proves what is in them. */
    GOVERNANCE(
            "s3:ListBucketVersions s3:GetObjectVersion s3:GetObjectRetention s3:GetObjectLegalHold"
                    + " tarn:PinSnapshot tarn:ReleasePin tarn:ListPins tarn:ListSchedules tarn:GetManifest tarn:VerifySnapshot");

    private static final String READING = "s3:ListBucket s3:GetBucketLocation s3:GetObject s3:GetObjectAttributes"
            + " s3:GetObjectTagging tarn:ListSnapshots tarn:Diff tarn:GetLineage ";

    private final String actions;

    Preset(String actions) {
        this.actions = actions;
    }

    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** The name must be a bucket's, which holds no wildcard and nothing that JSON would escape. */
    String policyFor(String bucket) {
        String arn = Need.S3_ARN + bucket;
        String inBucket = BuiltInPolicies.allow(READING + actions, arn + " " + arn + "/*");
        return BuiltInPolicies.document(
                this == GOVERNANCE ? inBucket + "," + BuiltInPolicies.allow("tarn:GetPublicKey", "*") : inBucket);
    }
}
