package io.tarn.gateway.http;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.LastHttpContent;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One client connection, placed in Netty's pipeline between the HTTP decoder and Vert.x.
 *
 * <p>Vert.x copies every piece of a request body to the heap. So this takes the pieces first, queues the pooled
 * buffers themselves in a {@link RequestBody}, and shows Vert.x a request with no body.
 *
 * <p>It also drops a client that keeps the server waiting: for a request's head, or to take a piece of a reply. Bytes
 * that trickle in do not restart that clock. A stalled body is found by its reader, which can still send an error.
 *
 * <p>All state belongs to the event loop; other threads use only {@link #execute} and {@link #isOpen}.
 */
final class Connection extends ChannelInboundHandlerAdapter {
    /** Vert.x stops reading well before this, and starts again itself; but a body's reader may have undone the stop. */
    private static final int MAX_PIPELINED_REQUESTS = 16;

    private final Duration stallTimeout;
    private final AtomicLong readAheadBytes;

    /** Bodies of pipelined requests that Vert.x has yet to hand over. */
    private final Queue<RequestBody> unclaimed = new ArrayDeque<>(2);

    @SuppressWarnings("NullAway.Init") // Set when the handler is added.
    private ChannelHandlerContext context;

    @SuppressWarnings("NullAway.Init") // Likewise.
    private Future<?> stallCheck;

    @SuppressWarnings("NullAway.Init") // Netty sends a request's head before its content.
    private RequestBody arriving;

    private int unansweredRequests;
    private int unfinishedWrites;
    private long waitingSinceNanos = System.nanoTime();
    private boolean closeAfterBody;

    Connection(Duration stallTimeout, AtomicLong readAheadBytes) {
        this.stallTimeout = stallTimeout;
        this.readAheadBytes = readAheadBytes;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        this.context = context;
        long period = stallTimeout.toNanos() / 4 + 1;
        stallCheck =
                context.executor().scheduleWithFixedDelay(this::dropIfStalled, period, period, TimeUnit.NANOSECONDS);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest) {
            arriving = new RequestBody(this, stallTimeout, readAheadBytes);
            unclaimed.add(arriving);
            if (unclaimed.size() > MAX_PIPELINED_REQUESTS) {
                setReading(false);
            }
            context.fireChannelRead(message);
        } else if (message instanceof HttpContent content) {
            receive(content);
        } else {
            context.fireChannelRead(message);
        }
    }

    private void receive(HttpContent content) {
        if (content.decoderResult().isFailure()) {
            content.release();
            arriving.breakOff();
            return;
        }
        boolean last = content instanceof LastHttpContent;
        arriving.add(content.content(), last);
        if (last && closeAfterBody) {
            close();
        } else if (last) {
            context.fireChannelRead(LastHttpContent.EMPTY_LAST_CONTENT);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        stallCheck.cancel(false);
        if (arriving != null) {
            arriving.breakOff();
        }
        unclaimed.forEach(RequestBody::discard);
        context.fireChannelInactive();
    }

    /** The body of the request that Vert.x is handing over. */
    RequestBody beginRequest() {
        unansweredRequests++;
        return unclaimed.remove();
    }

    void beginWrite() {
        if (unfinishedWrites++ == 0) {
            waitingSinceNanos = System.nanoTime();
        }
    }

    void endWrite(boolean endsReply) {
        unfinishedWrites--;
        unansweredRequests -= endsReply ? 1 : 0;
        waitingSinceNanos = System.nanoTime();
    }

    private void dropIfStalled() {
        boolean waitingForClient = unansweredRequests == 0 || unfinishedWrites > 0;
        if (waitingForClient && System.nanoTime() - waitingSinceNanos > stallTimeout.toNanos()) {
            close();
        }
    }

    boolean isOpen() {
        return context.channel().isActive();
    }

    void execute(Runnable task) {
        context.executor().execute(task);
    }

    void setReading(boolean reading) {
        context.channel().config().setAutoRead(reading);
    }

    /** Closing while the client is still sending would reset the connection, and it might never see the reply. */
    void closeAfterBody() {
        closeAfterBody = true;
    }

    /** Closes at once. Vert.x's own close would first wait for queued writes, which a stalled client never takes. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void close() {
        context.close();
    }
}
