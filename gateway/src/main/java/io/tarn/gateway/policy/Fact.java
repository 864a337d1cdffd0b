package io.tarn.gateway.policy;

import java.util.List;

/** The condition keys that Tarn can evaluate. A name that ends in a slash is followed by a tag's key. */
public enum Fact {
    CURRENT_TIME("aws:CurrentTime"),
    EPOCH_TIME("aws:EpochTime"),
    SECURE_TRANSPORT("aws:SecureTransport"),
    SOURCE_IP("aws:SourceIp"),
    USER_AGENT("aws:UserAgent"),
    REFERER("aws:Referer"),
    USER_NAME("aws:username"),
    USER_ID("aws:userid"),
    PRINCIPAL_ARN("aws:PrincipalArn"),
    PRINCIPAL_ACCOUNT("aws:PrincipalAccount"),
    PRINCIPAL_TYPE("aws:PrincipalType"),
    PRINCIPAL_TAG("aws:PrincipalTag/"),
    RESOURCE_ACCOUNT("aws:ResourceAccount", "s3:ResourceAccount"),
    BY_AWS_SERVICE("aws:PrincipalIsAWSService", "aws:ViaAWSService"),

    AUTH_TYPE("s3:authType"),
    SIGNATURE_VERSION("s3:signatureversion"),
    SIGNATURE_AGE("s3:signatureAge"),
    TLS_VERSION("s3:TlsVersion"),
    LIST_PARAMETER("s3:prefix", "s3:delimiter", "s3:max-keys"),
    VERSION_ID("s3:versionid"),
    COPY_SOURCE("s3:x-amz-copy-source"),
    WRITE_CONDITION("s3:if-match", "s3:if-none-match"),
    OBJECT_CREATION("s3:ObjectCreationOperation"),
    LOCATION("s3:LocationConstraint"),
    AMZ_HEADER(
            "s3:x-amz-acl",
            "s3:x-amz-content-sha256",
            "s3:x-amz-grant-full-control",
            "s3:x-amz-grant-read",
            "s3:x-amz-grant-read-acp",
            "s3:x-amz-grant-write",
            "s3:x-amz-grant-write-acp",
            "s3:x-amz-metadata-directive",
            "s3:x-amz-object-ownership",
            "s3:x-amz-server-side-encryption",
            "s3:x-amz-server-side-encryption-aws-kms-key-id",
            "s3:x-amz-server-side-encryption-customer-algorithm",
            "s3:x-amz-storage-class"),
    EXISTING_TAG("s3:ExistingObjectTag/"),
    REQUEST_TAG("s3:RequestObjectTag/"),
    REQUEST_TAG_KEYS("s3:RequestObjectTagKeys"),
    LOCK_MODE("s3:object-lock-mode"),
    LOCK_UNTIL("s3:object-lock-retain-until-date"),
    LOCK_DAYS("s3:object-lock-remaining-retention-days"),
    LEGAL_HOLD("s3:object-lock-legal-hold"),

    /** Supplied by name by the IAM or STS operation that has it. So are the claims of a web identity. */
    SUPPLIED("sts:ExternalId", "sts:RoleSessionName", "iam:PolicyARN", "iam:ResourceTag/");

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> names;

    Fact(String... names) {
        this.names = List.of(names);
    }

    List<String> names() {
        return names;
    }
}
