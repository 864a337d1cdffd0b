package io.tarn.gateway.payload;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** How a body is framed and signed. Only {@code x-amz-content-sha256} says; {@code Content-Encoding} is optional. */
enum PayloadMode {
    UNSIGNED,
    HASHED,
    SIGNED_CHUNKS,
    SIGNED_CHUNKS_AND_TRAILER,
    CHUNKS_AND_TRAILER;

    static PayloadMode of(@Nullable String contentSha256) {
        return switch (contentSha256) {
            case null -> UNSIGNED;
            case "UNSIGNED-PAYLOAD" -> UNSIGNED;
            case "STREAMING-AWS4-HMAC-SHA256-PAYLOAD" -> SIGNED_CHUNKS;
            case "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER" -> SIGNED_CHUNKS_AND_TRAILER;
            case "STREAMING-UNSIGNED-PAYLOAD-TRAILER" -> CHUNKS_AND_TRAILER;
            case String other when other.startsWith("STREAMING-") -> throw S3Exception.notImplemented(other);
            case String hash when hash.length() == 64 && hash.chars().allMatch(HexFormat::isHexDigit) -> HASHED;
            default ->
                throw S3Error.InvalidArgument.because(
                        "x-amz-content-sha256 must be UNSIGNED-PAYLOAD, a STREAMING- value or a SHA-256 in hex.");
        };
    }

    boolean isChunked() {
        return this != UNSIGNED && this != HASHED;
    }

    boolean signsChunks() {
        return this == SIGNED_CHUNKS || this == SIGNED_CHUNKS_AND_TRAILER;
    }

    boolean allowsTrailer() {
        return this == SIGNED_CHUNKS_AND_TRAILER || this == CHUNKS_AND_TRAILER;
    }
}
