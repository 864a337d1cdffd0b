package io.tarn.gateway.http;

import static io.tarn.gateway.testing.TestGateway.ANY_PORT;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.RecvByteBufAllocator;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.testing.RawConnection;
import io.tarn.gateway.testing.TestCertificate;
import io.vertx.core.net.KeyCertOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectionLimitTest {
    private static final String GET = "GET / HTTP/1.1\r\nHost: h\r\n\r\n";

    private final HttpServers servers = new HttpServers(Duration.ofHours(1), 2, 2);

    @AfterEach
    void stop() {
        servers.close();
    }

    @Test
    @Timeout(120)
    void oneTooManyIsClosedOnAnyPortUntilAnotherLeaves(@TempDir Path folder) throws Exception {
        GatewayConfig.Tls tls = TestCertificate.writePem(folder);
        InetSocketAddress secure = listen(PemIdentity.load(tls.certificate(), tls.key()));
        InetSocketAddress plain = listen(null);
        try (RawConnection stays = new RawConnection(plain)) {
            try (RawConnection leaves = new RawConnection(plain)) {
                assertThat(isServed(stays) && isServed(leaves)).isTrue();
                try (RawConnection extra = new RawConnection(plain);
                        RawConnection beforeHandshake = new RawConnection(secure)) {
                    assertThat(isServed(extra)).isFalse();
                    assertThat(beforeHandshake.awaitClose()).isZero();
                }
                assertThat(isServed(stays)).isTrue();
            }
            for (boolean served = false; !served; Thread.sleep(10)) {
                try (RawConnection next = new RawConnection(plain)) {
                    served = isServed(next);
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"524288, 10000", "20000, 10000", "4096, 2048"})
    void halfOfTheFilesStayForTheStore(long fileLimit, int connections) {
        assertThat(HttpServers.connectionLimit(fileLimit)).isEqualTo(connections);
    }

    @ParameterizedTest
    @CsvSource({"0, 10000, 256", "64, 100, 256", "64, 1000, 64", "64, 5000, 8", "64, 10000, 4"})
    void readsShrinkWhenManyBodiesWait(long waitingMib, int connections, int readKib) {
        RecvByteBufAllocator.ExtendedHandle reads =
                new ReadSizes(new AtomicLong(waitingMib << 20), new AtomicInteger(connections)).newHandle();
        for (int i = 0; i < 5; i++) {
            reads.attemptedBytesRead(reads.guess());
            reads.lastBytesRead(reads.guess());
        }
        ByteBuf buffer = reads.allocate(UnpooledByteBufAllocator.DEFAULT);
        assertThat(buffer.capacity()).isEqualTo(readKib << 10);
        buffer.release();
    }

    private InetSocketAddress listen(@Nullable KeyCertOptions identity) throws IOException {
        int port = servers.listen(ANY_PORT, identity, exchange -> exchange.reply(204));
        return new InetSocketAddress(ANY_PORT.getAddress(), port);
    }

    private static boolean isServed(RawConnection connection) {
        try {
            return connection.write(GET).read().status() == 204;
        } catch (IOException _) {
            return false;
        }
    }
}
