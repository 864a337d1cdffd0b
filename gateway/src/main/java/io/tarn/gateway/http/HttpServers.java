package io.tarn.gateway.http;

import com.sun.management.UnixOperatingSystemMXBean;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.concurrent.EventExecutor;
import io.vertx.core.Deployable;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.internal.VertxBootstrap;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.net.KeyCertOptions;
import io.vertx.core.net.OpenSSLEngineOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.core.net.impl.ConnectionBase;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Any number of listeners that share event loops. Each request is handled on a virtual thread of its own. */
public final class HttpServers implements AutoCloseable {
    public static final Duration CLOSE_GRACE = Duration.ofSeconds(20);

    /** What the heap has room for, with a request under way on each. */
    private static final int MAX_CONNECTIONS = 10_000;

    private static final Logger LOG = LoggerFactory.getLogger(HttpServers.class);

    /** Room for a prefix and a marker of 1,024 bytes each, percent-encoded, beside a presigned URL's parameters. */
    private static final int MAX_HEAD_BYTES = 16 << 10;

    /** For a handler to notice that its connection was cut. */
    private static final Duration HANDLER_PATIENCE = Duration.ofSeconds(10);

    /** Those with forward secrecy and authenticated encryption. Vert.x would offer all that BoringSSL has. */
    private static final List<String> CIPHER_SUITES = List.of(
            "TLS_AES_128_GCM_SHA256",
            "TLS_AES_256_GCM_SHA384",
            "TLS_CHACHA20_POLY1305_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
            "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
            "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
            "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
            "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256");

    private final Vertx vertx;
    private final int eventLoops;
    private final Acceptor acceptor;
    private final ExecutorService requestThreads = Executors.newVirtualThreadPerTaskExecutor();
    private final List<HttpServer> servers = new CopyOnWriteArrayList<>();
    private final AtomicLong readAheadBytes = new AtomicLong();
    private final Duration stallTimeout;

    /** With a loop for each core: copying into sockets is half of a large download's work, and only loops do it. */
    public HttpServers(Duration stallTimeout) {
        this(stallTimeout, Runtime.getRuntime().availableProcessors(), connectionLimit(fileLimit()));
    }

    public HttpServers(Duration stallTimeout, int eventLoops, int maxConnections) {
        this.stallTimeout = stallTimeout;
        this.eventLoops = eventLoops;
        acceptor = new Acceptor(maxConnections, readAheadBytes);
        VertxOptions options = new VertxOptions()
                .setEventLoopPoolSize(eventLoops)
                .setFileSystemOptions(new FileSystemOptions()
                        .setClassPathResolvingEnabled(false)
                        .setFileCachingEnabled(false));
        vertx = VertxBootstrap.create()
                .options(options)
                .transport(acceptor.transport())
                .init()
                .vertx();
    }

    /** Half of the process's files stay for the store, whose writes would fail without them. */
    static int connectionLimit(long fileLimit) {
        return (int) Math.min(MAX_CONNECTIONS, fileLimit / 2);
    }

    private static long fileLimit() {
        return ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean system
                ? system.getMaxFileDescriptorCount()
                : Long.MAX_VALUE;
    }

    /** Serves HTTP, or HTTPS if given an identity, and returns the port that was bound. */
    public int listen(InetSocketAddress address, @Nullable KeyCertOptions identity, Consumer<Exchange> handler)
            throws IOException {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("cannot listen on " + address.getHostString() + ": unknown host");
        }
        HttpServerOptions options = new HttpServerOptions()
                .setHttp2ClearTextEnabled(false)
                .setPerFrameWebSocketCompressionSupported(false)
                .setPerMessageWebSocketCompressionSupported(false)
                .setMaxInitialLineLength(MAX_HEAD_BYTES)
                .setMaxHeaderSize(MAX_HEAD_BYTES)
                .setMaxChunkSize(ReadSizes.MAX_BYTES);
        if (identity != null) {
            // BoringSSL works on direct buffers and at full speed from the first byte. The JDK's engine does neither.
            options.setSsl(true).setKeyCertOptions(identity).setSslEngineOptions(new OpenSSLEngineOptions());
            CIPHER_SUITES.forEach(options::addEnabledCipherSuite);
        }
        String host = address.getAddress().getHostAddress();
        // Servers that name the same negative port share one free port; with 0, each would take its own.
        SocketAddress local = address.getPort() == 0
                ? SocketAddress.sharedRandomPort(servers.size() + 1, host)
                : SocketAddress.inetSocketAddress(address);
        // Vert.x wants a new object for each loop.
        Supplier<Deployable> oneLoop =
                () -> _ -> newServer(options, handler).listen(local).onSuccess(servers::add);
        try {
            join(vertx.deployVerticle(oneLoop, new DeploymentOptions().setInstances(eventLoops)));
        } catch (CompletionException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new IOException(
                    "cannot listen on " + address.getHostString() + " port " + address.getPort() + ": "
                            + cause.getMessage(),
                    cause);
        }
        return servers.getLast().actualPort();
    }

    private HttpServer newServer(HttpServerOptions options, Consumer<Exchange> handler) {
        return vertx.createHttpServer(options)
                .exceptionHandler(e -> LOG.debug("A connection failed before its first request", e))
                .connectionHandler(connection -> {
                    connection.exceptionHandler(e -> LOG.debug("A connection failed", e));
                    ChannelHandlerContext vertxHandler = ((ConnectionBase) connection).channelHandlerContext();
                    vertxHandler
                            .pipeline()
                            .addBefore(vertxHandler.name(), null, new Connection(stallTimeout, readAheadBytes));
                })
                .requestHandler(request -> dispatch(request, handler))
                .invalidRequestHandler(request -> dispatch(request, handler));
    }

    private void dispatch(HttpServerRequest request, Consumer<Exchange> handler) {
        Connection connection =
                ((ConnectionBase) request.connection()).channel().pipeline().get(Connection.class);
        Exchange exchange = new Exchange(request, connection);
        requestThreads.execute(() -> {
            try {
                handler.accept(exchange);
            } finally {
                exchange.finish();
            }
        });
    }

    /** Stops listening, gives running requests time to finish, then cuts off the rest. */
    @Override
    public void close() {
        stopAccepting();
        join(Future.join(servers.stream()
                .map(server -> server.shutdown(CLOSE_GRACE.toMillis(), TimeUnit.MILLISECONDS))
                .toList()));
        servers.clear();
        requestThreads.shutdown();
        try {
            if (!requestThreads.awaitTermination(HANDLER_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)) {
                LOG.warn("Some requests were still running when the gateway closed");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        join(vertx.close());
    }

    /**
     * Vert.x takes its event loops away from a listening socket before it closes it, and a connection that arrives in
     * between makes Netty log a stack trace. So the sockets go first, and the loops take in what was accepted.
     */
    private void stopAccepting() {
        acceptor.closeListeners();
        for (EventExecutor loop : ((VertxInternal) vertx).nettyEventLoopGroup()) {
            var _ = loop.submit(() -> {}).awaitUninterruptibly();
        }
    }

    private static void join(Future<?> future) {
        future.toCompletionStage().toCompletableFuture().join();
    }
}
