package io.tarn.gateway;

import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.http.HttpServers;
import io.tarn.gateway.http.PemIdentity;
import io.tarn.gateway.protocol.VirtualHosts;
import io.tarn.gateway.s3.S3Api;
import io.tarn.objects.ObjectStore;
import io.vertx.core.net.KeyCertOptions;
import java.io.IOException;
import java.time.InstantSource;

/** A running S3 endpoint. It borrows the store: close the gateway first. */
public final class Gateway implements AutoCloseable {
    private final HttpServers servers;
    private final int port;

    private Gateway(HttpServers servers, int port) {
        this.servers = servers;
        this.port = port;
    }

    /** Returns once it is listening. The message of an IOException is one line for the user. */
    public static Gateway start(GatewayConfig config, ObjectStore store) throws IOException {
        GatewayConfig.Tls tls = config.tls();
        KeyCertOptions identity = tls == null ? null : PemIdentity.load(tls.certificate(), tls.key());
        Router router = new Router(
                new VirtualHosts(config.domains()),
                new Authenticator(config.root(), InstantSource.system()),
                new S3Api(store),
                new AdminApi(store, Failures::translate));
        HttpServers servers = new HttpServers(config.stallTimeout());
        try {
            return new Gateway(servers, servers.listen(config.listen(), identity, router::handle));
        } catch (IOException | RuntimeException e) {
            servers.close();
            throw e;
        }
    }

    /** The port that was bound. */
    public int port() {
        return port;
    }

    /** Stops listening, and gives running requests ten seconds to finish. */
    @Override
    public void close() {
        servers.close();
    }
}
