package io.tarn.cluster.net;

import com.google.protobuf.StringValue;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.tarn.cluster.StoreException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The serving end of one connection. It stops reading while its replies back up, or while the process holds too many
 * bytes of requests and much of that is its own. So every caller makes progress, and small calls never wait.
 */
final class Incoming extends SimpleChannelInboundHandler<ByteBuf> {
    private static final Logger log = LoggerFactory.getLogger(Incoming.class);
    private static final long MOST_BYTES_IN_PROCESS = 48 << 20;
    private static final long BYTES_ALWAYS_ALLOWED = 256 << 10;

    private final Loopback services;
    private final AtomicLong bytesInProcess;
    private long ownBytes;

    Incoming(Loopback services, AtomicLong bytesInProcess) {
        this.services = services;
        this.bytesInProcess = bytesInProcess;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, ByteBuf bytes) {
        Frame request = Frame.decode(bytes);
        int size = request.body().size();
        count(context, size);
        Thread.startVirtualThread(() -> {
            ByteBuf reply = answer(request);
            try {
                context.executor().execute(() -> {
                    var _ = context.writeAndFlush(reply, context.voidPromise());
                    count(context, -size);
                });
            } catch (RejectedExecutionException _) {
                reply.release(); // stopping
            }
        });
    }

    private ByteBuf answer(Frame request) {
        try {
            return Frame.encode(request.id(), "", services.answer(request.label(), request.body()));
        } catch (StoreException e) {
            return Frame.encode(request.id(), e.reason().name(), StringValue.of(String.valueOf(e.getMessage())));
        }
    }

    private void count(ChannelHandlerContext context, int moreBytes) {
        ownBytes += moreBytes;
        boolean crowded = bytesInProcess.addAndGet(moreBytes) > MOST_BYTES_IN_PROCESS;
        context.channel()
                .config()
                .setAutoRead(context.channel().isWritable() && !(crowded && ownBytes > BYTES_ALWAYS_ALLOWED));
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        count(context, 0);
    }

    // The caller reports the cause. Anyone can connect here, and must not be able to fill the log.
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        log.debug("Dropped a connection from {}", context.channel().remoteAddress(), cause);
        var _ = context.close();
    }
}
