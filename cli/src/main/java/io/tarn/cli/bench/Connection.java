package io.tarn.cli.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.auth.RequestSigner;
import io.tarn.gateway.protocol.UriCodec;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;

/**
 * One thread's keep-alive connection, opened at its first request. Nothing is tried twice. Calls block with no timeout,
 * which would cost two more system calls a read: another thread calls {@link #closeIfStalled}.
 */
final class Connection implements AutoCloseable {
    /** Small enough to stay in a core's cache. */
    private static final int BUFFER_BYTES = 256 << 10;

    private static final long IDLE = Long.MAX_VALUE;
    private static final Pattern ERROR_FIELD = Pattern.compile("<(?:Code|Message)>([^<]{1,300})");

    interface Body {
        /** Writes the head too, so that a small request takes one system call. */
        void send(ByteBuffer head, Connection to) throws IOException;
    }

    interface Reader<T> {
        /** Must read to the body's end. */
        T read(Reply reply) throws IOException;
    }

    /** @param headers lines that are not signed, each ending in CRLF */
    record Request(String method, String key, Map<String, String> query, String headers, long length, Body body) {
        static Request get(String key, Map<String, String> query) {
            return new Request("GET", key, query, "", 0, (head, to) -> to.write(head));
        }

        static Request of(String method, String key, Map<String, String> query, String headers, byte[] body) {
            return new Request(
                    method, key, query, headers, body.length, (head, to) -> to.write(head, ByteBuffer.wrap(body)));
        }
    }

    private record Link(WritableByteChannel out, Reply reply) {}

    private final Endpoint endpoint;
    private volatile @Nullable SocketChannel channel;
    private volatile long waitingSinceNanos = IDLE;
    private volatile boolean stalled;
    private @Nullable Link link;
    private RequestSigner.@Nullable Moment signer;
    private long signerSecond;

    Connection(Endpoint endpoint) {
        this.endpoint = endpoint;
    }

    /** Fails for any status but 2xx. After a failure the connection is closed. */
    <T> T call(Request request, Reader<T> reader) throws IOException {
        String path = "/" + endpoint.bucket() + (request.key().isEmpty() ? "" : "/" + request.key());
        try {
            if (link == null) {
                link = open();
            }
            Reply reply = link.reply();
            request.body().send(head(request, path), this);
            reply.readHead();
            if (reply.status() / 100 != 2) {
                throw new IOException("HTTP " + reply.status() + explain(reply.text()));
            }
            T result = reader.read(reply);
            if (reply.isLast()) {
                close();
            }
            return result;
        } catch (IOException e) {
            close();
            String why = stalled
                    ? "no answer for " + endpoint.timeout().toMillis() / 1e3 + " s"
                    : e instanceof UnknownHostException ? "unknown host" : e.getMessage();
            throw new IOException(
                    "%s %s://%s%s: %s"
                            .formatted(
                                    request.method(),
                                    endpoint.url().getScheme(),
                                    endpoint.url().getRawAuthority(),
                                    path,
                                    why),
                    e);
        } finally {
            waitingSinceNanos = IDLE;
        }
    }

    /** The codes and messages of S3's error document. */
    static String explain(String document) {
        StringBuilder text = new StringBuilder();
        Matcher field = ERROR_FIELD.matcher(document);
        for (int count = 0; count < 2 && field.find(); count++) {
            text.append(": ").append(field.group(1));
        }
        return text.toString();
    }

    private ByteBuffer head(Request request, String path) {
        long second = System.currentTimeMillis() / 1000;
        if (signer == null || second != signerSecond) {
            signer = endpoint.signer().at(Instant.ofEpochSecond(second), endpoint.region());
            signerSecond = second;
        }
        StringBuilder head = new StringBuilder(512);
        head.append(request.method()).append(' ').append(UriCodec.encodePath(path));
        char separator = '?';
        for (Map.Entry<String, String> parameter : request.query().entrySet()) {
            head.append(separator).append(parameter.getKey()).append('=');
            head.append(UriCodec.encodeComponent(parameter.getValue()));
            separator = '&';
        }
        head.append(" HTTP/1.1\r\n").append(request.headers());
        signer.headers(request.method(), endpoint.url().getRawAuthority(), path, request.query(), "UNSIGNED-PAYLOAD")
                .forEach((name, value) ->
                        head.append(name).append(": ").append(value).append("\r\n"));
        if (!request.method().equals("GET")) {
            head.append("content-length: ").append(request.length()).append("\r\n");
        }
        return ByteBuffer.wrap(head.append("\r\n").toString().getBytes(UTF_8));
    }

    void write(ByteBuffer... parts) throws IOException {
        WritableByteChannel out = Objects.requireNonNull(link).out();
        for (ByteBuffer part : parts) {
            while (part.hasRemaining()) {
                waitingSinceNanos = System.nanoTime();
                if (out instanceof SocketChannel plain) {
                    plain.write(parts);
                } else {
                    out.write(part);
                }
            }
        }
    }

    private Link open() throws IOException {
        InetSocketAddress address = new InetSocketAddress(endpoint.url().getHost(), endpoint.port());
        SocketChannel plain = SocketChannel.open();
        channel = plain;
        waitingSinceNanos = System.nanoTime();
        plain.setOption(StandardSocketOptions.TCP_NODELAY, true);
        Socket socket = plain.socket();
        socket.connect(address);
        if (endpoint.tls() == null) {
            return link(plain, plain);
        }
        SSLSocket secure =
                (SSLSocket) endpoint.tls().createSocket(socket, endpoint.url().getHost(), endpoint.port(), true);
        SSLParameters parameters = secure.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        secure.setSSLParameters(parameters);
        secure.startHandshake();
        return link(Channels.newChannel(secure.getInputStream()), Channels.newChannel(secure.getOutputStream()));
    }

    private Link link(ReadableByteChannel in, WritableByteChannel out) {
        Reply.Source watched = buffer -> {
            waitingSinceNanos = System.nanoTime();
            return in.read(buffer);
        };
        return new Link(out, new Reply(watched, ByteBuffer.allocateDirect(BUFFER_BYTES)));
    }

    /** Any thread may call this. */
    void closeIfStalled() throws IOException {
        long since = waitingSinceNanos;
        if (since != IDLE && System.nanoTime() - since > endpoint.timeout().toNanos()) {
            stalled = true;
            closeChannel();
        }
    }

    @Override
    public void close() throws IOException {
        link = null;
        closeChannel();
    }

    private void closeChannel() throws IOException {
        SocketChannel open = channel;
        if (open != null) {
            open.close();
        }
    }
}
