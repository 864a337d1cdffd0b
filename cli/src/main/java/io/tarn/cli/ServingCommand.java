package io.tarn.cli;

import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import io.tarn.ec.VectorModule;
import io.tarn.gateway.Gateway;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.access.MirrorRights;
import io.tarn.gateway.audit.AuditLog;
import io.tarn.gateway.http.HttpServers;
import io.tarn.gateway.monitor.Monitor;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.Site;
import io.tarn.objects.StoreConfig;
import io.tarn.objects.crypto.MasterKeys;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The flags and the life of a process that holds a part of a store, or all of it. */
abstract class ServingCommand implements Callable<Integer> {
    /** After the requests have ended, for the store to hand over and close. */
    private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(20);

    enum LogLevel {
        WARN,
        INFO,
        DEBUG
    }

    final Map<String, String> environment;

    @Spec
    private @Nullable CommandSpec spec;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "Where everything is kept. Repeat it for each disk. Default: ./tarn-data")
    private List<Path> data = List.of();

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "The S3 endpoint. Port 0 takes a free one. Default: 127.0.0.1:9000")
    private InetSocketAddress listen = Converters.address("127.0.0.1:9000");

    @Option(
            names = "--scheme",
            paramLabel = "rs-K-M",
            description = "K data and M parity shards, up to rs-16-4. Default: by the number of hosts or disks")
    private @Nullable Scheme scheme;

    @Option(names = "--kernel", paramLabel = "NAME", description = "Parity arithmetic: vector (default) or jerasure.")
    private KernelKind kernel = KernelKind.VECTOR;

    @Option(
            names = "--rebuild-after",
            paramLabel = "INTERVAL",
            converter = Converters.Interval.class,
            description = "How long a disk or host may be away before it is rebuilt elsewhere. Default: 10m")
    private Duration rebuildAfter = StoreConfig.DEFAULT_REBUILD_AFTER;

    @Option(
            names = "--backup-every",
            paramLabel = "INTERVAL",
            converter = Converters.Interval.class,
            description = "How often changed metadata is backed up to the capacity nodes. Default: 15m")
    private Duration backupEvery = StoreConfig.DEFAULT_BACKUP_EVERY;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "Serve HTTPS with this PEM certificate chain.")
    private @Nullable Path tlsCertificate;

    @Option(names = "--tls-key", paramLabel = "FILE", description = "The certificate's unencrypted PEM key.")
    private @Nullable Path tlsKey;

    @Option(
            names = "--domain",
            paramLabel = "NAME",
            converter = Converters.Domain.class,
            description = "Serve buckets as BUCKET.NAME too. May be repeated.")
    private List<String> domains = List.of();

    @Option(
            names = "--master-key-file",
            paramLabel = "FILE",
            description =
                    "Holds the key that protects all other keys. Default: for a server, master.key in the data folder; in a cluster, derived from its secret")
    private @Nullable Path masterKeyFile;

    @Option(
            names = "--audit-file",
            paramLabel = "FILE",
            description = "Where this gateway writes its audit log. Default: audit/audit.log in the data folder")
    private @Nullable Path auditFile;

    @Option(
            names = "--monitor-listen",
            paramLabel = "HOST:PORT",
            description = "One more port, in plain HTTP, with only the probes and the metrics. It opens first.")
    private @Nullable InetSocketAddress monitorListen;

    @Option(
            names = "--drain-delay",
            paramLabel = "INTERVAL",
            converter = Converters.Interval.class,
            description = "How long to go on serving after SIGTERM, while readiness fails. Default: 0s")
    private Duration drainDelay = Duration.ZERO;

    @Mixin
    private CacheOptions cache = new CacheOptions();

    @Option(names = Settings.CONFIG_FLAG, paramLabel = "FILE", description = "Read settings from this file.")
    @Nullable
    Path configFile;

    ServingCommand(Map<String, String> environment) {
        this.environment = environment;
    }

    /** Takes effect as the flags are read, because a logger's level is fixed when it is made. */
    @Option(
            names = "--log-level",
            paramLabel = "LEVEL",
            description = "warn, info (default), or debug for each request.")
    final void setLogLevel(@Nullable LogLevel level) {
        if (level != null) {
            System.setProperty("org.slf4j.simpleLogger.log.io.tarn", level.name());
        }
    }

    final List<Path> dataFolders() {
        return data.isEmpty() ? List.of(Converters.path("tarn-data")) : data;
    }

    /** Runs until a signal asks it to stop. */
    final void serve(Site site, @Nullable String clusterSecret, boolean withGateway, boolean withCache)
            throws IOException, InterruptedException {
        String token = environment.getOrDefault(Monitor.TOKEN_VARIABLE, "").strip();
        try (Monitor monitor = new Monitor(site.network().self(), token.isEmpty() ? null : token)) {
            if (monitorListen != null) {
                monitor.listen(new InetSocketAddress(monitorListen.getHostString(), monitorListen.getPort()));
            }
            serve(site, clusterSecret, withGateway, withCache, monitor);
        }
    }

    private void serve(
            Site site, @Nullable String clusterSecret, boolean withGateway, boolean withCache, Monitor monitor)
            throws IOException, InterruptedException {
        StoreConfig plain = StoreConfig.at(site, new MasterKeys(masterKeyFile, clusterSecret, site.dirs()))
                .with(scheme, kernel)
                .rebuildingAfter(rebuildAfter)
                .backingUpEvery(backupEvery);
        StoreConfig config = withCache ? cache.addTo(plain) : plain;
        GatewayConfig.Tls tls = tls();
        Optional<RootKeys> givenKeys = RootKeys.fromEnvironment(environment);
        boolean cached = config.cache() != null;
        InetSocketAddress first = withGateway ? listen : cache.addressAlone();
        InetSocketAddress address = new InetSocketAddress(first.getHostString(), first.getPort());

        VectorModule.load(); // MD5 uses it too, whichever kernel is chosen
        // Until the store has answered, a signal just ends the process, which may be waiting for others.
        ObjectStore store = ObjectStore.open(config);
        RootKeys keys = null;
        Scheme used;
        try {
            if (withGateway || cached) {
                keys = givenKeys.isPresent() ? givenKeys.get() : site.untilAvailable(() -> RootKeys.of(store, site));
            }
            used = scheme != null ? scheme : site.untilAvailable(store.cluster()::defaultScheme);
        } catch (IOException | RuntimeException e) {
            store.close();
            throw e;
        }
        try (Shutdown shutdown =
                        new Shutdown(drainDelay.plus(HttpServers.CLOSE_GRACE).plus(CLOSE_PATIENCE));
                store) {
            MirrorRights.startMirrors(store);
            if (keys == null) {
                run(Banner.withoutEndpoint(site), store, monitor, shutdown);
                return;
            }
            GatewayConfig gatewayConfig = new GatewayConfig(
                    address,
                    keys.credentials(),
                    tls,
                    domains,
                    GatewayConfig.DEFAULT_STALL_TIMEOUT,
                    new AuditLog.Config(
                            auditFile != null
                                    ? auditFile
                                    : site.dirsByHealth().getFirst().resolve("audit/audit.log"),
                            site.network().self()));
            try (Gateway gateway =
                    Gateway.start(gatewayConfig, store, withGateway ? store.direct() : store.cached(), monitor)) {
                InetSocketAddress endpoint = InetSocketAddress.createUnresolved(first.getHostString(), gateway.port());
                String cacheLine = cached
                        ? Banner.cacheLine(
                                withGateway ? cache.listen(gateway, listen) : endpoint,
                                gatewayConfig,
                                store.cache().totals().sizeBytes())
                        : "";
                run(Banner.text(endpoint, site, used, gatewayConfig, keys, cacheLine), store, monitor, shutdown);
            }
        }
    }

    private void run(String banner, ObjectStore store, Monitor monitor, Shutdown shutdown) throws InterruptedException {
        monitor.started(store);
        PrintWriter out = Objects.requireNonNull(spec).commandLine().getOut();
        out.print(banner);
        out.flush();
        shutdown.awaitSignal();
        monitor.stopping();
        // Load balancers take a moment to notice.
        Thread.sleep(drainDelay);
    }

    private GatewayConfig.@Nullable Tls tls() {
        if (tlsCertificate != null && tlsKey != null) {
            return new GatewayConfig.Tls(tlsCertificate, tlsKey);
        }
        if (tlsCertificate != null || tlsKey != null) {
            throw new IllegalArgumentException("set both --tls-cert and --tls-key, or neither");
        }
        return null;
    }
}
