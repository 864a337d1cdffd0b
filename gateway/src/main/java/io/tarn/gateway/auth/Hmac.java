package io.tarn.gateway.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** A key that any thread can sign with. Copying a prepared {@link Mac} is far cheaper than making one. */
final class Hmac {
    private static final Pattern SECRET =
            Pattern.compile("(?i)((?:x-amz-security-token|-customer-key|WebIdentityToken)[:=])[^&\\n]*");

    private final Mac prepared;

    Hmac(String algorithm, byte[] key) {
        try {
            prepared = Mac.getInstance(algorithm);
            prepared.init(new SecretKeySpec(key, algorithm));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    byte[] sign(String text) {
        try {
            return ((Mac) prepared.clone()).doFinal(text.getBytes(UTF_8));
        } catch (CloneNotSupportedException e) {
            throw new IllegalStateException(e);
        }
    }

    String signInHex(String text) {
        return Digests.hex(sign(text));
    }

    /** Compares in constant time. */
    static boolean matches(String expected, String provided) {
        return MessageDigest.isEqual(expected.getBytes(UTF_8), provided.getBytes(UTF_8));
    }

    static S3Exception mismatch(String stringToSign) {
        return S3Error.SignatureDoesNotMatch.because(
                        "The request signature we calculated does not match the signature you provided."
                                + " Check your key and signing method.")
                .with("StringToSign", withoutToken(stringToSign));
    }

    /** Clients log the errors that they get. */
    static String withoutToken(String signedText) {
        return SECRET.matcher(signedText).replaceAll("$1(hidden)");
    }
}
