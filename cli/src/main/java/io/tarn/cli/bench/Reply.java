package io.tarn.cli.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads a connection's HTTP/1.1 replies in turn. A body that nobody looks at is copied once, from the kernel to a direct
 * buffer. General clients cost several times as much a request, which a store on the same cores would pay for.
 */
final class Reply {
    private static final int MAX_LINE_BYTES = 16 << 10;
    private static final int MAX_HEADERS = 200;

    /** Over twenty times a listing of 1,000 keys. */
    private static final int MAX_TEXT_BYTES = 8 << 20;

    interface Source {
        /** Returns a negative number at the end. */
        int read(ByteBuffer into) throws IOException;
    }

    private final Source source;
    private final ByteBuffer buffer;
    private final byte[] line = new byte[MAX_LINE_BYTES];
    private byte[] text = new byte[1024];

    private int status;
    private @Nullable String cacheResult;
    private String etag = "";
    private boolean last;
    private boolean moreChunks;
    private boolean inChunk;

    /** Of the chunk, or of a body that has a length. */
    private long bytesLeft;

    Reply(Source source, ByteBuffer buffer) {
        this.source = source;
        this.buffer = buffer.limit(0);
    }

    /** Reads up to the next body. The one before must have been read to its end. */
    void readHead() throws IOException {
        String first = readLine();
        if (!first.startsWith("HTTP/1.") || first.length() < 12) {
            throw new IOException("the reply is not HTTP/1.1");
        }
        status = (int) number(first.substring(9, 12), 10);
        cacheResult = null;
        etag = "";
        last = moreChunks = inChunk = false;
        bytesLeft = status == 204 ? 0 : -1;
        readHeaders();
        if (moreChunks) {
            bytesLeft = 0;
        } else if (bytesLeft < 0) {
            throw new IOException("the reply (HTTP " + status + ") states no length: check http or https");
        }
    }

    private void readHeaders() throws IOException {
        for (int count = 0; count < MAX_HEADERS; count++) {
            String header = readLine();
            if (header.isEmpty()) {
                return;
            } else if (isNamed(header, "content-length:")) {
                bytesLeft = number(valueOf(header), 10);
            } else if (isNamed(header, "transfer-encoding:")) {
                moreChunks = valueOf(header).equalsIgnoreCase("chunked");
            } else if (isNamed(header, "connection:")) {
                last = valueOf(header).equalsIgnoreCase("close");
            } else if (isNamed(header, "x-tarn-cache:")) {
                cacheResult = valueOf(header);
            } else if (isNamed(header, "etag:")) {
                etag = valueOf(header);
            }
        }
        throw new IOException("the reply has more than " + MAX_HEADERS + " headers");
    }

    int status() {
        return status;
    }

    /** Null unless the reply came from Tarn's cache endpoint. */
    @Nullable
    String cacheResult() {
        return cacheResult;
    }

    String etag() {
        return etag;
    }

    /** Whether the server closes the connection after this reply. */
    boolean isLast() {
        return last;
    }

    /** Returns less than the count only at the body's end. */
    long skip(long count) throws IOException {
        long done = 0;
        for (int step; done < count && (step = available(count - done)) > 0; done += step) {
            buffer.position(buffer.position() + step);
            bytesLeft -= step;
        }
        return done;
    }

    /** Returns less than the count only at the body's end. */
    int read(byte[] into, int offset, int count) throws IOException {
        int done = 0;
        for (int step; done < count && (step = available(count - done)) > 0; done += step) {
            buffer.get(into, offset + done, step);
            bytesLeft -= step;
        }
        return done;
    }

    /** The rest of the body, one character a byte. */
    String text() throws IOException {
        int length = read(text, 0, text.length);
        while (length == text.length) {
            if (length >= MAX_TEXT_BYTES) {
                throw new IOException("the reply is longer than " + MAX_TEXT_BYTES + " bytes");
            }
            text = Arrays.copyOf(text, 2 * length);
            length += read(text, length, text.length - length);
        }
        return new String(text, 0, length, ISO_8859_1);
    }

    private int available(long most) throws IOException {
        if (bytesLeft == 0 && moreChunks) {
            startChunk();
        }
        if (bytesLeft == 0) {
            return 0;
        }
        fill();
        return (int) Math.min(Math.min(most, bytesLeft), buffer.remaining());
    }

    private void startChunk() throws IOException {
        if (inChunk && !readLine().isEmpty()) {
            throw new IOException("a chunk of the reply is longer than it says");
        }
        inChunk = true;
        bytesLeft = number(readLine().split(";", 2)[0].strip(), 16);
        if (bytesLeft == 0) {
            readHeaders();
            bytesLeft = 0;
            moreChunks = false;
        }
    }

    private String readLine() throws IOException {
        for (int length = 0; length < line.length; length++) {
            fill();
            line[length] = buffer.get();
            if (line[length] == '\n') {
                return new String(line, 0, length > 0 && line[length - 1] == '\r' ? length - 1 : length, ISO_8859_1);
            }
        }
        throw new IOException("a line of the reply is longer than " + MAX_LINE_BYTES + " bytes");
    }

    private void fill() throws IOException {
        while (!buffer.hasRemaining()) {
            int count = source.read(buffer.clear());
            buffer.flip();
            if (count < 0) {
                throw new IOException("the connection closed before the reply's end");
            }
        }
    }

    private static boolean isNamed(String header, String name) {
        return header.regionMatches(true, 0, name, 0, name.length());
    }

    private static String valueOf(String header) {
        return header.substring(header.indexOf(':') + 1).strip();
    }

    static long number(String digits, int radix) throws IOException {
        try {
            long value = Long.parseLong(digits, radix);
            if (value >= 0) {
                return value;
            }
        } catch (NumberFormatException _) {
            // Refused below, as a negative number is.
        }
        throw new IOException("the reply has '" + digits + "' in place of a number");
    }
}
