package io.tarn.gateway.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.protocol.S3Error;
import java.time.Duration;
import java.time.Instant;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A short-lived stand-in for a secret key, so that a browser neither sends nor keeps the real one.
 *
 * <p>The token is {@code console.1.EXPIRY.INNER}, where INNER is the key's own session token, if it has one. The
 * session's secret is the HMAC of the token under the real secret. So each side derives it, nothing is stored, and a
 * session can neither outlive its key nor give itself a later expiry.
 */
record ConsoleSession(
        String token, long expiresSeconds, @Nullable String innerToken) {
    /** No role's token has a dot. */
    static final String PREFIX = "console.";

    private static final Pattern TOKEN = Pattern.compile("console\\.1\\.([0-9]{1,12})\\.([\\w-]+)?");
    /** Twelve hours, and room for clocks that differ. */
    private static final Duration LONGEST = Duration.ofHours(12).plusMinutes(15);

    static ConsoleSession parse(String token) {
        Matcher parts = TOKEN.matcher(token);
        if (!parts.matches()) {
            throw S3Error.InvalidToken.because("The console's token is not of format 1. Sign in again.");
        }
        return new ConsoleSession(token, Long.parseLong(parts.group(1)), parts.group(2));
    }

    /** The holder of the key, signing with the session's secret. */
    Signer signer(Signer ofKey, Instant now) {
        if (now.getEpochSecond() >= expiresSeconds) {
            throw S3Error.ExpiredToken.because("The console session has expired.");
        }
        if (expiresSeconds > now.plus(LONGEST).getEpochSecond()) {
            throw S3Error.InvalidToken.because("A console session lasts at most 12 hours.");
        }
        return ofKey.withSecret(new Hmac("HmacSHA256", ofKey.secretKey().getBytes(UTF_8)).signInHex(token));
    }

    /** Leaves the tokens out, so that they cannot reach a log. */
    @Override
    public String toString() {
        return "ConsoleSession";
    }
}
