package io.tarn.cluster.net;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import com.google.protobuf.StringValue;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.util.concurrent.Future;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** The calling end of one connection. Its state belongs to its event loop. Once it has failed it stays failed. */
final class Outgoing extends SimpleChannelInboundHandler<ByteBuf> {
    private record Pending<R>(Parser<R> parser, CompletableFuture<R> reply, Future<?> timer) {
        void complete(Frame frame) throws InvalidProtocolBufferException {
            if (frame.label().isEmpty()) {
                reply.complete(Frame.parse(frame.body(), parser));
            } else {
                String message = StringValue.parseFrom(frame.body()).getValue();
                reply.completeExceptionally(new StoreException(Reason.valueOf(frame.label()), message));
            }
        }
    }

    /** Spares a dead node a connection for every call. */
    private static final long RETRY_NANOS = Duration.ofMillis(100).toNanos();

    private final String address;
    private final EventLoop loop;
    private final AtomicLong ids = new AtomicLong();
    private final Map<Long, Pending<?>> pending = new HashMap<>();
    // Held back until there is room, so that a call which times out here is never sent, and takes no more memory.
    private final LinkedHashMap<Long, ByteBuf> unsent = new LinkedHashMap<>();
    private @Nullable Channel channel;
    private volatile @Nullable StoreException failure;
    private volatile long retryAtNanos;

    Outgoing(String address, EventLoop loop) {
        this.address = address;
        this.loop = loop;
    }

    boolean isDueForReplacement() {
        return failure != null && System.nanoTime() - retryAtNanos >= 0;
    }

    <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(
            Call<Q, R> call, Q request, Duration timeout) {
        long id = ids.incrementAndGet();
        ByteBuf frame = Frame.encode(id, call.name(), request);
        CompletableFuture<R> reply = new CompletableFuture<>();
        try {
            loop.execute(() -> {
                Future<?> timer = loop.schedule(
                        () -> refuse(id, Loopback.late(address, timeout)), timeout.toNanos(), TimeUnit.NANOSECONDS);
                pending.put(id, new Pending<>(call.reply(), reply, timer));
                unsent.put(id, frame);
                StoreException failed = failure;
                if (failed == null) {
                    writeWhatFits();
                } else {
                    refuse(id, failed);
                }
            });
        } catch (RejectedExecutionException _) {
            frame.release();
            reply.completeExceptionally(Loopback.unreachable(address, "this node is stopping"));
        }
        return reply;
    }

    private void writeWhatFits() {
        Channel open = channel;
        while (open != null && open.isWritable() && !unsent.isEmpty()) {
            var _ = open.writeAndFlush(unsent.pollFirstEntry().getValue(), open.voidPromise());
        }
    }

    private void refuse(long id, StoreException refusal) {
        ByteBuf frame = unsent.remove(id);
        if (frame != null) {
            frame.release();
        }
        Pending<?> call = pending.remove(id);
        if (call != null) {
            call.timer().cancel(false);
            call.reply().completeExceptionally(refusal);
        }
    }

    /** Call on the event loop. */
    void fail(String cause) {
        if (failure == null) {
            StoreException refusal = Loopback.unreachable(address, cause);
            retryAtNanos = System.nanoTime() + (channel == null ? RETRY_NANOS : 0);
            failure = refusal;
            List.copyOf(pending.keySet()).forEach(id -> refuse(id, refusal));
        }
    }

    static String describe(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null && !(root instanceof ClusterIdentity.WrongSecret)) {
            root = root.getCause();
        }
        return root instanceof ClusterIdentity.WrongSecret
                ? Network.WRONG_SECRET
                : Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) throws InvalidProtocolBufferException {
        Frame frame = Frame.decode(bytes);
        Pending<?> call = pending.get(frame.id());
        if (call != null) {
            call.complete(frame);
            call.timer().cancel(false);
            pending.remove(frame.id());
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) throws SSLPeerUnverifiedException {
        if (event instanceof SslHandshakeCompletionEvent handshake) {
            if (handshake.isSuccess()) {
                begin(context);
            } else {
                exceptionCaught(context, handshake.cause());
            }
        }
    }

    /** DNS lags when containers restart, and by then the old IP address may be another node's. */
    private void begin(ChannelHandlerContext context) throws SSLPeerUnverifiedException {
        SSLSession session = context.pipeline().get(SslHandler.class).engine().getSession();
        String reached = ClusterIdentity.addressIn(session.getPeerCertificates()[0]);
        if (reached.equals(address)) {
            channel = context.channel();
            writeWhatFits();
        } else {
            fail("the node there has --cluster-listen " + reached);
            var _ = context.close();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        writeWhatFits();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        fail("the connection closed");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        fail(describe(cause));
        var _ = context.close();
    }
}
