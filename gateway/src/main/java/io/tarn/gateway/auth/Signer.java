package io.tarn.gateway.auth;

import io.tarn.gateway.protocol.S3Exception;
import org.jspecify.annotations.Nullable;

/**
 * The holder of one access key. It keeps the signing key last derived from its secret, so that there is no shared
 * cache for users to crowd each other out of, and a revoked secret's keys go with it.
 */
public final class Signer {
    private record Derived(String scope, Hmac key) {}

    private final Identity identity;
    private final Credentials credentials;

    /** Two, for a key that is used in two regions, or with links that were signed on another day. */
    private volatile @Nullable Derived latest;

    private volatile @Nullable Derived previous;

    public Signer(Identity identity, Credentials credentials) {
        this.identity = identity;
        this.credentials = credentials;
    }

    Caller signed(Signing signing, @Nullable ChunkSignatures chunkSignatures) {
        return new Caller(identity, credentials.accessKey(), signing, chunkSignatures);
    }

    S3Exception mismatch(String stringToSign) {
        return Hmac.mismatch(stringToSign).with("AWSAccessKeyId", credentials.accessKey());
    }

    Signer withSecret(String secretKey) {
        return new Signer(identity, new Credentials(credentials.accessKey(), secretKey));
    }

    String secretKey() {
        return credentials.secretKey();
    }

    /** The Version 4 key for the scope if it gives this signature, and otherwise null. */
    @Nullable
    Hmac keyThatSigned(String scope, String stringToSign, String signature) {
        Hmac known = keyOf(latest, scope);
        known = known == null ? keyOf(previous, scope) : known;
        Hmac key = known == null ? SigV4.derive(secretKey(), scope) : known;
        if (!Hmac.matches(key.signInHex(stringToSign), signature)) {
            return null;
        }
        if (known == null) {
            previous = latest;
            latest = new Derived(scope, key);
        }
        return key;
    }

    private static @Nullable Hmac keyOf(@Nullable Derived derived, String scope) {
        return derived != null && derived.scope().equals(scope) ? derived.key() : null;
    }
}
