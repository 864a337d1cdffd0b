package io.tarn.objects.crypto;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.SecretKey;
import javax.crypto.spec.GCMParameterSpec;

/**
 * The JDK's AES-GCM and HMAC-SHA256, which cost more to make than to use, and so are lent. Nobody blocks while holding
 * one, so there are about as many as cores.
 *
 * <p>It works on arrays. Given direct buffers, the JDK copies them through small arrays and loses most of its speed.
 */
final class Engine implements AutoCloseable {
    static final int TAG_BYTES = 16;

    private static final int NONCE_BYTES = 12;
    private static final Deque<Engine> IDLE = new ConcurrentLinkedDeque<>();

    /** Room for one frame, before and after. */
    final byte[] plain = new byte[Frames.PLAIN_BYTES];

    final byte[] sealed = new byte[Frames.STORED_BYTES];

    private final ByteBuffer nonce = ByteBuffer.allocate(NONCE_BYTES);
    private final Cipher cipher;
    private final Mac mac;

    Engine() {
        try {
            cipher = Cipher.getInstance("AES/GCM/NoPadding");
            mac = Mac.getInstance("HmacSHA256");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    static Engine borrow() {
        Engine idle = IDLE.pollFirst();
        return idle == null ? new Engine() : idle;
    }

    byte[] hmac(SecretKey key, byte[] label, byte[] message) {
        try {
            mac.init(key);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        mac.update(label);
        mac.update((byte) 0);
        return mac.doFinal(message);
    }

    /** Writes the ciphertext and its tag. A key must never see one number twice, unless with the same bytes. */
    void seal(SecretKey key, long number, byte[] from, int length, byte[] to, int at) {
        try {
            start(Cipher.ENCRYPT_MODE, key, number);
            cipher.doFinal(from, 0, length, to, at);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Whether the bytes are what {@link #seal} made with this key and number. Only then does {@code to} hold any. */
    boolean open(SecretKey key, long number, byte[] from, int at, int length, byte[] to) {
        try {
            start(Cipher.DECRYPT_MODE, key, number);
            cipher.doFinal(from, at, length, to, 0);
            return true;
        } catch (AEADBadTagException _) {
            return false;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private void start(int mode, SecretKey key, long number) throws GeneralSecurityException {
        nonce.putLong(NONCE_BYTES - Long.BYTES, number);
        cipher.init(mode, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce.array()));
    }

    @Override
    public void close() {
        IDLE.addFirst(this);
    }
}
