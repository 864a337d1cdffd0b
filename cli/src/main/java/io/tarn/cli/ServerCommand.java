package io.tarn.cli;

import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import io.tarn.ec.VectorModule;
import io.tarn.gateway.Gateway;
import io.tarn.gateway.GatewayConfig;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StoreConfig;
import io.tarn.objects.crypto.MasterKeys;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** Runs every role in one process. */
@Command(
        name = "server",
        description = "Run a whole store in one process.",
        footer = {
            "",
            "Each flag is also a variable (TARN_TLS_KEY) and a key in the config file (tls-key = FILE).",
            "TARN_ROOT_ACCESS_KEY and TARN_ROOT_SECRET_KEY set the root keys. Without them, the first start",
            "makes random ones and keeps them in the data folder."
        })
final class ServerCommand implements Callable<Integer> {
    private final Map<String, String> environment;

    @Spec
    private @Nullable CommandSpec spec;

    @Option(names = "--data", paramLabel = "DIR", description = "Where everything is kept. Default: ./tarn-data")
    private List<Path> data = List.of();

    @Option(
            names = "--listen",
            paramLabel = "HOST:PORT",
            description = "The S3 endpoint. Port 0 takes a free one. Default: 127.0.0.1:9000")
    private InetSocketAddress listen = Converters.address("127.0.0.1:9000");

    @Option(
            names = "--scheme",
            paramLabel = "rs-K-M",
            description = "K data and M parity shards, up to rs-16-4. Default: ${DEFAULT-VALUE}")
    private Scheme scheme = new Scheme(4, 2);

    @Option(names = "--kernel", paramLabel = "NAME", description = "Parity arithmetic: vector (default) or jerasure.")
    private KernelKind kernel = KernelKind.VECTOR;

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
            description = "Holds the key that protects all other keys. Default: master.key in the data folder")
    private @Nullable Path masterKeyFile;

    @Mixin
    private CacheOptions cache = new CacheOptions();

    @Option(names = Settings.CONFIG_FLAG, paramLabel = "FILE", description = "Read settings from this file.")
    @Nullable
    Path configFile;

    ServerCommand(Map<String, String> environment) {
        this.environment = environment;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        MasterKeys masterKeys = new MasterKeys(masterKeyFile, null, List.of(dataFolder()));
        StoreConfig storeConfig =
                cache.addTo(StoreConfig.in(dataFolder()).with(scheme, kernel).with(masterKeys));
        GatewayConfig.Tls tls = tls();
        Optional<RootKeys> givenKeys = RootKeys.fromEnvironment(environment);
        InetSocketAddress address = new InetSocketAddress(listen.getHostString(), listen.getPort());

        VectorModule.load(); // MD5 uses it too, whichever kernel is chosen
        try (Shutdown shutdown = new Shutdown();
                ObjectStore store = ObjectStore.open(storeConfig)) {
            RootKeys keys = givenKeys.isPresent() ? givenKeys.get() : RootKeys.inFolder(storeConfig.dir());
            GatewayConfig gatewayConfig =
                    new GatewayConfig(address, keys.credentials(), tls, domains, GatewayConfig.DEFAULT_STALL_TIMEOUT);
            try (Gateway gateway = Gateway.start(gatewayConfig, store)) {
                InetSocketAddress endpoint = InetSocketAddress.createUnresolved(listen.getHostString(), gateway.port());
                InetSocketAddress cacheEndpoint = cache.listen(gateway, listen);
                String cacheLine = cacheEndpoint == null
                        ? ""
                        : Banner.cacheLine(
                                cacheEndpoint,
                                gatewayConfig,
                                store.cache().totals().sizeBytes());
                PrintWriter out = Objects.requireNonNull(spec).commandLine().getOut();
                out.print(Banner.text(endpoint, storeConfig, gatewayConfig, keys, cacheLine));
                out.flush();
                shutdown.awaitSignal();
            }
        }
        return ExitCode.OK;
    }

    private Path dataFolder() {
        if (data.size() > 1) {
            throw new IllegalArgumentException("more than one data folder is not supported yet: " + data);
        }
        return data.isEmpty() ? Converters.path("tarn-data") : data.getFirst();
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
