package io.tarn.cluster.net;

import com.google.protobuf.Empty;
import com.google.protobuf.MessageLite;
import io.tarn.cluster.Futures;
import io.tarn.cluster.StoreException;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * This process's place among the others. A handler's {@link StoreException} reaches its caller. Any other failure to
 * get a reply is {@code UNAVAILABLE}, after which the call may have run, or may yet. Calls are not ordered.
 */
public interface Network extends AutoCloseable {
    int MAX_MESSAGE_BYTES = 16 << 20;

    /** Part of the message of a failed call. */
    String WRONG_SECRET = "it has a different TARN_CLUSTER_SECRET";

    /** For a store in one process. It opens no port. */
    static Network alone() {
        return new Loopback("local");
    }

    /** Listens at HOST:PORT, and talks only to processes that have the same secret. */
    static Network listen(String address, String secret) throws IOException {
        return listen(address, address, secret);
    }

    /** The same, listening at {@code bind}. The others still call {@code address}, which need not resolve yet. */
    static Network listen(String address, String bind, String secret) throws IOException {
        return new TlsNetwork(address, bind, new ClusterIdentity(secret, address));
    }

    /** The address at which the others call this process. */
    String self();

    /** Each request gets a virtual thread. */
    <Q extends MessageLite, R extends MessageLite> void serve(Call<Q, R> call, Function<Q, R> handler);

    /**
     * The reply may arrive on an I/O thread, which must not block. The request has been copied when this returns,
     * unless it goes to {@link #self}.
     */
    <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(
            String address, Call<Q, R> call, Q request, Duration timeout);

    default <Q extends MessageLite, R extends MessageLite> R call(
            String address, Call<Q, R> call, Q request, Duration timeout) {
        return Futures.join(send(address, call, request, timeout));
    }

    /** Throws if most of the peers have another secret. With fewer, it may be they who are wrong. */
    default void checkSecret(List<String> peers) throws IOException {
        // Nobody serves it: only the handshake matters.
        Call<Empty, Empty> probe = new Call<>("probe", Empty.parser(), Empty.parser());
        List<CompletableFuture<String>> answers = peers.stream()
                .map(peer -> send(peer, probe, Empty.getDefaultInstance(), Duration.ofSeconds(3))
                        .handle((_, failure) -> String.valueOf(failure).contains(WRONG_SECRET) ? peer : ""))
                .toList();
        List<String> strangers = answers.stream()
                .map(CompletableFuture::join)
                .filter(peer -> !peer.isEmpty())
                .toList();
        if (2 * strangers.size() > peers.size()) {
            throw new IOException(
                    "TARN_CLUSTER_SECRET is not the one that " + String.join(" and ", strangers) + " use");
        }
    }

    @Override
    void close();
}
