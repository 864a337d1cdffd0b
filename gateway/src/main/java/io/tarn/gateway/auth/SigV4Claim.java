package io.tarn.gateway.auth;

import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a request says about its Signature Version 4: well formed and in date, but not yet verified.
 *
 * @param scope {@code DAY/REGION/SERVICE/aws4_request}, for any region
 * @param payloadHash the last line of the canonical request
 */
record SigV4Claim(
        String accessKey,
        String scope,
        String timestamp,
        List<String> signedHeaders,
        String payloadHash,
        String signature,
        Signing signing) {
    static final String TERMINATOR = "/aws4_request";
    static final String ALGORITHM = "AWS4-HMAC-SHA256";
    static final String CONTENT_SHA256 = "x-amz-content-sha256";

    private static final String UNSIGNED_PAYLOAD = "UNSIGNED-PAYLOAD";
    private static final long MAX_SKEW_SECONDS = 15 * 60;
    private static final long MAX_LIFETIME_SECONDS = 7 * 24 * 60 * 60;
    static final DateTimeFormatter TIMESTAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmss'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

    /** Takes the hash of the body if that was read first, here and in {@link #fromQuery}. */
    static SigV4Claim fromHeader(S3Request request, String authorization, @Nullable String bodyHash, Instant now) {
        List<String> fields = Text.split(authorization.substring(ALGORITHM.length()), ',');
        String timestamp = headerTimestamp(request);
        Instant signedAt = parseTimestamp(timestamp);
        if (signedAt == null) {
            throw S3Error.AccessDenied.because("AWS authentication requires a valid Date or x-amz-date header.");
        }
        if (Math.abs(now.getEpochSecond() - signedAt.getEpochSecond()) > MAX_SKEW_SECONDS) {
            throw S3Error.RequestTimeTooSkewed.because(
                            "The difference between the request time and the current time is too large.")
                    .with("RequestTime", timestamp)
                    .with("ServerTime", now);
        }
        String payloadHash = bodyHash == null ? request.amz(CONTENT_SHA256) : bodyHash;
        if (payloadHash == null) {
            throw S3Error.InvalidRequest.because("Missing required header for this request: " + CONTENT_SHA256);
        }
        List<String> signedHeaders = Text.split(field(fields, "SignedHeaders="), ';');
        return of(
                field(fields, "Credential="),
                timestamp,
                signedHeaders,
                payloadHash,
                field(fields, "Signature="),
                signing(Signing.HEADER, signedAt, now));
    }

    static SigV4Claim fromQuery(S3Request request, @Nullable String bodyHash, Instant now) {
        S3Error malformed = S3Error.AuthorizationQueryParametersError;
        if (!parameter(request, "X-Amz-Algorithm").equals(ALGORITHM)) {
            throw malformed.because("X-Amz-Algorithm only supports " + ALGORITHM + ".");
        }
        String timestamp = parameter(request, "X-Amz-Date");
        Instant signedAt = parseTimestamp(timestamp);
        if (signedAt == null) {
            throw malformed.because("X-Amz-Date must have the form yyyyMMdd'T'HHmmss'Z'.");
        }
        long lifetime = Text.number(parameter(request, "X-Amz-Expires"));
        if (lifetime < 0 || lifetime > MAX_LIFETIME_SECONDS) {
            throw malformed.because("X-Amz-Expires must be a number of seconds up to " + MAX_LIFETIME_SECONDS + ".");
        }
        if (signedAt.getEpochSecond() - now.getEpochSecond() > MAX_SKEW_SECONDS) {
            throw S3Error.AccessDenied.because("Request is not valid yet");
        }
        Authenticator.checkExpiry(signedAt.getEpochSecond() + lifetime, now);
        List<String> signedHeaders = Text.split(parameter(request, "X-Amz-SignedHeaders"), ';');
        // A header that the link's user added of their own accord was unknown to the signer.
        boolean added = request.header(CONTENT_SHA256) != null && !signedHeaders.contains(CONTENT_SHA256);
        String payloadHash = added ? request.query("X-Amz-Content-Sha256") : request.amz(CONTENT_SHA256);
        // The body is checked against the header, so that must not replace a hash that the signer chose.
        if (added
                && payloadHash != null
                && !payloadHash.equals(UNSIGNED_PAYLOAD)
                && !payloadHash.equals(request.header(CONTENT_SHA256))) {
            throw S3Error.AccessDenied.because("The " + CONTENT_SHA256 + " header differs from the one in the URL.");
        }
        return of(
                parameter(request, "X-Amz-Credential"),
                timestamp,
                signedHeaders,
                bodyHash != null ? bodyHash : payloadHash == null ? UNSIGNED_PAYLOAD : payloadHash,
                parameter(request, "X-Amz-Signature"),
                signing(Signing.QUERY, signedAt, now));
    }

    static SigV4Claim fromForm(UnaryOperator<String> field, Instant now) {
        String timestamp = field.apply("x-amz-date");
        Instant signedAt = parseTimestamp(timestamp);
        if (!field.apply("x-amz-algorithm").equals(ALGORITHM) || signedAt == null) {
            throw S3Error.InvalidArgument.because(
                    "x-amz-algorithm must be " + ALGORITHM + ", and x-amz-date have the form yyyyMMdd'T'HHmmss'Z'.");
        }
        Signing signing = signing(Signing.FORM, signedAt, now);
        return of(field.apply("x-amz-credential"), timestamp, List.of(), "", field.apply("x-amz-signature"), signing);
    }

    void requireService(String service) {
        int start = scope.indexOf('/', 9) + 1;
        if (scope.length() != start + service.length() + TERMINATOR.length() || !scope.startsWith(service, start)) {
            throw malformed(signing)
                    .because("The credential must have the form ACCESS-KEY/YYYYMMDD/REGION/" + service + TERMINATOR
                            + ".");
        }
    }

    private static Signing signing(String authType, Instant signedAt, Instant now) {
        return new Signing(ALGORITHM, authType, Math.max(0, now.toEpochMilli() - signedAt.toEpochMilli()));
    }

    private static S3Error malformed(Signing signing) {
        return switch (signing.authType()) {
            case Signing.HEADER -> S3Error.AuthorizationHeaderMalformed;
            case Signing.QUERY -> S3Error.AuthorizationQueryParametersError;
            default -> S3Error.InvalidArgument;
        };
    }

    private static SigV4Claim of(
            String credential,
            String timestamp,
            List<String> signedHeaders,
            String payloadHash,
            String signature,
            Signing signing) {
        S3Error malformed = malformed(signing);
        int slash = credential.indexOf('/');
        String scope = credential.substring(slash + 1);
        if (slash <= 0 || scope.indexOf('/', 9) < 0 || !scope.endsWith(TERMINATOR)) {
            throw malformed.because(
                    "The credential must have the form ACCESS-KEY/YYYYMMDD/REGION/SERVICE/aws4_request.");
        }
        if (!scope.regionMatches(0, timestamp, 0, 8) || scope.charAt(8) != '/') {
            throw malformed.because("The credential's date is not the date of the request.");
        }
        return new SigV4Claim(
                credential.substring(0, slash), scope, timestamp, signedHeaders, payloadHash, signature, signing);
    }

    private static String field(List<String> fields, String prefix) {
        for (String field : fields) {
            if (field.startsWith(prefix)) {
                return field.substring(prefix.length());
            }
        }
        throw S3Error.AuthorizationHeaderMalformed.because("The Authorization header has no " + prefix + " field.");
    }

    private static String parameter(S3Request request, String name) {
        String value = request.query(name);
        if (value == null) {
            throw S3Error.AuthorizationQueryParametersError.because(
                    "A presigned URL needs the parameter " + name + ".");
        }
        return value;
    }

    private static String headerTimestamp(S3Request request) {
        String timestamp = request.amz("x-amz-date");
        if (timestamp != null) {
            return timestamp;
        }
        String date = request.header("date");
        Instant parsed = HttpDates.parse(date);
        return parsed != null ? TIMESTAMP.format(parsed) : date == null ? "" : date;
    }

    /** By hand, because {@link DateTimeFormatter} takes as long to parse it as the signature takes to check. */
    private static @Nullable Instant parseTimestamp(String text) {
        if (text.length() != 16 || text.charAt(8) != 'T' || text.charAt(15) != 'Z') {
            return null;
        }
        int day = (int) Text.number(text.substring(0, 8));
        int time = (int) Text.number(text.substring(9, 15));
        try {
            return LocalDateTime.of(day / 10000, day / 100 % 100, day % 100, time / 10000, time / 100 % 100, time % 100)
                    .toInstant(ZoneOffset.UTC);
        } catch (DateTimeException e) {
            return null;
        }
    }
}
