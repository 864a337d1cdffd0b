package io.tarn.gateway;

import static io.tarn.gateway.testing.TestGateway.ANY_PORT;
import static io.tarn.gateway.testing.TestGateway.ROOT;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawRequest;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StoreConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HealthTest {
    @ParameterizedTest
    @CsvSource({"namespace, namespace manager", "containers, container manager"})
    void aStoppedLogIsReportedWithItsCause(String folder, String manager, @TempDir Path dir) throws IOException {
        try (ObjectStore store = ObjectStore.open(StoreConfig.in(dir));
                Gateway gateway = Gateway.start(new GatewayConfig(ANY_PORT, ROOT), store)) {
            InetSocketAddress server = new InetSocketAddress(ANY_PORT.getAddress(), gateway.port());
            RawRequest health = new RawRequest(server, null, "GET", "/_tarn/health");
            new RawRequest(server, ROOT, "PUT", "/bucket").send().expect(200);
            health.send().expect(200);

            Files.move(dir.resolve("metadata").resolve(folder).resolve("log"), dir.resolve("elsewhere"));
            new RawRequest(server, ROOT, "PUT", "/bucket/k").body("x").send().expect(503);

            assertThat(health.send().expect(503).text()).contains(manager, "NoSuchFileException");
            new RawRequest(server, null, "HEAD", "/_tarn/health").send().expect(503);
        }
    }
}
