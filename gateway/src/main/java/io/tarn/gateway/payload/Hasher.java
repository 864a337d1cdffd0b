package io.tarn.gateway.payload;

import com.dynatrace.hash4j.hashing.HashSink;
import com.dynatrace.hash4j.hashing.HashStream128;
import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.HashValue128;
import io.tarn.gateway.protocol.Digests;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One running checksum of any kind. Its result is big-endian, as S3 sends it. */
final class Hasher {
    private final Consumer<ByteBuffer> update;
    private final Supplier<byte[]> result;

    private Hasher(Consumer<ByteBuffer> update, Supplier<byte[]> result) {
        this.update = update;
        this.result = result;
    }

    static Hasher ofCrc(java.util.zip.Checksum crc, int lengthBytes) {
        return new Hasher(crc::update, () -> bigEndian(crc.getValue(), lengthBytes));
    }

    static Hasher ofDigest(String algorithm) {
        MessageDigest digest = Digests.named(algorithm);
        return new Hasher(digest::update, digest::digest);
    }

    static Hasher of64(HashStream64 stream) {
        return new Hasher(throughArray(stream), () -> bigEndian(stream.getAsLong(), Long.BYTES));
    }

    static Hasher of128(HashStream128 stream) {
        return new Hasher(throughArray(stream), () -> {
            HashValue128 value = stream.get();
            return ByteBuffer.allocate(2 * Long.BYTES)
                    .putLong(value.getMostSignificantBits())
                    .putLong(value.getLeastSignificantBits())
                    .array();
        });
    }

    private static Consumer<ByteBuffer> throughArray(HashSink stream) {
        byte[] scratch = new byte[8192];
        return bytes -> {
            while (bytes.hasRemaining()) {
                int count = Math.min(scratch.length, bytes.remaining());
                bytes.get(scratch, 0, count);
                stream.putBytes(scratch, 0, count);
            }
        };
    }

    static byte[] bigEndian(long value, int lengthBytes) {
        byte[] all = ByteBuffer.allocate(Long.BYTES).putLong(value).array();
        return Arrays.copyOfRange(all, Long.BYTES - lengthBytes, Long.BYTES);
    }

    /** Consumes the buffer's remaining bytes. */
    void update(ByteBuffer bytes) {
        update.accept(bytes);
    }

    byte[] finish() {
        return result.get();
    }
}
