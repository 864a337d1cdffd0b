package io.tarn.objects.crypto;

/** A key that comes with each request and is never stored. */
public final class CustomerKey {
    public static final int BYTES = Secret.BYTES;

    final Secret secret;

    public CustomerKey(byte[] bytes) {
        this.secret = new Secret(bytes);
    }
}
