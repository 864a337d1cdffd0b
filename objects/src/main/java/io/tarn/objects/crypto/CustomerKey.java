package io.tarn.objects.crypto;

import org.jspecify.annotations.Nullable;

/** A key that comes with each request and is never stored. */
public final class CustomerKey {
    public static final int BYTES = Secret.BYTES;

    final Secret secret;

    public CustomerKey(byte[] bytes) {
        this.secret = new Secret(bytes);
    }

    /** Takes the same time wherever the keys differ. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CustomerKey that && secret.key.equals(that.secret.key);
    }

    /** Says nothing about the key, as it shows in toString. */
    @Override
    public int hashCode() {
        return BYTES;
    }
}
