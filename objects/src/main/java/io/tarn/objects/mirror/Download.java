package io.tarn.objects.mirror;

import com.google.protobuf.ByteString;
import io.tarn.objects.OwnWrites;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.core.ResponseInputStream;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/** One version of a remote's object, read whole or a part at a time. */
final class Download implements AutoCloseable {
    private static final Pattern MD5_ETAG = Pattern.compile("\"?(\\p{XDigit}{32})(-\\d+)?\"?");

    private final S3Client s3;
    private final GetObjectRequest.Builder request;
    private final Brake brake;
    private final GetObjectResponse first;
    private ResponseInputStream<GetObjectResponse> current;
    private long bytes;
    private boolean readToEnd;

    Download(S3Client s3, String bucket, String key, boolean inParts, Brake brake) {
        this.s3 = s3;
        this.brake = brake;
        this.request = GetObjectRequest.builder().bucket(bucket).key(key);
        this.current = s3.getObject(request.partNumber(inParts ? 1 : null).build());
        this.first = current.response();
    }

    /** With the object's headers. */
    GetObjectResponse first() {
        return first;
    }

    /** 0 if it comes in one piece. */
    int partCount() {
        return Objects.requireNonNullElse(first.partsCount(), 0);
    }

    /** Of the parts so far. */
    long bytes() {
        return bytes;
    }

    /** Each in turn, from 1. */
    OwnWrites.Body part(int number) {
        if (number > 1) {
            close();
            readToEnd = false;
            current = s3.getObject(
                    request.partNumber(number).ifMatch(first.eTag()).build());
        }
        Long size = current.response().contentLength();
        if (size == null) {
            throw new IllegalStateException("the remote did not say how long it is");
        }
        bytes += size;
        readToEnd = size == 0;
        InputStream paced = new FilterInputStream(current) {
            private long left = size;

            @Override
            public int read(byte[] into, int offset, int length) {
                // A whole object can be too long a step.
                int count = brake.paced(() -> readSome(into, offset, length));
                left -= Math.max(0, count);
                readToEnd = left == 0;
                return count;
            }
        };
        return new OwnWrites.Body(paced, size);
    }

    private int readSome(byte[] into, int offset, int length) {
        try {
            return current.read(into, offset, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Throws unless all of it came, and it has the digest in its ETag. Under a KMS key an ETag is no digest. */
    void verify(ByteString md5) {
        String range = first.contentRange();
        if (range != null && !range.endsWith("/" + bytes)) {
            throw new IllegalStateException("the remote's parts do not add up to its size");
        }
        Matcher etag = MD5_ETAG.matcher(Objects.toString(first.eTag(), ""));
        String encryption = first.serverSideEncryptionAsString();
        if (etag.matches()
                && (etag.group(2) != null) == (partCount() > 0)
                && (encryption == null || encryption.equals("AES256"))
                && !etag.group(1).equalsIgnoreCase(HexFormat.of().formatHex(md5.toByteArray()))) {
            throw new IllegalStateException("its bytes do not match its ETag");
        }
    }

    /** Keeps the connection only if the answer was read to its end: closing alone would read the rest. */
    @Override
    public void close() {
        if (!readToEnd) {
            current.abort();
            return;
        }
        try {
            current.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
