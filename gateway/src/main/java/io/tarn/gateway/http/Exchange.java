package io.tarn.gateway.http;

import io.netty.buffer.Unpooled;
import io.tarn.gateway.audit.Event;
import io.tarn.objects.qos.Pace;
import io.vertx.core.Future;
import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import io.vertx.core.internal.buffer.BufferInternal;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * One request and its reply, as blocking calls for the request's own thread.
 *
 * <p>Nothing is sent before the first piece of the reply's body, so until then a handler can start over with an error.
 * A small reply costs one hop to the event loop and one write. A reply left unfinished closes the connection, which
 * is the only way that HTTP/1.1 has to say so.
 */
public final class Exchange implements Event.Source {
    /** One piece on its way while the handler reads the next. More would leave the CPU's cache before being sent. */
    private static final int MAX_PIECES_IN_FLIGHT = 1;

    private static final ByteBuffer NO_BYTES = ByteBuffer.allocate(0);

    private final HttpServerRequest request;
    private final HttpServerResponse response;
    private final Connection connection;
    private final RequestBody body;
    private final Semaphore window = new Semaphore(MAX_PIECES_IN_FLIGHT);

    private final Event event = new Event(this);
    private final long arrivedNanos = System.nanoTime();
    private Pace pace = Pace.FREE;
    private boolean continueOwed;
    private long receivedBytes;
    private long sentBytes;
    private int status;
    private long unsentBytes;
    private boolean committed;
    private boolean ended;
    private volatile boolean writeFailed;

    /** Whether the reply's head said that the connection closes; the event loop's. */
    private boolean closing;

    Exchange(HttpServerRequest request, Connection connection) {
        this.request = request;
        this.response = request.response();
        this.connection = connection;
        this.body = connection.beginRequest();
        this.continueOwed = request.version() == HttpVersion.HTTP_1_1
                && "100-continue".equalsIgnoreCase(request.getHeader(HttpHeaders.EXPECT));
    }

    /** Why the request is not valid HTTP, if it is not. Nothing else about such a request can be trusted. */
    public @Nullable Throwable defect() {
        return request.decoderResult().cause();
    }

    /** What the audit log is to say of this request. */
    public Event event() {
        return event;
    }

    /** When the event loop had the request's head, by {@link System#nanoTime}. */
    public long arrivedNanos() {
        return arrivedNanos;
    }

    /** How much of the request's body has been read. */
    public long receivedBytes() {
        return receivedBytes;
    }

    /** How much of the reply's body has been written. */
    public long sentBytes() {
        return sentBytes;
    }

    /** Zero until a reply is begun. */
    public int status() {
        return status;
    }

    /** From now on, both bodies move at this pace. It is closed with the exchange. */
    public void paceBy(Pace pace) {
        this.pace = pace;
    }

    public Pace pace() {
        return pace;
    }

    /** Throws {@link ClientFailure} if the client has hung up. */
    public void checkClient() {
        if (!connection.isOpen()) {
            throw new ClientFailure(false);
        }
    }

    public String method() {
        return request.method().name();
    }

    /** The scheme and host, as the client knows them. */
    public String origin() {
        return request.scheme() + "://" + Objects.requireNonNullElse(request.getHeader(HttpHeaders.HOST), "");
    }

    /** The address at the other end of the connection, which is a proxy's if there is one. */
    @Override
    public String peerAddress() {
        String address = request.remoteAddress().hostAddress();
        int zone = address.indexOf('%');
        return zone < 0 ? address : address.substring(0, zone);
    }

    /** Such as "1.3", or null without TLS. */
    public @Nullable String tlsVersion() {
        return request.isSSL() ? request.sslSession().getProtocol().replace("TLSv", "") : null;
    }

    /** The path as sent: neither decoded nor normalised. */
    public String rawPath() {
        String path = request.path();
        return path == null ? "" : path;
    }

    public String rawQuery() {
        String query = request.query();
        return query == null ? "" : query;
    }

    /** The request's headers. Each character of a value stands for one byte on the wire. */
    public MultiMap headers() {
        return request.headers();
    }

    /**
     * Reads some of the request's body, or returns -1 at its end. The first call invites a client that is waiting
     * for {@code 100 Continue}, so refuse a request before reading if you can.
     *
     * @throws ClientFailure if the rest will not come
     */
    public int read(ByteBuffer destination) {
        if (continueOwed) {
            continueOwed = false;
            connection.execute(response::writeContinue);
        }
        int count = body.read(destination, pace::endTurn);
        receivedBytes += Math.max(0, count);
        pace.received(count);
        return count;
    }

