package io.tarn.gateway.s3;

import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.metadata.Keys;
import io.tarn.metadata.proto.StoredObject;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** HTTP's conditions on an object that is read or copied. An ETag condition overrides the date one beside it. */
record ReadConditions(
        @Nullable String ifMatch,
        @Nullable String ifNoneMatch,
        @Nullable Instant ifUnmodifiedSince,
        @Nullable Instant ifModifiedSince) {

    static ReadConditions ofRead(S3Request request) {
        return new ReadConditions(
                request.header("if-match"),
                request.header("if-none-match"),
                HttpDates.parse(request.header("if-unmodified-since")),
                HttpDates.parse(request.header("if-modified-since")));
    }

    static ReadConditions ofCopySource(S3Request request) {
        return new ReadConditions(
                request.amz("x-amz-copy-source-if-match"),
                request.amz("x-amz-copy-source-if-none-match"),
                HttpDates.parse(request.amz("x-amz-copy-source-if-unmodified-since")),
                HttpDates.parse(request.amz("x-amz-copy-source-if-modified-since")));
    }

    /** Throws if a precondition fails, and returns false if the client's own copy is current. */
    boolean wantBody(StoredObject object) {
        String etag = Keys.etag(object);
        long modifiedEpochSecond = object.getModifiedSeconds();
        if (ifMatch != null && !lists(ifMatch, etag, false)) {
            throw failed().with("Condition", "If-Match");
        }
        if (ifMatch == null && ifUnmodifiedSince != null && modifiedEpochSecond > ifUnmodifiedSince.getEpochSecond()) {
            throw failed().with("Condition", "If-Unmodified-Since");
        }
        if (ifNoneMatch != null) {
            return !lists(ifNoneMatch, etag, true);
        }
        return ifModifiedSince == null || modifiedEpochSecond > ifModifiedSince.getEpochSecond();
    }

    /** Whether a resumed download may have its range; if the object has changed, it needs the whole of it. */
    static boolean rangeApplies(@Nullable String ifRange, StoredObject object) {
        return ifRange == null
                || ETags.unquote(ifRange).equals(Keys.etag(object))
                || Instant.ofEpochSecond(object.getModifiedSeconds()).equals(HttpDates.parse(ifRange));
    }

    static S3Exception failed() {
        return S3Error.PreconditionFailed.because("At least one of the pre-conditions you specified did not hold");
    }

    private static boolean lists(String header, String etag, boolean allowWeak) {
        for (String candidate : Text.split(header, ',')) {
            String strong = allowWeak && candidate.startsWith("W/") ? candidate.substring(2) : candidate;
            if (candidate.equals("*") || ETags.unquote(strong).equals(etag)) {
                return true;
            }
        }
        return false;
    }
}
