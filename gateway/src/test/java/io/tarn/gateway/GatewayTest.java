package io.tarn.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tarn.gateway.testing.RawConnection;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestCertificate;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.services.s3.S3Client;

class GatewayTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void healthNeedsNoSignatureAndEverythingElseDoes() {
        tarn.raw("GET", "/_tarn/health").as(null).send().expect(200);
        tarn.raw("HEAD", "/_tarn/health").as(null).send().expect(200);
        tarn.raw("GET", "/").as(null).send().expect(403, "AccessDenied");
        tarn.request("GET", "/k").as(null).send().expect(403, "AccessDenied");
    }

    @Test
    void aBucketInTheHostNameLeavesTheWholePathForTheKey() throws IOException {
        InetSocketAddress server = tarn.startAnother(new GatewayConfig(
                TestGateway.ANY_PORT, TestGateway.ROOT, null, List.of("s3.test"), GatewayConfig.DEFAULT_STALL_TIMEOUT));
        String bucket = tarn.bucket();
        new RawRequest(server, TestGateway.ROOT, "PUT", "/" + bucket + "/k")
                .header("Host", bucket + ".s3.test")
                .send()
                .expect(200);
        tarn.put("/_tarn/health", "an object");
        String host = bucket + ".localhost:9000";
        assertThat(tarn.raw("GET", "/?list-type=2").header("Host", host).send().all("Key"))
                .containsExactly("_tarn/health", bucket + "/k");
        assertThat(tarn.raw("GET", "/_tarn/health").header("Host", host).send().text())
                .isEqualTo("an object");
    }

    @Test
    void servesIpv6() throws IOException {
        InetAddress loopback = InetAddress.ofLiteral("::1");
        assumeTrue(NetworkInterface.getByInetAddress(loopback) != null, "this machine has no IPv6 loopback");
        int port = tarn.startAnother(new GatewayConfig(new InetSocketAddress(loopback, 0), TestGateway.ROOT))
                .getPort();
        S3Client s3 = tarn.newS3(URI.create("http://[::1]:" + port), Apache5HttpClient.builder());
        s3.putObject(put -> put.bucket(tarn.bucket()).key("k"), RequestBody.fromString("six"));
        assertThat(tarn.get("/k").text()).isEqualTo("six");
    }

    @Test
    void aTakenPortIsReportedInOneLine() {
        int port = tarn.endpoint().getPort();
        assertThatThrownBy(() -> tarn.startAnother(new GatewayConfig(
                        new InetSocketAddress(TestGateway.ANY_PORT.getAddress(), port), TestGateway.ROOT)))
                .isInstanceOf(IOException.class)
                .hasMessageMatching("cannot listen on 127.0.0.1 port " + port + ": .*in use.*");
    }

    @Test
    void unusablePemFilesAreReportedInOneLine(@TempDir Path folder) throws Exception {
        GatewayConfig.Tls good = TestCertificate.writePem(folder);
        byte[] otherKey = KeyPairGenerator.getInstance("EC")
                .generateKeyPair()
                .getPrivate()
                .getEncoded();
        assertRefused(good.certificate(), folder.resolve("absent.pem"), "cannot read .*absent.pem");
        assertRefused(good.key(), good.certificate(), "cannot use .*");
        assertRefused(Files.writeString(folder.resolve("junk.pem"), "junk"), good.key(), "cannot use .*junk.pem.*");
        assertRefused(
                good.certificate(),
                TestCertificate.write(folder.resolve("other.pem"), "PRIVATE KEY", otherKey),
                ".*does not belong.*");
    }

    @Test
    void pemFilesMayHaveABomAndWindowsLineEndings(@TempDir Path folder) throws Exception {
        GatewayConfig.Tls tls = TestCertificate.writePem(folder);
        for (Path file : List.of(tls.certificate(), tls.key())) {
            Files.writeString(file, "\ufeff" + Files.readString(file).replaceAll("\r?\n", "\r\n") + "\r\n");
        }
        assertThat(tarn.startAnother(secure(tls)).getPort()).isPositive();
    }

    @Test
    void tlsTakesBothVersionsAndOnlyAuthenticatedCiphers(@TempDir Path folder) throws Exception {
        InetSocketAddress server = tarn.startAnother(secure(TestCertificate.writePem(folder)));
        assertThat(handshake(server, "TLS_AES_128_GCM_SHA256")).isEqualTo("TLSv1.3");
        assertThat(handshake(server, "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256")).isEqualTo("TLSv1.2");
        assertThatThrownBy(() -> handshake(server, "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA"))
                .isInstanceOf(IOException.class);
    }

    private static String handshake(InetSocketAddress server, String cipherSuite) throws Exception {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, TestCertificate.trustManagers(), null);
        try (SSLSocket socket =
                (SSLSocket) context.getSocketFactory().createSocket(server.getAddress(), server.getPort())) {
            socket.setEnabledCipherSuites(new String[] {cipherSuite});
            socket.startHandshake();
            return socket.getSession().getProtocol();
        }
    }

    @Test
    void closingLetsARunningUploadFinish() throws Exception {
        Gateway gateway = Gateway.start(new GatewayConfig(TestGateway.ANY_PORT, TestGateway.ROOT), tarn.store());
        InetSocketAddress server = new InetSocketAddress(TestGateway.ANY_PORT.getAddress(), gateway.port());
        try (RawConnection idle = new RawConnection(server);
                RawConnection busy = new RawConnection(server)) {
            idle.send(tarn.request("HEAD", "")).expect(200);
            busy.write(tarn.request("PUT", "/k")
                            .header("Expect", "100-continue")
                            .body("hello")
                            .head())
                    .readHead()
                    .expect(100);
            Thread closing = Thread.startVirtualThread(gateway::close);
            assertThat(idle.awaitClose()).isZero();
            busy.write("hello").read().expect(200);
            closing.join();
        }
        assertThat(tarn.get("/k").text()).isEqualTo("hello");
    }

    private static void assertRefused(Path certificate, Path key, String message) {
        assertThatThrownBy(() -> tarn.startAnother(secure(new GatewayConfig.Tls(certificate, key))))
                .isInstanceOf(IOException.class)
                .hasMessageMatching(message);
    }

    private static GatewayConfig secure(GatewayConfig.Tls tls) {
        return new GatewayConfig(
                TestGateway.ANY_PORT, TestGateway.ROOT, tls, List.of(), GatewayConfig.DEFAULT_STALL_TIMEOUT);
    }
}
