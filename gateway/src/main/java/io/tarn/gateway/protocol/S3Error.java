package io.tarn.gateway.protocol;

/** S3's error codes with their HTTP statuses. Each constant is spelled as it is sent. */
public enum S3Error {
    AccessControlListNotSupported(400),
    AccessDenied(403),
    AccessForbidden(403),
    AuthorizationHeaderMalformed(400),
    AuthorizationQueryParametersError(400),
    BadDigest(400),
    BadRequest(400),
    BucketAlreadyOwnedByYou(409),
    BucketNotEmpty(409),
    EntityTooLarge(400),
    EntityTooSmall(400),
    ExpiredToken(400),
    IllegalVersioningConfigurationException(400),
    IncompleteBody(400),
    IncorrectNumberOfFilesInPostRequest(400),
    InsufficientStorage(507),
    InternalError(500),
    InvalidAccessKeyId(403),
    InvalidArgument(400),
    InvalidBucketAclWithBlockPublicAccessError(400),
    InvalidBucketAclWithObjectOwnership(400),
    InvalidBucketName(400),
    InvalidBucketState(409),
    InvalidChunkSizeError(403),
    InvalidDigest(400),
    InvalidEncryptionAlgorithmError(400),
    InvalidPart(400),
    InvalidPartNumber(416),
    InvalidPartOrder(400),
    InvalidPolicyDocument(400),
    InvalidRange(416),
    InvalidRequest(400),
    InvalidRetentionPeriod(400),
    InvalidStorageClass(400),
    InvalidTag(400),
    InvalidToken(400),
    InvalidURI(400),
    KeyTooLongError(400),
    MalformedACLError(400),
    MalformedPOSTRequest(400),
    MalformedPolicy(400),
    MalformedTrailerError(400),
    MalformedXML(400),
    MaxMessageLengthExceeded(400),
    MaxPostPreDataLengthExceededError(400),
    MetadataTooLarge(400),
    MethodNotAllowed(405),
    MissingContentLength(411),
    MissingSecurityHeader(400),
    NoSuchBucket(404),
    NoSuchBucketPolicy(404),
    NoSuchCache(404),
    NoSuchCORSConfiguration(404),
    NoSuchKey(404),
    NoSuchLifecycleConfiguration(404),
    NoSuchObjectLockConfiguration(404),
    NoSuchPublicAccessBlockConfiguration(404),
    NoSuchTagSet(404),
    NoSuchUpload(404),
    NoSuchVersion(404),
    NotImplemented(501),
    ObjectLockConfigurationNotFoundError(404),
    OperationAborted(409),
    OwnershipControlsNotFoundError(404),
    PreconditionFailed(412),
    QuotaExceeded(403),
    RequestHeaderSectionTooLarge(400),
    RequestIsNotMultiPartContent(400),
    RequestTimeTooSkewed(403),
    RequestTimeout(400),
    ServerSideEncryptionConfigurationNotFoundError(404),
    ServiceUnavailable(503),
    SignatureDoesNotMatch(403),
    SlowDown(503),
    UnexpectedContent(400),
    UnresolvableGrantByEmailAddress(400),
    XAmzContentSHA256Mismatch(400);

    private final int status;

    S3Error(int status) {
        this.status = status;
    }

    public int status() {
        return status;
    }

    public S3Exception because(String message) {
        return new S3Exception(this, message);
    }
}
