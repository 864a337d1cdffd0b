package io.tarn.gateway.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.testing.RawConnection;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StallTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final Duration TIMEOUT = Duration.ofMillis(500);
    private static InetSocketAddress impatient;

    @BeforeAll
    static void startImpatientGateway() throws IOException {
        impatient =
                tarn.startAnother(new GatewayConfig(TestGateway.ANY_PORT, TestGateway.ROOT, null, List.of(), TIMEOUT));
    }

    @Test
    void aSilentConnectionIsDropped() throws IOException {
        try (RawConnection connection = new RawConnection(impatient)) {
            assertThat(connection.awaitClose()).isZero();
        }
    }

    @Test
    void tricklingHeadersDoNotKeepAConnectionOpen() throws IOException {
        try (RawConnection connection = new RawConnection(impatient)) {
            connection.write("GET / HTTP/1.1\r\nx-slow: ");
            assertThatThrownBy(() -> trickle(connection)).isInstanceOf(IOException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aStalledOrTricklingBodyTimesOutAndStoresNothing(boolean trickles) throws Exception {
        try (RawConnection connection = new RawConnection(impatient)) {
            connection.write(tarn.request("PUT", "/k")
                    .header("Content-Length", "9000000")
                    .head());
            connection.write(new byte[3 << 20]);
            if (trickles) {
                trickle(connection);
            }
            connection.read().expect(400, "RequestTimeout");
            connection.awaitClose();
        }
        tarn.head("/k").expect(404);
    }

    @Test
    void aSlowButSteadyUploadOutlastsTheTimeout() throws Exception {
        try (RawConnection connection = new RawConnection(impatient)) {
            connection.write(
                    tarn.request("PUT", "/k").header("Content-Length", "30000").head());
            for (int i = 0; i < 30; i++) {
                connection.write(new byte[1000]);
                Thread.sleep(TIMEOUT.dividedBy(10));
            }
            connection.read().expect(200);
        }
    }

    @Test
    void aClientThatDoesNotReadItsReplyIsDropped() throws Exception {
        int size = 24 << 20;
        tarn.request("PUT", "/k").body(new byte[size]).send().expect(200);
        try (RawConnection connection = new RawConnection(impatient)) {
            connection.write(tarn.request("GET", "/k").head()).readHead().expect(200);
            Thread.sleep(TIMEOUT.multipliedBy(4));
            assertThat(connection.awaitClose()).isLessThan(size);
        }
    }

    /** Sends a byte at a time until there is a reply, for far longer than the timeout. */
    private static void trickle(RawConnection connection) throws Exception {
        for (int i = 0; i < 200; i++) {
            if (connection.hasReply()) {
                return;
            }
            connection.write("a");
            Thread.sleep(TIMEOUT.dividedBy(10));
        }
        throw new AssertionError("the server is still listening");
    }
}
