package io.tarn.cluster.net;

import com.google.protobuf.MessageLite;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.GlobalEventExecutor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;

/** Calls over TCP. Each family of calls has its own connection to a peer, so a vote never queues behind a shard. */
final class TlsNetwork implements Network {
    private record Lane(String address, String family) {}

    /** Ends a connection across a partition. TCP's own backing off would leave it silent long after the repair. */
    private static final int SILENCE_MILLIS = 4000;

    private static final int CONNECT_MILLIS = 1500;

    private final Loopback loopback;
    private final ClusterIdentity identity;
    private final EventLoopGroup loops = new MultiThreadIoEventLoopGroup(
            Math.max(1, Runtime.getRuntime().availableProcessors() / 2),
            new DefaultThreadFactory("tarn-net", true),
            EpollIoHandler.newFactory());
    private final ChannelGroup channels = new DefaultChannelGroup(GlobalEventExecutor.INSTANCE, true);
    private final Map<Lane, Outgoing> connections = new ConcurrentHashMap<>();

    TlsNetwork(String address, String bind, ClusterIdentity identity) throws IOException {
        InetSocketAddress local = resolve(bind);
        this.loopback = new Loopback(address);
        this.identity = identity;
        AtomicLong bytesInProcess = new AtomicLong();
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channel(EpollServerSocketChannel.class)
                .childHandler(pipeline(identity.server, () -> new Incoming(loopback, bytesInProcess)))
                .bind(local)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            close();
            String cause = local.isUnresolved()
                    ? "unknown host. If its name comes later, set --cluster-bind"
                    : Outgoing.describe(bound.cause());
            throw new IOException("cannot listen on " + bind + ": " + cause);
        }
        channels.add(bound.channel());
    }

    private static InetSocketAddress resolve(String address) {
        int colon = address.lastIndexOf(':');
        return new InetSocketAddress(address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)));
    }

    private ChannelHandler pipeline(SslContext tls, Supplier<ChannelHandler> end) {
        return new ChannelInitializer<EpollSocketChannel>() {
            @Override
            protected void initChannel(EpollSocketChannel channel) {
                channels.add(channel);
                channel.config()
                        .setKeepAlive(true)
                        .setTcpKeepIdle(2)
                        .setTcpKeepIntvl(1)
                        .setTcpUserTimeout(SILENCE_MILLIS)
                        .setConnectTimeoutMillis(CONNECT_MILLIS)
                        .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(512, 4096, 256 << 10))
                        .setWriteBufferWaterMark(new WriteBufferWaterMark(1 << 20, 2 << 20));
                channel.pipeline()
                        .addLast(
                                tls.newHandler(channel.alloc()),
                                new FlushConsolidationHandler(64, true),
                                Frame.splitter(),
                                end.get());
            }
        };
    }

    @Override
    public String self() {
        return loopback.self();
    }

    @Override
    public <Q extends MessageLite, R extends MessageLite> void serve(Call<Q, R> call, Function<Q, R> handler) {
        loopback.serve(call, handler);
    }

    @Override
    public <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(
            String address, Call<Q, R> call, Q request, Duration timeout) {
        if (address.equals(self())) {
            return loopback.send(address, call, request, timeout);
        }
        int dot = call.name().indexOf('.');
        Lane lane = new Lane(address, dot < 0 ? call.name() : call.name().substring(0, dot));
        Outgoing connection = connections.get(lane);
        if (connection == null || connection.isDueForReplacement()) {
            connection = connections.compute(
                    lane, (_, known) -> known == null || known.isDueForReplacement() ? connect(address) : known);
        }
        return connection.send(call, request, timeout);
    }

    private Outgoing connect(String address) {
        EventLoop loop = loops.next();
        Outgoing connection = new Outgoing(address, loop);
        // Looking a name up blocks.
        Thread.startVirtualThread(() -> {
            String cause = tryToConnect(address, loop, connection);
            if (!cause.isEmpty() && !loop.isShuttingDown()) {
                loop.execute(() -> connection.fail(cause));
            }
        });
        return connection;
    }

    private String tryToConnect(String address, EventLoop loop, Outgoing connection) {
        if (!address.matches(".+:\\d{1,5}") || loop.isShuttingDown()) {
            return "it has no address";
        }
        InetSocketAddress target = resolve(address);
        if (target.isUnresolved()) {
            return "unknown host";
        }
        ChannelFuture connected = new Bootstrap()
                .group(loop)
                .channel(EpollSocketChannel.class)
                .handler(pipeline(identity.client, () -> connection))
                .connect(target)
                .awaitUninterruptibly();
        return connected.isSuccess() ? "" : Outgoing.describe(connected.cause());
    }

    @Override
    public void close() {
        loopback.close();
        // A loop that is told to stop with no quiet period may end before it has closed its channels.
        channels.close().awaitUninterruptibly();
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
        // The loops have ended, and their timers with them.
        connections.values().forEach(connection -> connection.fail("this node is stopping"));
    }
}
