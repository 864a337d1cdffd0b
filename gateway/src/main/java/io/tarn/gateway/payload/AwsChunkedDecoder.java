package io.tarn.gateway.payload;

import io.tarn.gateway.auth.ChunkSignatures;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ByteSource;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Removes aws-chunked framing, which is separate from HTTP's own chunking and may be nested in it.
 *
 * <pre>
 * SIZE[;chunk-signature=SIG] CRLF DATA CRLF     any number of times
 * 0[;chunk-signature=SIG] CRLF
 * [x-amz-checksum-NAME:VALUE CRLF [x-amz-trailer-signature:SIG CRLF]]
 * CRLF
 * </pre>
 *
 * <p>Data goes straight to the reader's buffer, before its chunk's signature is checked. So nothing that was read may
 * be trusted until {@link #read} has returned -1.
 */
final class AwsChunkedDecoder implements ByteSource {
    private static final int MIN_CHUNK_BYTES = 8192;
    private static final int MAX_LINE_BYTES = 256;

    /** Some clients end a trailer with LF and then CRLF, which reads as one more blank line. */
    private static final int MAX_BLANK_LINES = 2;

    private static final String SIGNATURE = ";chunk-signature=";

    private final ByteSource wire;
    private final @Nullable ChunkSignatures signatures;
    private final @Nullable String trailerName;
    private final MessageDigest chunkHash = Digests.sha256();
    private final ByteBuffer oneByte = ByteBuffer.allocate(1);

    private long chunkBytes = MIN_CHUNK_BYTES;
    private long unreadBytes;
    private String chunkSignature = "";
    private String trailerValue = "";
    private boolean finished;

    AwsChunkedDecoder(ByteSource wire, @Nullable ChunkSignatures signatures, @Nullable String trailerName) {
        this.wire = wire;
        this.signatures = signatures;
        this.trailerName = trailerName;
    }

    @Override
    public int read(ByteBuffer destination) {
        if (unreadBytes == 0 && !finished) {
            beginChunk();
        }
        if (finished) {
            return -1;
        }
        ByteBuffer window = destination.slice().limit((int) Math.min(destination.remaining(), unreadBytes));
        int count = wire.read(window);
        if (count < 0) {
            throw cutShort();
        }
        destination.position(destination.position() + count);
        unreadBytes -= count;
        if (signatures != null) {
            chunkHash.update(window.flip());
        }
        if (unreadBytes == 0) {
            if (readByte() != '\r' || readByte() != '\n') {
                throw S3Error.IncompleteBody.because("A chunk of the body does not end where its size says.");
            }
            verifyChunk();
        }
        return count;
    }

    /** The trailer's value, once everything is read. */
    String trailerValue() {
        return trailerValue;
    }

    private void beginChunk() {
        String line = readLine(S3Error.IncompleteBody);
        if (line == null) {
            throw cutShort();
        }
        int sizeEnd = signatures == null ? line.length() : line.indexOf(SIGNATURE);
        if (sizeEnd < 1 || sizeEnd > 15 || !isHex(line, sizeEnd)) {
            throw S3Error.IncompleteBody.because("The body is not framed as its x-amz-content-sha256 header says.");
        }
        chunkSignature = signatures == null ? "" : line.substring(sizeEnd + SIGNATURE.length());
        unreadBytes = HexFormat.fromHexDigitsToLong(line, 0, sizeEnd);
        if (unreadBytes == 0) {
            verifyChunk();
            readTrailer();
            finished = true;
        } else if (chunkBytes < MIN_CHUNK_BYTES) {
            throw S3Error.InvalidChunkSizeError.because(
                            "Only the last chunk is allowed to have a size less than 8192 bytes")
                    .with("BadChunkSize", chunkBytes);
        }
        chunkBytes = unreadBytes;
    }

    private void verifyChunk() {
        if (signatures != null) {
            signatures.verifyChunk(chunkHash.digest(), chunkSignature);
        }
    }

    private void readTrailer() {
        if (trailerName != null) {
            trailerValue = trailer(trailerName);
            if (signatures != null) {
                signatures.verifyTrailer(trailerName, trailerValue, trailer("x-amz-trailer-signature"));
            }
        }
        if (nextTrailerLine() != null) {
            throw S3Error.MalformedTrailerError.because("The body goes on past the trailers that were announced.");
        }
    }

    private String trailer(String name) {
        String line = nextTrailerLine();
        if (line == null || !line.regionMatches(true, 0, name + ":", 0, name.length() + 1)) {
            throw S3Error.MalformedTrailerError.because("The body does not end with the trailer " + name + ".");
        }
        return line.substring(name.length() + 1).trim();
    }

    private @Nullable String nextTrailerLine() {
        String line = "";
        for (int blank = 0; blank <= MAX_BLANK_LINES && line != null && line.isEmpty(); blank++) {
            line = readLine(S3Error.MalformedTrailerError);
        }
        return line;
    }

    /** The next line without its ending, or null at the end of the body. */
    private @Nullable String readLine(S3Error ifTooLong) {
        StringBuilder line = new StringBuilder();
        for (int b = readByte(); b != '\n'; b = readByte()) {
            if (b < 0 && line.isEmpty()) {
                return null;
            } else if (b < 0) {
                throw cutShort();
            } else if (line.length() == MAX_LINE_BYTES) {
                throw ifTooLong.because("A line of the body's aws-chunked framing is too long.");
            }
            line.append((char) b);
        }
        return line.toString().stripTrailing();
    }

    private int readByte() {
        return wire.read(oneByte.clear()) < 0 ? -1 : oneByte.get(0) & 0xff;
    }

    private static boolean isHex(String text, int end) {
        for (int i = 0; i < end; i++) {
            if (!HexFormat.isHexDigit(text.charAt(i))) {
                return false;
            }
        }
        return true;
    }

    private static S3Exception cutShort() {
        return S3Error.IncompleteBody.because("The request body terminated unexpectedly.");
    }
}
