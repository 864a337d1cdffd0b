package io.tarn.gateway;

import io.tarn.gateway.access.Authorizer;
import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.audit.AuditLog;
import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.http.HttpServers;
import io.tarn.gateway.http.PemIdentity;
import io.tarn.gateway.iam.Directory;
import io.tarn.gateway.iam.IamApi;
import io.tarn.gateway.monitor.Monitor;
import io.tarn.gateway.protocol.VirtualHosts;
import io.tarn.gateway.s3.S3Api;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.ReadPath;
import io.vertx.core.net.KeyCertOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** A running S3 endpoint. It borrows the store: close the gateway first. */
public final class Gateway implements AutoCloseable {
    private static final int LAST_PORT = 65_535;

    private final HttpServers servers;
    private final @Nullable KeyCertOptions identity;
    private final Router router;
    private final ObjectStore store;
    private final InetSocketAddress asked;
    private final int port;

    private Gateway(
            HttpServers servers,
            @Nullable KeyCertOptions identity,
            Router router,
            ObjectStore store,
            InetSocketAddress asked,
            ReadPath readPath)
            throws IOException {
        this.servers = servers;
        this.identity = identity;
        this.router = router;
        this.store = store;
        this.asked = asked;
        this.port = listen(asked, readPath);
    }

    /** Returns once it is listening. The message of an IOException is one line for the user. */
    public static Gateway start(GatewayConfig config, ObjectStore store) throws IOException {
        Monitor monitor = new Monitor("", null);
        monitor.started(store);
        return start(config, store, store.direct(), monitor);
    }

    /** For a process that keeps its own monitor, and chooses whether the endpoint reads through the cache. */
    public static Gateway start(GatewayConfig config, ObjectStore store, ReadPath readPath, Monitor monitor)
            throws IOException {
        GatewayConfig.Tls tls = config.tls();
        KeyCertOptions identity = tls == null ? null : PemIdentity.load(tls.certificate(), tls.key());
        InstantSource clock = InstantSource.system();
        Directory directory = new Directory(store, clock);
        Authenticator authenticator = new Authenticator(config.root(), directory, clock);
        Authorizer authorizer = new Authorizer(store, clock);
        AuditLog audit = config.audit() == null ? null : AuditLog.open(config.audit(), store);
        Router router = new Router(
                new VirtualHosts(config.domains()),
                authenticator,
                new S3Api(store, authenticator, authorizer, directory),
                new IamApi(directory, authenticator, clock, authorizer),
                new AdminApi(store, authorizer, Failures::translate),
                authorizer,
                monitor,
                audit);
        HttpServers servers = new HttpServers(config.stallTimeout());
        try {
            return new Gateway(servers, identity, router, store, config.listen(), readPath);
        } catch (IOException | RuntimeException e) {
            servers.close();
            router.close();
            throw e;
        }
    }

    /** Opens a second endpoint, the same but for reading through the store's cache, and returns its port. */
    public int listenForCache(InetSocketAddress address) throws IOException {
        // Vert.x would let the two share the port, and deal connections out between them.
        if (address.getPort() == port && asked.getAddress().equals(address.getAddress())) {
            throw new IllegalArgumentException("the cache endpoint needs a port of its own, not " + port);
        }
        return listen(address, store.cached());
    }

    /** As {@link #listenForCache}, on the main endpoint's address: at the next port if it can, or else a free one. */
    public int listenForCacheNearby() throws IOException {
        if (asked.getPort() != 0 && port < LAST_PORT) {
            try {
                return listenForCache(new InetSocketAddress(asked.getAddress(), port + 1));
            } catch (IOException e) {
                LoggerFactory.getLogger(Gateway.class).warn("The cache endpoint takes a free port: {}", e.getMessage());
            }
        }
        return listenForCache(new InetSocketAddress(asked.getAddress(), 0));
    }

    private int listen(InetSocketAddress address, ReadPath readPath) throws IOException {
        return servers.listen(address, identity, exchange -> router.handle(exchange, readPath));
    }

    /** The port that was bound. */
    public int port() {
        return port;
    }

    /** Stops listening, and gives running requests {@link HttpServers#CLOSE_GRACE} to finish. */
    @Override
    public void close() {
        servers.close();
        router.close();
    }
}
