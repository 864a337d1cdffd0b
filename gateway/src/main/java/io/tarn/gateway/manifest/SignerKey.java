package io.tarn.gateway.manifest;

import java.util.Base64;
import java.util.regex.Pattern;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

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

    static SignerKey of(byte[] seed) {
        byte[] key = new byte[Ed25519.PUBLIC_KEY_SIZE];
        Ed25519.generatePublicKey(seed, 0, key, 0);
        return new SignerKey(START + Base64.getEncoder().encodeToString(key));
    }

    boolean signed(byte[] message, byte[] signature) {
        byte[] key = Base64.getDecoder().decode(text.substring(START.length()));
        return Ed25519.verify(signature, 0, key, 0, message, 0, message.length);
    }

    @Override
    public String toString() {
        return text;
    }
}
