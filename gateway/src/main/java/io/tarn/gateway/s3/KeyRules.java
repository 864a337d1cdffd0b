package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.ObjectText;

/** Which keys AWS refuses. Any other is kept exactly as it is given. */
final class KeyRules {
    private static final int MAX_BYTES = 1024;

    private KeyRules() {}

    static void check(String key) {
        int size = key.getBytes(UTF_8).length;
        if (size > MAX_BYTES) {
            throw S3Error.KeyTooLongError.because("Your key is too long")
                    .with("Size", size)
                    .with("MaxSizeAllowed", MAX_BYTES);
        }
        if (ObjectText.climbsOut(key)) {
            throw S3Error.InvalidURI.because("A key may not climb above its bucket with '..'.");
        }
    }
}
