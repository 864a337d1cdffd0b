package io.tarn.gateway;

import io.netty.handler.codec.http.TooLongHttpHeaderException;
import io.netty.handler.codec.http.TooLongHttpLineException;
import io.tarn.cluster.StoreException;
import io.tarn.gateway.http.ClientFailure;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;

/** The one place where failures become S3's errors. */
final class Failures {
    private Failures() {}

    static S3Exception translate(RuntimeException failure) {
        return switch (failure) {
            case S3Exception refusal -> refusal;
            case StoreException refusal -> errorFor(refusal.reason()).because(String.valueOf(refusal.getMessage()));
            case ClientFailure client
            when client.stalled() ->
                S3Error.RequestTimeout.because(
                        "Your socket connection to the server was not read from or written to within the timeout period.");
            case ClientFailure _ -> S3Error.IncompleteBody.because("The request body terminated unexpectedly.");
            default -> S3Error.InternalError.because("We encountered an internal error. Please try again.");
        };
    }

    /** Whether whoever runs the server should hear of it. */
    static boolean isFault(S3Exception refusal) {
        return refusal.error() == S3Error.InternalError || refusal.error() == S3Error.ServiceUnavailable;
    }

    static S3Exception ofInvalidHttp(Throwable defect) {
        return switch (defect) {
            case TooLongHttpLineException _ -> S3Error.InvalidURI.because("The request line is longer than 16 KiB.");
            case TooLongHttpHeaderException _ ->
                S3Error.RequestHeaderSectionTooLarge.because("The request's headers are longer than 16 KiB.");
            default -> S3Error.BadRequest.because("The request is not valid HTTP: " + defect.getMessage());
        };
    }

    private static S3Error errorFor(StoreException.Reason reason) {
        return switch (reason) {
            case NO_SUCH_BUCKET -> S3Error.NoSuchBucket;
            case NO_SUCH_KEY -> S3Error.NoSuchKey;
            case NO_SUCH_UPLOAD -> S3Error.NoSuchUpload;
            case NO_SUCH_CACHE -> S3Error.NoSuchCache;
            case BUCKET_EXISTS -> S3Error.BucketAlreadyOwnedByYou;
            case BUCKET_NOT_EMPTY -> S3Error.BucketNotEmpty;
            case INVALID_BUCKET_NAME -> S3Error.InvalidBucketName;
            case INVALID_ARGUMENT -> S3Error.InvalidArgument;
            case INVALID_PART -> S3Error.InvalidPart;
            case PRECONDITION_FAILED -> S3Error.PreconditionFailed;
            case PROTECTED -> S3Error.AccessDenied;
            case CONFLICT -> S3Error.OperationAborted;
            case QUOTA_EXCEEDED -> S3Error.QuotaExceeded;
            case BUSY -> S3Error.SlowDown;
            case UNAVAILABLE -> S3Error.ServiceUnavailable;
            case STORAGE_FULL -> S3Error.InsufficientStorage;
            case DATA_LOST, INTERNAL -> S3Error.InternalError;
        };
    }
}
