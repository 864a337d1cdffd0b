package io.tarn.gateway.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.LinkedHashMap;
import java.util.Map;

/** A socket that sends exactly what it is told to. */
public final class RawConnection implements AutoCloseable {
    private final Socket socket = new Socket();
    private final InputStream in;

    public RawConnection(InetSocketAddress server) throws IOException {
        // Fixed, so that the kernel cannot absorb a large reply that a test leaves unread.
        socket.setReceiveBufferSize(256 << 10);
        socket.setTcpNoDelay(true);
        socket.setSoTimeout(30_000);
        socket.connect(server);
        in = new BufferedInputStream(socket.getInputStream());
    }

    public RawConnection write(String text) throws IOException {
        return write(text.getBytes(ISO_8859_1));
    }

    public RawConnection write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
        return this;
    }

    public RawReply send(RawRequest request) throws IOException {
        write(request.head()).write(request.body());
        return request.isHead() ? readHead() : read();
    }

    /** Reads a reply, whose body is short if the server hangs up in it. */
    public RawReply read() throws IOException {
        RawReply head = readHead();
        if ("chunked".equals(head.header("transfer-encoding"))) {
            ByteArrayOutputStream body = new ByteArrayOutputStream();
            for (int size = -1; size != 0; readLine()) {
                size = Integer.parseInt(readLine(), 16);
                body.write(in.readNBytes(size));
            }
            return new RawReply(head.status(), head.headers(), body.toByteArray());
        }
        String length = head.header("content-length");
        return new RawReply(
                head.status(), head.headers(), in.readNBytes(length == null ? 0 : Integer.parseInt(length)));
    }

    public RawReply readHead() throws IOException {
        int status = Integer.parseInt(readLine().split(" ", 3)[1]);
        Map<String, String> headers = new LinkedHashMap<>();
        for (String line = readLine(); !line.isEmpty(); line = readLine()) {
            String[] header = line.split(": ?", 2);
            headers.put(header[0], header[1]);
        }
        return new RawReply(status, headers, new byte[0]);
    }

    /** Waits for the server to hang up, and returns how many more bytes it sent first. */
    public long awaitClose() throws IOException {
        try {
            return in.transferTo(OutputStream.nullOutputStream());
        } catch (SocketException reset) {
            return 0;
        }
    }

    public boolean hasReply() throws IOException {
        return in.available() > 0;
    }

    private String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int b = in.read(); b != '\n'; b = in.read()) {
            if (b < 0) {
                throw new EOFException("the server hung up");
            }
            line.append((char) b);
        }
        return line.substring(0, line.length() - 1);
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
