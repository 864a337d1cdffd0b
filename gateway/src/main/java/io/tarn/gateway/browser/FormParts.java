package io.tarn.gateway.browser;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ByteSource;
import java.nio.ByteBuffer;

/**
 * Cuts a multipart body at its boundaries, through one small buffer. It reads as one part at a time.
 *
 * <p>A delimiter has a carriage return as its first byte and nowhere else, so a failed match is never gone over again,
 * and the search is linear whatever the content.
 */
final class FormParts implements ByteSource {
    private static final int BUFFER_BYTES = 16 << 10;

    private final ByteSource wire;
    private final byte[] delimiter;
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private int start;
    // Up to here the buffer is known to be this part's content.
    private int contentEnd;
    private int end;
    private boolean atDelimiter;
    private long discardedBytes;

    /** Begins in the preamble. */
    FormParts(ByteSource wire, String boundary) {
        this.wire = wire;
        this.delimiter = ("\r\n--" + boundary).getBytes(US_ASCII);
        // The first boundary may have no line before it.
        buffer[end++] = '\r';
        buffer[end++] = '\n';
        discardedBytes = -end;
    }

    static S3Exception malformed(String why) {
        return S3Error.MalformedPOSTRequest.because(
                "The body of your POST request is not well-formed multipart/form-data: " + why + ".");
    }

    /** How much of the body has been passed. */
    long position() {
        return discardedBytes + start;
    }

    @Override
    public int read(ByteBuffer into) {
        if (!hasContent()) {
            return -1;
        }
        int count = Math.min(into.remaining(), contentEnd - start);
        into.put(buffer, start, count);
        start += count;
        return count;
    }

    /** The part's next byte, or -1 at its end. */
    int read() {
        return hasContent() ? buffer[start++] & 0xff : -1;
    }

    /** At the end of a part, goes on to the next, which starts with the rest of the boundary's line. */
    boolean next() {
        while (end - start < delimiter.length + 2) {
            refill();
        }
        start += delimiter.length;
        contentEnd = start;
        atDelimiter = false;
        return buffer[start] != '-' || buffer[start + 1] != '-';
    }

    private boolean hasContent() {
        while (start == contentEnd && !atDelimiter) {
            scan();
            if (start == contentEnd && !atDelimiter) {
                refill();
            }
        }
        return start < contentEnd;
    }

    private void scan() {
        int at = contentEnd;
        for (; at < end; at++) {
            if (buffer[at] == '\r') {
                int matched = 1;
                while (matched < delimiter.length && at + matched < end && buffer[at + matched] == delimiter[matched]) {
                    matched++;
                }
                atDelimiter = matched == delimiter.length;
                if (atDelimiter || at + matched == end) {
                    break;
                }
            }
        }
        contentEnd = at;
    }

    private void refill() {
        System.arraycopy(buffer, start, buffer, 0, end - start);
        discardedBytes += start;
        end -= start;
        contentEnd -= start;
        start = 0;
        int count = wire.read(ByteBuffer.wrap(buffer, end, buffer.length - end));
        if (count < 0) {
            throw malformed("it ends before its closing boundary, or its lines do not end in CRLF");
        }
        end += count;
    }
}
