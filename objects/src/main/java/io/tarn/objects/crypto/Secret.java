package io.tarn.objects.crypto;

import static io.tarn.objects.Formats.VERSION;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.objects.Formats;
import java.security.SecureRandom;
import java.util.Arrays;
import javax.crypto.SecretKey;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * A key of 256 bits. It encrypts nothing itself: each use derives its own key from a label and a salt, so there is no
 * limit to how much one key may wrap, and no nonce to keep track of.
 */
final class Secret {
    static final int BYTES = 32;
    static final int SALT_BYTES = 16;

    private static final int HEAD_BYTES = 1 + SALT_BYTES;
    private static final SecureRandom RANDOM = new SecureRandom();

    final SecretKey key;

    Secret(byte[] bytes) {
        if (bytes.length != BYTES) {
            throw new IllegalArgumentException("a key has " + BYTES + " bytes, not " + bytes.length);
        }
        key = new SecretKeySpec(bytes, "AES");
    }

    static Secret random() {
        return new Secret(randomBytes(BYTES));
    }

    static byte[] randomBytes(int count) {
        byte[] bytes = new byte[count];
        RANDOM.nextBytes(bytes);
        return bytes;
    }

    byte[] bytes() {
        return key.getEncoded();
    }

    byte[] hmac(String label, byte[] message) {
        try (Engine engine = Engine.borrow()) {
            return engine.hmac(key, label.getBytes(UTF_8), message);
        }
    }

    Secret derive(String label, byte[] salt) {
        return new Secret(hmac(label, salt));
    }

    /** The version, a salt, the ciphertext and its tag. */
    ByteString wrap(String purpose, byte[] plain) {
        try (Engine engine = Engine.borrow()) {
            return wrap(engine, purpose, randomBytes(SALT_BYTES), plain);
        }
    }

    /** Gives the same result for the same bytes. */
    ByteString wrapRepeatably(String purpose, byte[] plain) {
        // A used cipher would refuse the repetition.
        return wrap(new Engine(), purpose, Arrays.copyOf(hmac("salt", plain), SALT_BYTES), plain);
    }

    private ByteString wrap(Engine engine, String purpose, byte[] salt, byte[] plain) {
        byte[] wrapped = new byte[HEAD_BYTES + plain.length + Engine.TAG_BYTES];
        wrapped[0] = VERSION;
        System.arraycopy(salt, 0, wrapped, 1, SALT_BYTES);
        engine.seal(wrappingKey(engine, purpose, salt), 0, plain, plain.length, wrapped, HEAD_BYTES);
        return UnsafeByteOperations.unsafeWrap(wrapped);
    }

    /** Null unless this key wrapped exactly these bytes, for this purpose. */
    byte @Nullable [] unwrap(String purpose, ByteString wrapped) {
        if (wrapped.size() < HEAD_BYTES + Engine.TAG_BYTES || wrapped.byteAt(0) != VERSION) {
            return null;
        }
        byte[] bytes = wrapped.toByteArray();
        byte[] plain = new byte[bytes.length - HEAD_BYTES - Engine.TAG_BYTES];
        try (Engine engine = Engine.borrow()) {
            SecretKey wrapping = wrappingKey(engine, purpose, Arrays.copyOfRange(bytes, 1, HEAD_BYTES));
            return engine.open(wrapping, 0, bytes, HEAD_BYTES, bytes.length - HEAD_BYTES, plain) ? plain : null;
        }
    }

    /** As {@link #unwrap}, where nothing but damage can be the cause of a failure. */
    byte[] unwrapOwn(String purpose, ByteString wrapped, String what) {
        byte[] plain = unwrap(purpose, wrapped);
        if (plain != null) {
            return plain;
        }
        String cause = wrapped.isEmpty() || wrapped.byteAt(0) == VERSION
                ? " is damaged or was altered."
                : Formats.unknown(wrapped.byteAt(0));
        throw new StoreException(Reason.DATA_LOST, what + cause);
    }

    private SecretKey wrappingKey(Engine engine, String purpose, byte[] salt) {
        return new Secret(engine.hmac(key, ("wrap " + purpose).getBytes(UTF_8), salt)).key;
    }
}
