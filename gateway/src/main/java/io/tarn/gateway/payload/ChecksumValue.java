package io.tarn.gateway.payload;

import com.google.protobuf.ByteString;
import io.tarn.gateway.protocol.S3Error;
import java.util.Base64;

/** A checksum's value, with the algorithm that made it. */
public record ChecksumValue(ChecksumAlgorithm algorithm, ByteString value) {
    public String base64() {
        return Base64.getEncoder().encodeToString(value.toByteArray());
    }

    /** Refuses a client's checksum that differs from this, the true one. */
    public void verify(ChecksumValue claimed) {
        if (!equals(claimed)) {
            throw S3Error.BadDigest.because(
                    "The " + claimed.algorithm + " you specified did not match the calculated checksum.");
        }
    }
}
