package io.tarn.gateway.payload;

import com.google.protobuf.ByteString;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.objects.ByteSource;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A request's body without its framing, checked against everything that the request claims about it.
 *
 * <p>Making one checks the headers and reads nothing. What is read is unproven until {@link #verify} has returned.
 */
public final class Payload implements ByteSource {
    public static final long MAX_UPLOAD_BYTES = 5L << 30;

    /** Room for 1,000 keys of 1,024 bytes that all need escaping. */
    private static final int MAX_DOCUMENT_BYTES = 8 << 20;

    /** What a tree of empty elements takes. A parse holds at most 100,000, so larger documents level off. */
    private static final int HEAP_PER_DOCUMENT_BYTE = 32;

    private static final int MAX_DOCUMENT_HEAP_BYTES = 8 * MAX_DOCUMENT_BYTES;

    private final ChecksumSource source;
    private final @Nullable AwsChunkedDecoder chunks;
    private final long declaredBytes;
    private final @Nullable String claimedSha256;
    private final @Nullable ByteString claimedMd5;
    private final @Nullable ChecksumValue claimedChecksum;
    private final @Nullable ChecksumAlgorithm claimedAlgorithm;
    private long readBytes;

    /** Takes the algorithm of the header that holds this body's checksum, if one does. */
    public Payload(S3Request request, Caller caller, ByteSource wire, @Nullable ChecksumAlgorithm inHeader) {
        String contentSha256 = request.amz("x-amz-content-sha256");
        PayloadMode mode = PayloadMode.of(contentSha256);
        if (mode.signsChunks() && caller.chunkSignatures() == null) {
            throw S3Error.InvalidRequest.because("Signed chunks need a request signed with AWS4-HMAC-SHA256.");
        }
        ChecksumAlgorithm trailer = trailer(request, mode, inHeader);
        this.chunks = mode.isChunked()
                ? new AwsChunkedDecoder(
                        wire,
                        mode.signsChunks() ? caller.chunkSignatures() : null,
                        trailer == null ? null : trailer.header())
                : null;
        this.source = new ChecksumSource(chunks == null ? wire : chunks);
        this.declaredBytes = length(request, mode.isChunked() ? "x-amz-decoded-content-length" : "content-length");
        this.claimedSha256 = mode == PayloadMode.HASHED ? contentSha256 : null;
        this.claimedMd5 = contentMd5(request);
        this.claimedChecksum = inHeader == null ? null : inHeader.parse(request.header(inHeader.header()));
        this.claimedAlgorithm = inHeader == null ? trailer : inHeader;
        if (claimedSha256 != null) {
            source.compute(ChecksumAlgorithm.SHA256);
        }
        if (claimedAlgorithm != null) {
            source.compute(claimedAlgorithm);
        }
        String announced = request.header("x-amz-sdk-checksum-algorithm");
        if (announced != null && ChecksumAlgorithm.named(announced) != claimedAlgorithm) {
            throw S3Error.InvalidRequest.because("x-amz-sdk-checksum-algorithm specified, but no corresponding"
                    + " x-amz-checksum-* or x-amz-trailer headers were found.");
        }
    }

    private static @Nullable ChecksumAlgorithm trailer(
            S3Request request, PayloadMode mode, @Nullable ChecksumAlgorithm header) {
        String name = request.amz("x-amz-trailer");
        if (name != null && !mode.allowsTrailer()) {
            throw S3Error.InvalidRequest.because("x-amz-trailer needs an x-amz-content-sha256 that ends in -TRAILER.");
        }
        if (name != null && header != null) {
            throw S3Error.InvalidRequest.because("A checksum may be in a header or in a trailer, but not both.");
        }
        return name == null ? null : ChecksumAlgorithm.ofTrailer(name);
    }

    private static long length(S3Request request, String header) {
        String value = request.header(header);
        long length = value == null ? -1 : Text.number(value);
        if (value != null && length < 0) {
            throw S3Error.InvalidArgument.because(header + " must be a number of bytes.");
        }
        return length;
    }

    private static @Nullable ByteString contentMd5(S3Request request) {
        String value = request.header("content-md5");
        ByteString md5 = value == null ? null : ChecksumAlgorithm.decode(value, 16);
        if (value != null && md5 == null) {
            throw S3Error.InvalidDigest.because("The Content-MD5 you specified is not valid.");
        }
        return md5;
    }

    /** The size of an object or part, which must be declared and within S3's limit. */
    public long uploadSize() {
        if (declaredBytes < 0) {
            throw S3Error.MissingContentLength.because("You must provide the "
                    + (chunks == null ? "Content-Length" : "x-amz-decoded-content-length") + " HTTP header.");
        }
        if (declaredBytes > MAX_UPLOAD_BYTES) {
            throw S3Error.EntityTooLarge.because("Your proposed upload exceeds the maximum allowed size of 5 GiB.")
                    .with("ProposedSize", declaredBytes)
                    .with("MaxSizeAllowed", MAX_UPLOAD_BYTES);
        }
        return declaredBytes;
    }

    /** The algorithm of the checksum that came with the body, if one did. */
    public @Nullable ChecksumAlgorithm claimedAlgorithm() {
        return claimedAlgorithm;
    }

    /** Whether damage on the way would be noticed. */
    public boolean isProtected() {
        return claimedAlgorithm != null || claimedMd5 != null || claimedSha256 != null;
    }

    @Override
    public int read(ByteBuffer destination) {
        int count = source.read(destination);
        readBytes += Math.max(count, 0);
        if (declaredBytes >= 0 && (count < 0 ? readBytes < declaredBytes : readBytes > declaredBytes)) {
            throw S3Error.IncompleteBody.because("The body does not have the " + declaredBytes + " bytes declared.");
        }
        return count;
    }

    /** Once the data is read, checks the rest of the body and all claims. */
    public void verify(ByteString md5) {
        if (read(ByteBuffer.allocate(1)) >= 0) {
            throw new IllegalStateException("the body was not read to its end");
        }
        if (claimedSha256 != null
                && !Digests.hex(checksum(ChecksumAlgorithm.SHA256).value().toByteArray())
                        .equalsIgnoreCase(claimedSha256)) {
            throw S3Error.XAmzContentSHA256Mismatch.because(
                    "The provided 'x-amz-content-sha256' header does not match what was computed.");
        }
        if (claimedMd5 != null && !claimedMd5.equals(md5)) {
            throw S3Error.BadDigest.because("The Content-MD5 you specified did not match what we received.");
        }
        if (claimedAlgorithm != null) {
            checksum(claimedAlgorithm)
                    .verify(
                            claimedChecksum == null && chunks != null
                                    ? claimedAlgorithm.parse(chunks.trailerValue())
                                    : Objects.requireNonNull(claimedChecksum));
        }
    }

    /** Asks for one more checksum of the data. Call before reading. */
    public void compute(ChecksumAlgorithm algorithm) {
        source.compute(algorithm);
    }

    /** A checksum that was claimed or asked for. */
    public ChecksumValue checksum(ChecksumAlgorithm algorithm) {
        return source.result(algorithm);
    }

    /** A budget for all documents, in which small ones still pass while the largest is read. */
    public static HeapBudget newDocumentBudget(Duration patience) {
        return new HeapBudget(MAX_DOCUMENT_HEAP_BYTES / 2 * 3, false, patience);
    }

    /** Reads and verifies a body that is small enough to keep in memory. The share grows to cover parsing it. */
    public byte[] readDocument(HeapBudget.Share heap) {
        return readWhole(bytes -> heap.resize(Math.min(MAX_DOCUMENT_HEAP_BYTES, bytes * HEAP_PER_DOCUMENT_BYTE)));
    }

    /** As {@link #readDocument}, for a caller that has set heap aside for {@link #uploadSize}. */
    public byte[] readBudgetedDocument() {
        return readWhole(_ -> {});
    }

    private byte[] readWhole(IntConsumer makeRoom) {
        ByteArrayOutputStream document = new ByteArrayOutputStream();
        byte[] piece = new byte[8192];
        for (int count = 0; count >= 0; count = read(ByteBuffer.wrap(piece))) {
            long knownBytes = Math.max(declaredBytes, readBytes);
            if (knownBytes > MAX_DOCUMENT_BYTES) {
                throw S3Error.MaxMessageLengthExceeded.because("A request's XML may have at most 8 MiB.");
            }
            makeRoom.accept((int) knownBytes);
            document.write(piece, 0, count);
        }
        byte[] bytes = document.toByteArray();
        verify(ChecksumAlgorithm.MD5.of(ByteString.copyFrom(bytes)).value());
        return bytes;
    }
}