    /** Sets a header of the reply. */
    public void header(CharSequence name, CharSequence value) {
        response.headers().set(name, value);
    }

    /** Forgets the reply so far, and returns false if some of it was sent already. */
    public boolean startOver() {
        if (!committed) {
            response.headers().clear();
        }
        return !committed;
    }

    public void reply(int status) {
        this.status = status;
        send(NO_BYTES, () -> {}, true);
    }

    public void reply(int status, String contentType, ByteBuffer content) {
        header(HttpHeaders.CONTENT_TYPE, contentType);
        beginReply(status, content.remaining());
        write(content, () -> {});
    }

    /** Begins a reply whose body follows through {@link #write}, and which ends with its last byte. */
    public void beginReply(int status, long contentLength) {
        this.status = status;
        unsentBytes = contentLength;
        header(HttpHeaders.CONTENT_LENGTH, Long.toString(contentLength));
    }

    /** Begins a reply of unknown length, whose body follows through {@link #write} until {@link #endStream}. */
    public void beginStream(int status, String contentType) {
        this.status = status;
        unsentBytes = Long.MAX_VALUE;
        header(HttpHeaders.CONTENT_TYPE, contentType);
        response.setChunked(true);
    }

    public void endStream() {
        unsentBytes = 0;
        write(NO_BYTES, () -> {});
    }

    /** Waits until the scheduler lets the next piece of a reply be read, so that no buffer is held meanwhile. */
    public void awaitTurnToSend(long bytesLeft) {
        if (bytesLeft > 0 && pace.isMetered()) {
            // Or a turn would be spent waiting for the client.
            awaitSent();
            pace.beforeSending(bytesLeft);
        }
    }

    /**
     * Sends a piece of the reply without copying it, waiting if the client is behind.
     *
     * @param release runs exactly once, when the piece is no longer needed, even if this throws
     * @throws ClientFailure if the client is gone
     */
    public void write(ByteBuffer piece, Runnable release) {
        window.acquireUninterruptibly();
        unsentBytes -= piece.remaining();
        if (writeFailed || unsentBytes < 0) {
            window.release();
            release.run();
            throw writeFailed ? new ClientFailure(false) : new IllegalStateException("reply exceeds its length");
        }
        sentBytes += piece.remaining();
        send(piece, release, unsentBytes == 0);
    }

    /** Waits until each piece written so far is in the socket, or has failed. */
    public void awaitSent() {
        window.acquireUninterruptibly(MAX_PIECES_IN_FLIGHT);
        window.release(MAX_PIECES_IN_FLIGHT);
    }

    private void send(ByteBuffer piece, Runnable release, boolean last) {
        boolean first = !committed;
        committed = true;
        ended = last;
        Buffer buffer = BufferInternal.buffer(Unpooled.wrappedBuffer(piece));
        // The event loop's work is part of the turn. The wait for the client to take the bytes is not.
        Runnable endTurn = pace.sending(piece.remaining());
        connection.execute(() -> {
            connection.beginWrite();
            startWrite(buffer, first, last).onComplete((_, failure) -> {
                release.run();
                endWrite(failure == null, last);
            });
            endTurn.run();
        });
    }

    private Future<Void> startWrite(Buffer buffer, boolean first, boolean last) {
        try {
            if (first) {
                prepareHead();
            }
            return last ? response.end(buffer) : response.write(buffer);
        } catch (RuntimeException e) {
            return Future.failedFuture(e);
        }
    }

    private void prepareHead() {
        if (!body.isComplete()) {
            // Whatever the client sends next could be this body or a new request.
            closing = true;
            header(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
        } else if (continueOwed) {
            // Without it, botocore misreads the next reply on this connection.
            response.writeContinue();
        }
        header(HttpHeaders.DATE, HttpDates.now());
        response.setStatusCode(status);
    }

    private void endWrite(boolean succeeded, boolean last) {
        connection.endWrite(last);
        if (!succeeded) {
            writeFailed = true;
            connection.close();
        } else if (last && closing) {
            boolean awaitsInvitation = continueOwed && !body.hasBegun();
            if (body.isArriving() && !awaitsInvitation) {
                connection.closeAfterBody();
            } else {
                connection.close();
            }
        }
        window.release();
    }

    /** Called once the handler has returned or thrown. */
    void finish() {
        pace.close();
        body.discard();
        if (!ended) {
            connection.execute(connection::close);
        }
    }
}
