package io.tarn.gateway.manifest;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.NoSuchAlgorithmException;
import java.security.Signature;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Pattern;

/** The public half of a store's Ed25519 key, as the one line of Base64 that a PEM file of it would hold. */
public record SignerKey(String text) {
    /** The X.509 header of every Ed25519 key. Its 12 bytes fill whole Base64 digits, so the key's own follow. */
    private static final String START = "MCowBQYDK2VwAyEA";

    public static final Pattern FORM = Pattern.compile(START + "[A-Za-z0-9+/]{43}=");

    public SignerKey {
        if (!FORM.matcher(text).matches()) {
            throw new IllegalArgumentException("a public key is 60 characters that start with " + START);
        }
    }

    static SignerKey of(byte[] key) {
        return new SignerKey(START + Base64.getEncoder().encodeToString(key));
    }

    /** By the JDK: Bouncy Castle's jar is signed, and checking that would be a large part of a command's time. */
    boolean signed(byte[] message, byte[] signature) {
        try {
            X509EncodedKeySpec key = new X509EncodedKeySpec(Base64.getDecoder().decode(text));
            Signature check = Signature.getInstance("Ed25519");
            check.initVerify(KeyFactory.getInstance("Ed25519").generatePublic(key));
            check.update(message);
            return check.verify(signature);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        } catch (GeneralSecurityException _) {
            return false; // the key or the signature is no point of the curve
        }
    }

    @Override
    public String toString() {
        return text;
    }
}
