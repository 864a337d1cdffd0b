package io.tarn.objects.crypto;

import com.google.protobuf.ByteString;
import io.tarn.metadata.proto.Checksum;
import io.tarn.metadata.proto.Part;
import io.tarn.objects.proto.Envelope;
import io.tarn.objects.proto.Envelope.Mode;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The key of one object or multipart upload, unwrapped. Copies that share the bytes share it. */
public final class DataKey {
    private static final String CHECKSUM = "checksum";
    private static final String TAR_INDEX = "tar index";

    private final Secret secret;
    private final Envelope envelope;

    DataKey(Secret secret, Envelope envelope) {
        this.secret = secret;
        this.envelope = envelope;
    }

    /** What a multipart upload keeps as its {@code encryption}. */
    public ByteString envelope() {
        return envelope.toByteString();
    }

    /** What an object of one blob keeps as its {@code encryption}. */
    public ByteString envelope(Frames blob) {
        return envelope.toBuilder().setSalt(blob.salt()).build().toByteString();
    }

    /**
     * A key for writing one blob, once. A part that is uploaded again gets another.
     *
     * @param partNumber 0 for a whole object
     */
    public Frames newFrames(int partNumber) {
        return frames(partNumber, ByteString.copyFrom(Secret.randomBytes(Secret.SALT_BYTES)));
    }

    /** The key of a part's blob, or of the object's only one. */
    public Frames framesOf(@Nullable Part part) {
        return part == null ? frames(0, envelope.getSalt()) : frames(part.getNumber(), part.getEncryption());
    }

    private Frames frames(int partNumber, ByteString salt) {
        ByteBuffer place = ByteBuffer.allocate(Integer.BYTES + salt.size()).putInt(partNumber);
        salt.copyTo(place);
        return new Frames(secret.derive("frames", place.array()), salt);
    }

    /** As on AWS, only under the store's key is it the MD5. A part that is sent again gets the same. */
    public ByteString etag(ByteString md5) {
        return envelope.getMode() == Mode.STORE_KEY
                ? md5
                : ByteString.copyFrom(secret.hmac("etag", md5.toByteArray()), 0, md5.size());
    }

    /** A checksum as it is stored. In the clear, it would let the store confirm a guess at a customer's plaintext. */
    public Checksum conceal(Checksum checksum) {
        return conceals(checksum)
                ? checksum.toBuilder()
                        .setValue(secret.wrap(CHECKSUM, checksum.getValue().toByteArray()))
                        .build()
                : checksum;
    }

    public Checksum reveal(Checksum stored) {
        return conceals(stored)
                ? stored.toBuilder()
                        .setValue(ByteString.copyFrom(
                                secret.unwrapOwn(CHECKSUM, stored.getValue(), "The object's checksum")))
                        .build()
                : stored;
    }

    private boolean conceals(Checksum checksum) {
        return envelope.getMode() == Mode.CUSTOMER_KEY && !checksum.getValue().isEmpty();
    }

    /** Always the same bytes for one index, as the cache may keep pieces of several attempts. */
    public byte[] sealTarIndex(byte[] index) {
        return secret.wrapRepeatably(TAR_INDEX, index).toByteArray();
    }

    /** Null if it was altered. */
    public byte @Nullable [] openTarIndex(byte[] sealed) {
        return secret.unwrap(TAR_INDEX, ByteString.copyFrom(sealed));
    }
}
