package io.tarn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.Gateway;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.audit.AuditLog;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StoreConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;

/**
 * Opens the data folders that earlier versions wrote. If this fails, users' stores would too: mend the code, and never
 * the sample. See docs/formats.md.
 */
@ParameterizedClass
@MethodSource("samples")
class StoredFoldersTest {
    private static final AwsCredentialsIdentity ROOT =
            AwsCredentialsIdentity.create("throwaway-root", "throwaway-root-secret");

    @Parameter
    Path archive;

    @TempDir
    Path folder;

    private Path data;
    private List<SampleStep> reads;
    private List<SampleStep> writes;

    static List<Path> samples() throws IOException {
        return filesIn(Path.of("src/test/samples"), ".zip");
    }

    @BeforeEach
    void unpack() throws IOException {
        try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(archive))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                if (entry.isDirectory()) {
                    Files.createDirectories(folder.resolve(entry.getName()));
                } else {
                    Files.copy(zip, folder.resolve(entry.getName()));
                }
            }
        }
        data = folder.resolve("data");
        String[] halves = Files.readString(Path.of(archive.toString().replace(".zip", ".txt")))
                .split("--- writes", 2);
        reads = SampleStep.parseAll(halves[0]);
        writes = SampleStep.parseAll(halves[1]);
    }

    @Test
    void itReadsAsItWasWrittenAndTakesWrites() throws Exception {
        try (Server server = new Server()) {
            server.check(reads, server.gateway.port());
            server.store.settle();
        }
        try (Server server = new Server()) {
            server.check(reads, server.gateway.listenForCacheNearby());
            server.checkWhole();
        }
    }

    @Test
    void itsBackupRecoversIt() throws Exception {
        Files.move(data.resolve("metadata"), folder.resolve("lost"));
        TestTarn.run(Map.of(), "cluster", "recover", "--data", data.toString()).ok();
        try (Server server = new Server()) {
            server.check(reads, server.gateway.port());
            server.checkWhole();
        }
    }

    private static List<Path> filesIn(Path dir, String suffix) throws IOException {
        try (Stream<Path> files = Files.list(dir)) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .sorted()
                    .toList();
        }
    }

    /** What {@code tarn server} runs on the folder. */
    private final class Server implements AutoCloseable {
        final ObjectStore store;
        final Gateway gateway;

        Server() throws IOException {
            StoreConfig config = StoreConfig.in(data).withCache(List.of(), OptionalLong.of(16 << 20));
            store = ObjectStore.open(config);
            gateway = Gateway.start(
                    new GatewayConfig(
                            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                            RootKeys.of(store, config.site()).credentials(),
                            null,
                            List.of(),
                            GatewayConfig.DEFAULT_STALL_TIMEOUT,
                            new AuditLog.Config(data.resolve("audit/audit.log"), "local")),
                    store);
        }

        void check(List<SampleStep> steps, int port) throws Exception {
            try (HttpClient client = HttpClient.newBuilder()
                    .version(HttpClient.Version.HTTP_1_1)
                    .proxy(HttpClient.Builder.NO_PROXY)
                    .build()) {
                for (SampleStep step : steps) {
                    step.check(client, "http://127.0.0.1:" + port, keysFor(step));
                }
            }
        }

        private AwsCredentialsIdentity keysFor(SampleStep step) throws IOException {
            if (step.user().isEmpty()) {
                return ROOT;
            }
            List<String> keys = Files.readAllLines(folder.resolve(step.user().get() + ".keys"));
            return AwsCredentialsIdentity.create(keys.get(0), keys.get(1));
        }

        /** Writes, and then has the signed manifests and every page checked. */
        void checkWhole() throws Exception {
            check(writes, gateway.port());
            store.settle();
            Map<String, String> environment = Map.of(
                    "HOME", folder.toString(),
                    "AWS_ENDPOINT_URL", "http://127.0.0.1:" + gateway.port(),
                    "AWS_ACCESS_KEY_ID", ROOT.accessKeyId(),
                    "AWS_SECRET_ACCESS_KEY", ROOT.secretAccessKey());
            assertThat(filesIn(folder, ".manifest"))
                    .isNotEmpty()
                    .allSatisfy(manifest -> TestTarn.run(environment, "snapshot", "verify", manifest.toString())
                            .ok());
            TestTarn.run(environment, "cluster", "check", "--deep").ok();
        }

        @Override
        public void close() {
            gateway.close();
            store.close();
        }
    }
}
