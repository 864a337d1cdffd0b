package io.tarn.gateway.manifest;

import com.google.protobuf.ByteString;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.crypto.Keyring;
import java.security.SecureRandom;
import org.bouncycastle.math.ec.rfc8032.Ed25519;

/** A store's private Ed25519 key. It signs manifests, and nothing else. */
public final class SigningKey {
    private static final String NAME = "manifest-key";

    private final byte[] seed;

    public SigningKey(ByteString seed) {
        this.seed = seed.toByteArray();
    }

    /** Made on first use, and stored wrapped. */
    public static SigningKey of(ObjectStore store) {
        Keyring keyring = store.keyring();
        ByteString wrapped = store.namespace().constant(NAME, () -> keyring.wrap(NAME, newSeed()));
        return new SigningKey(keyring.unwrap(NAME, wrapped));
    }

    public static ByteString newSeed() {
        byte[] seed = new byte[Ed25519.SECRET_KEY_SIZE];
        Ed25519.generatePrivateKey(new SecureRandom(), seed);
        return ByteString.copyFrom(seed);
    }

    public SignerKey publicKey() {
        byte[] key = new byte[Ed25519.PUBLIC_KEY_SIZE];
        Ed25519.generatePublicKey(seed, 0, key, 0);
        return SignerKey.of(key);
    }

    byte[] sign(byte[] message) {
        byte[] signature = new byte[Ed25519.SIGNATURE_SIZE];
        Ed25519.sign(seed, 0, message, 0, message.length, signature, 0);
        return signature;
    }
}
