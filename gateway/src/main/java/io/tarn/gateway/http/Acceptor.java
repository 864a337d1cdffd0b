package io.tarn.gateway.http;

import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.vertx.core.impl.transports.EpollTransport;
import io.vertx.core.impl.transports.NioTransport;
import io.vertx.core.net.TcpConfig;
import io.vertx.core.spi.transport.Transport;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stands on each listening socket, and closes the connections that are past the limit as they arrive. Vert.x shows a
 * connection only after its TLS handshake, by when it has cost a file, memory and a signature.
 */
@ChannelHandler.Sharable
final class Acceptor extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(Acceptor.class);

    private final int maxConnections;
    private final ReadSizes readSizes;
    private final Set<Channel> listeners = ConcurrentHashMap.newKeySet();
    private final AtomicInteger connections = new AtomicInteger();
    private final AtomicLong minuteOfWarning = new AtomicLong();

    Acceptor(int maxConnections, AtomicLong readAheadBytes) {
        this.maxConnections = maxConnections;
        this.readSizes = new ReadSizes(readAheadBytes, connections);
    }

    /** Epoll if it loads, or else NIO, with this on every listening socket. */
    Transport transport() {
        Transport epoll = new EpollTransport() {
            @Override
            public void configure(TcpConfig config, boolean domainSocket, ServerBootstrap listener) {
                super.configure(config, domainSocket, listener.handler(Acceptor.this));
            }
        };
        if (epoll.isAvailable()) {
            return epoll;
        }
        LOG.debug("Epoll is not available", epoll.unavailabilityCause());
        return new NioTransport() {
            @Override
            public void configure(TcpConfig config, boolean domainSocket, ServerBootstrap listener) {
                super.configure(config, domainSocket, listener.handler(Acceptor.this));
            }
        };
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        listeners.add(context.channel());
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object accepted) {
        Channel connection = (Channel) accepted;
        if (connections.incrementAndGet() > maxConnections) {
            connections.decrementAndGet();
            refuse(connection);
            return;
        }
        var _ = connection.closeFuture().addListener(_ -> connections.decrementAndGet());
        connection.config().setRecvByteBufAllocator(readSizes);
        context.fireChannelRead(connection);
    }

    private void refuse(Channel connection) {
        // The ordinary close needs an event loop, and it has none yet.
        connection.unsafe().closeForcibly();
        long minute = Instant.now().getEpochSecond() / 60;
        if (minuteOfWarning.getAndSet(minute) != minute) {
            LOG.warn("Refusing new connections: {} are open, which is the limit", maxConnections);
        }
    }

    void closeListeners() {
        listeners.forEach(listener -> listener.close().awaitUninterruptibly());
    }
}
