package io.tarn.objects.digest;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** MD5 on the JDK's intrinsic, the fastest way to hash one stream alone. */
final class JdkMd5 implements Md5 {
    private final MessageDigest digest;
    private final Runnable onClose;

    JdkMd5(Runnable onClose) {
        this.onClose = onClose;
        try {
            digest = MessageDigest.getInstance("MD5");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("this Java runtime has no MD5, which S3's ETags need", e);
        }
    }

    @Override
    public void update(ByteBuffer data) {
        digest.update(data.duplicate());
    }

    @Override
    public byte[] digest() {
        return digest.digest();
    }

    @Override
    public void close() {
        onClose.run();
    }
}
