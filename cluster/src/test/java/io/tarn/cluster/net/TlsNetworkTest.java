package io.tarn.cluster.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TlsNetworkTest {
    private static final String SECRET = "a secret of enough length";
    private static final Duration PATIENT = Duration.ofSeconds(60);
    private static final Call<BytesValue, BytesValue> ECHO =
            new Call<>("test.echo", BytesValue.parser(), BytesValue.parser());
    private static final BytesValue HELLO = BytesValue.of(ByteString.copyFromUtf8("hello"));

    private final List<Network> open = new ArrayList<>();
    private final AtomicInteger served = new AtomicInteger();

    private Network start(String address, String secret) throws IOException {
        return start(address, address, secret);
    }

    private Network start(String address, String bind, String secret) throws IOException {
        Network network = Network.listen(address, bind, secret);
        network.serve(ECHO, request -> {
            served.incrementAndGet();
            return request;
        });
        open.add(network);
        return network;
    }

    private Network start(String secret) throws IOException {
        return start(freeAddress(), secret);
    }

    private static String freeAddress() throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return "localhost:" + probe.getLocalPort();
        }
    }

    @AfterEach
    void stop() {
        open.forEach(Network::close);
    }

    @Test
    void manyCallsOfAllSizesGetTheirOwnReplies() throws IOException {
        Network a = start(SECRET);
        Network b = start(SECRET);
        Random random = new Random(1);
        List<BytesValue> requests = new ArrayList<>();
        for (int i = 0; i < 500; i++) {
            byte[] bytes = new byte[random.nextInt(1 << random.nextInt(23))];
            random.nextBytes(bytes);
            requests.add(BytesValue.of(ByteString.copyFrom(bytes)));
        }
        List<CompletableFuture<BytesValue>> replies = requests.stream()
                .map(request -> a.send(b.self(), ECHO, request, PATIENT))
                .toList();
        assertThat(replies.stream().map(CompletableFuture::join).toList().equals(requests))
                .isTrue();
    }

    @Test
    void aRefusalKeepsItsReason() throws IOException {
        Network a = start(SECRET);
        Network b = start(SECRET);
        b.serve(ECHO, _ -> {
            throw new StoreException(Reason.STORAGE_FULL, "Fülle");
        });
        assertThatThrownBy(() -> a.call(b.self(), ECHO, HELLO, PATIENT))
                .isInstanceOfSatisfying(
                        StoreException.class, e -> assertThat(e.reason()).isEqualTo(Reason.STORAGE_FULL))
                .hasMessage("Fülle");
    }

    @Test
    void aWrongSecretIsRefusedByName() throws IOException {
        Network a = start(SECRET);
        Network b = start(SECRET + "!");
        assertThatThrownBy(() -> a.call(b.self(), ECHO, HELLO, PATIENT)).hasMessageContaining("TARN_CLUSTER_SECRET");
        a.checkSecret(List.of(a.self(), b.self()));
        assertThatThrownBy(() -> a.checkSecret(List.of(b.self()))).hasMessageContaining(b.self());
        assertThat(served).hasValue(0);
    }

    @Test
    void aCallerWithoutTheSecretIsNotServedEvenIfItTrustsTheServer() throws IOException {
        int port = Integer.parseInt(start(SECRET).self().substring("localhost:".length()));
        JdkSslContext trusting = (JdkSslContext) SslContextBuilder.forClient()
                .sslProvider(SslProvider.JDK)
                .trustManager(InsecureTrustManagerFactory.INSTANCE)
                .build();
        ByteBuf frame = Frame.encode(1, ECHO.name(), HELLO);
        try (Socket socket = trusting.context().getSocketFactory().createSocket("localhost", port)) {
            assertThatThrownBy(() -> {
                        socket.getOutputStream().write(ByteBufUtil.getBytes(frame));
                        socket.getInputStream().read();
                    })
                    .isInstanceOf(IOException.class);
        } finally {
            frame.release();
        }
        assertThat(served).hasValue(0);
    }

    @Test
    void aCallIsNotGivenToAnotherNodeThatHasTakenTheAddress() throws IOException {
        Network a = start(SECRET);
        String place = freeAddress();
        Network b = start("a-long-name-".repeat(5) + "b.in-a-cluster.invalid:9100", place, SECRET);
        assertThatThrownBy(() -> a.call(place, ECHO, HELLO, PATIENT))
                .hasMessage("Cannot reach " + place + ": the node there has --cluster-listen " + b.self() + ".");
        assertThat(served).hasValue(0);
        assertThat(b.call(a.self(), ECHO, HELLO, PATIENT)).isEqualTo(HELLO);
    }

    @Test
    void aShortSecretIsRefused() {
        assertThatThrownBy(() -> start("short")).hasMessageContaining("16 characters");
    }

    @Test
    void aSilentHandlerTimesOut() throws IOException {
        Network a = start(SECRET);
        Network b = start(SECRET);
        CompletableFuture<BytesValue> never = new CompletableFuture<>();
        b.serve(ECHO, _ -> never.join());
        assertThatThrownBy(() -> a.call(b.self(), ECHO, HELLO, Duration.ofMillis(300)))
                .hasMessageContaining("no answer in 300 ms");
        never.complete(HELLO);
    }

    @Test
    void callsResumeAfterARestart() throws Exception {
        Network a = start(SECRET);
        Network b = start(SECRET);
        a.call(b.self(), ECHO, HELLO, PATIENT);
        b.close();
        assertThatThrownBy(() -> a.call(b.self(), ECHO, HELLO, PATIENT)).hasMessageContaining("Cannot reach");
        start(b.self(), SECRET);
        Thread.sleep(150);
        assertThat(a.call(b.self(), ECHO, HELLO, PATIENT)).isEqualTo(HELLO);
    }
}
