package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.Gateway;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.testing.RawConnection;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FaultTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final byte[] CONTENT = TestData.bytes(12 << 20);

    @Test
    void abandonedAndCorruptUploadsLeaveNoObjectAndNoBytes() throws Exception {
        // Closing a gateway waits for its requests, so this one tells when the abandoned upload has been given up.
        try (Gateway gateway = Gateway.start(new GatewayConfig(TestGateway.ANY_PORT, TestGateway.ROOT), tarn.store())) {
            InetSocketAddress server = new InetSocketAddress(TestGateway.ANY_PORT.getAddress(), gateway.port());
            try (RawConnection connection = new RawConnection(server)) {
                connection
                        .write(tarn.request("PUT", "/k")
                                .header("Content-Length", "99000000")
                                .head())
                        .write(CONTENT);
            }
            try (RawConnection connection = new RawConnection(server)) {
                connection
                        .send(tarn.request("PUT", "/k")
                                .header("x-amz-checksum-crc32", "AAAAAA==")
                                .body(CONTENT))
                        .expect(400, "BadDigest");
            }
        }
        tarn.head("/k").expect(404);
        assertShardsGo();
    }

    @Test
    void lostBytesAreAnErrorOrAClosedConnectionButNeverWrong() throws Exception {
        tarn.request("PUT", "/k").body(CONTENT).send().expect(200);
        for (Path shard : shards()) {
            try (RandomAccessFile file = new RandomAccessFile(shard.toFile(), "rw")) {
                file.seek(2 << 20);
                file.write(new byte[1 << 20]);
            }
        }
        RawReply refusal = tarn.request("GET", "/k")
                .header("Range", "bytes=10000000-")
                .send()
                .expect(500, "InternalError");
        assertThat(refusal.header("content-range")).isNull();

        RawReply cutShort = tarn.get("/k").expect(200);
        assertThat(cutShort.header("content-length")).isEqualTo("" + CONTENT.length);
        assertThat(cutShort.body().length).isLessThan(CONTENT.length);
        assertThat(cutShort.body()).isEqualTo(Arrays.copyOf(CONTENT, cutShort.body().length));

        tarn.request("DELETE", "/k").send().expect(204);
        assertShardsGo();
    }

    @Test
    void anAbandonedDownloadLetsGoOfItsObject() throws Exception {
        tarn.request("PUT", "/k").body(CONTENT).send().expect(200);
        try (RawConnection connection = tarn.connect()) {
            connection.write(tarn.request("GET", "/k").head()).readHead().expect(200);
            tarn.request("DELETE", "/k").send().expect(204);
        }
        assertShardsGo();
    }

    private static void assertShardsGo() throws Exception {
        for (int attempt = 0; attempt < 100 && !shards().isEmpty(); attempt++) {
            tarn.store().settle();
            Thread.sleep(100);
        }
        assertThat(shards()).isEmpty();
    }

    private static List<Path> shards() throws IOException {
        try (Stream<Path> files = Files.walk(tarn.dataFolder().resolve("nodes"))) {
            return files.filter(file -> file.toFile().length() > 1 << 20).toList();
        }
    }
}
