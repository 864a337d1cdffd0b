package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.protocol.S3Error;
import java.util.Base64;

/** The name that a page ended with, in characters that XML and URLs both leave alone. */
final class ContinuationToken {
    private ContinuationToken() {}

    static String encode(String last) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(last.getBytes(UTF_8));
    }

    static String decode(String token) {
        try {
            return new String(Base64.getUrlDecoder().decode(token), UTF_8);
        } catch (IllegalArgumentException e) {
            throw S3Error.InvalidArgument.because("The continuation token provided is incorrect.");
        }
    }
}
