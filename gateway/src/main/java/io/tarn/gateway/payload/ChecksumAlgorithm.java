package io.tarn.gateway.payload;

import com.dynatrace.hash4j.hashing.Hashing;
import com.google.protobuf.ByteString;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.objects.Chunk;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.digest.Crc64Nvme;
import io.tarn.objects.digest.Crcs;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Base64;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** S3's checksum algorithms. Each constant is spelled as it is sent. */
public enum ChecksumAlgorithm {
    CRC32(4),
    CRC32C(4),
    CRC64NVME(8),
    SHA1(20),
    SHA256(32),
    SHA512(64),
    MD5(16),
    XXHASH64(8),
    XXHASH3(8),
    XXHASH128(16);

    /** What an object gets when its writer names none. */
    public static final ChecksumAlgorithm DEFAULT = CRC64NVME;

    private static final ChecksumAlgorithm[] ALL = values();

    private final int lengthBytes;
    private final String header = "x-amz-checksum-" + name().toLowerCase(Locale.ROOT);

    ChecksumAlgorithm(int lengthBytes) {
        this.lengthBytes = lengthBytes;
    }

    public static ChecksumAlgorithm named(String name) {
        for (ChecksumAlgorithm algorithm : ALL) {
            if (algorithm.name().equalsIgnoreCase(name)) {
                return algorithm;
            }
        }
        throw S3Error.InvalidRequest.because(
                "The checksum algorithm " + name + " is not one of " + Arrays.toString(ALL) + ".");
    }

    static ChecksumAlgorithm ofTrailer(String name) {
        for (ChecksumAlgorithm algorithm : ALL) {
            if (algorithm.header.equalsIgnoreCase(name)) {
                return algorithm;
            }
        }
        throw S3Error.InvalidRequest.because("The value specified in the x-amz-trailer header is not supported.");
    }

    /**
     * The algorithm of the one checksum in a request's headers, if any. One in the query is ignored, as on AWS: some
     * SDKs presign URLs with the checksum of an empty body.
     */
    public static @Nullable ChecksumAlgorithm inHeaders(S3Request request) {
        ChecksumAlgorithm found = null;
        for (ChecksumAlgorithm algorithm : ALL) {
            if (request.amz(algorithm.header) != null && request.header(algorithm.header) != null) {
                if (found != null) {
                    throw S3Error.InvalidRequest.because("Expecting a single x-amz-checksum- header.");
                }
                found = algorithm;
            }
        }
        return found;
    }

    public String header() {
        return header;
    }

    public String element() {
        return "Checksum" + name();
    }

    public ChecksumValue parse(@Nullable String base64) {
        ByteString value = base64 == null ? null : decode(base64, lengthBytes);
        if (value == null) {
            throw S3Error.InvalidRequest.because("Value for " + header + " is invalid.");
        }
        return new ChecksumValue(this, value);
    }

    /** Null unless the text is base64 of exactly that many bytes. */
    static @Nullable ByteString decode(String base64, int lengthBytes) {
        try {
            byte[] bytes = Base64.getDecoder().decode(base64);
            return bytes.length == lengthBytes ? ByteString.copyFrom(bytes) : null;
        } catch (IllegalArgumentException e) {
            return null;
        }
    }

    Hasher newHasher() {
        return switch (this) {
            case CRC32 -> Hasher.ofCrc(new java.util.zip.CRC32(), lengthBytes);
            case CRC32C -> Hasher.ofCrc(new java.util.zip.CRC32C(), lengthBytes);
            case CRC64NVME -> Hasher.ofCrc(new Crc64Nvme(), lengthBytes);
            case SHA1 -> Hasher.ofDigest("SHA-1");
            case SHA256 -> Hasher.ofDigest("SHA-256");
            case SHA512 -> Hasher.ofDigest("SHA-512");
            case MD5 -> Hasher.ofDigest("MD5");
            case XXHASH64 -> Hasher.of64(Hashing.xxh64().hashStream());
            case XXHASH3 -> Hasher.of64(Hashing.xxh3_64().hashStream());
            case XXHASH128 -> Hasher.of128(Hashing.xxh3_128().hashStream());
        };
    }

    public ChecksumValue of(ByteString bytes) {
        Hasher hasher = newHasher();
        bytes.asReadOnlyByteBufferList().forEach(hasher::update);
        return new ChecksumValue(this, ByteString.copyFrom(hasher.finish()));
    }

    public ChecksumValue of(ObjectReader reader) {
        Hasher hasher = newHasher();
        for (Chunk next = reader.next(); next != null; next = reader.next()) {
            try (Chunk chunk = next) {
                hasher.update(chunk.bytes());
            }
        }
        return new ChecksumValue(this, ByteString.copyFrom(hasher.finish()));
    }

    /** Whether a whole object's checksum can be worked out from those of its parts. */
    public boolean isCrc() {
        return this == CRC32 || this == CRC32C || this == CRC64NVME;
    }

    /** The CRC of two runs of bytes, one after the other. */
    public ByteString combine(ByteString first, ByteString second, long secondLength) {
        long crc = Crcs.valueOf(name()).combine(unsigned(first), unsigned(second), secondLength);
        return ByteString.copyFrom(Hasher.bigEndian(crc, lengthBytes));
    }

    private static long unsigned(ByteString bigEndian) {
        return new BigInteger(1, bigEndian.toByteArray()).longValue();
    }
}
