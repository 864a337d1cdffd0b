package io.tarn.cluster.net;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import io.tarn.cluster.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** Joins several processes' worth of code in one JVM, and loses or delays their messages on request. */
public final class TestNetwork {
    private final Map<String, Loopback> hosts = new ConcurrentHashMap<>();
    private final Set<List<String>> cuts = ConcurrentHashMap.newKeySet();
    private final Set<String> isolated = ConcurrentHashMap.newKeySet();
    private final Map<String, Duration> delays = new ConcurrentHashMap<>();

    /** Closing the result takes the host off the network: calls to it are then refused at once. */
    public Network join(String address) {
        Loopback host = new Loopback(address);
        hosts.put(address, host);
        return new Endpoint(host);
    }

    /** Messages between the two vanish, so their calls time out. */
    public void cut(String a, String b) {
        cuts.add(List.of(a, b));
        cuts.add(List.of(b, a));
    }

    public void isolate(String address) {
        isolated.add(address);
    }

    /** Each call to or from the host takes this much longer. */
    public void delay(String address, Duration delay) {
        delays.put(address, delay);
    }

    public void heal() {
        cuts.clear();
        isolated.clear();
        delays.clear();
    }

    private boolean passes(String a, String b) {
        return !isolated.contains(a) && !isolated.contains(b) && !cuts.contains(List.of(a, b));
    }

    private final class Endpoint implements Network {
        private final Loopback own;

        Endpoint(Loopback own) {
            this.own = own;
        }

        @Override
        public String self() {
            return own.self();
        }

        @Override
        public <Q extends MessageLite, R extends MessageLite> void serve(Call<Q, R> call, Function<Q, R> handler) {
            own.serve(call, handler);
        }

        @Override
        public <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(
                String address, Call<Q, R> call, Q request, Duration timeout) {
            if (address.equals(self())) {
                return own.send(address, call, request, timeout);
            }
            ByteString bytes = request.toByteString();
            CompletableFuture<R> reply = new CompletableFuture<>();
            Thread.startVirtualThread(() -> {
                try {
                    Thread.sleep(delays.getOrDefault(address, delays.getOrDefault(self(), Duration.ZERO)));
                    if (passes(self(), address)) {
                        byte[] answer = host(address).answer(call.name(), bytes).toByteArray();
                        if (passes(address, self())) {
                            reply.complete(call.reply().parseFrom(answer));
                        }
                    }
                } catch (StoreException | InterruptedException | InvalidProtocolBufferException e) {
                    reply.completeExceptionally(e);
                }
            });
            return Loopback.within(timeout, address, reply);
        }

        private Loopback host(String address) {
            Loopback host = hosts.get(address);
            if (host == null || !own.equals(hosts.get(self()))) {
                throw Loopback.unreachable(address, "Connection refused");
            }
            return host;
        }

        @Override
        public void close() {
            hosts.remove(self(), own);
            own.close();
        }
    }
}
