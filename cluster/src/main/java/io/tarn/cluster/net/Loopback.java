package io.tarn.cluster.net;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The calls that this process serves, and its way of calling itself. */
final class Loopback implements Network {
    private static final Logger log = LoggerFactory.getLogger(Loopback.class);

    private record Service<Q extends MessageLite, R extends MessageLite>(Call<Q, R> call, Function<Q, R> handler) {
        R answer(Q request) {
            try {
                return handler.apply(request);
            } catch (StoreException e) {
                throw e;
            } catch (RuntimeException e) {
                log.error("The call {} failed", call.name(), e);
                throw new StoreException(Reason.INTERNAL, "The call " + call.name() + " failed: " + e);
            }
        }

        R answer(ByteString request) {
            try {
                return answer(Frame.parse(request, call.request()));
            } catch (InvalidProtocolBufferException _) {
                throw new StoreException(Reason.INTERNAL, "The call " + call.name() + " is malformed.");
            }
        }
    }

    private final String self;
    private final Map<String, Service<?, ?>> services = new ConcurrentHashMap<>();

    Loopback(String self) {
        this.self = self;
    }

    static StoreException unreachable(String address, String cause) {
        return new StoreException(Reason.UNAVAILABLE, "Cannot reach " + address + ": " + cause + ".");
    }

    static StoreException late(String address, Duration timeout) {
        return unreachable(address, "no answer in " + timeout.toMillis() + " ms");
    }

    /** Gives up on a reply after the timeout. */
    static <R> CompletableFuture<R> within(Duration timeout, String address, CompletableFuture<R> reply) {
        CompletableFuture<R> result = new CompletableFuture<>();
        var _ = reply.orTimeout(timeout.toNanos(), TimeUnit.NANOSECONDS).whenComplete((value, failure) -> {
            if (failure == null) {
                result.complete(value);
            } else {
                result.completeExceptionally(failure instanceof TimeoutException ? late(address, timeout) : failure);
            }
        });
        return result;
    }

    @Override
    public String self() {
        return self;
    }

    @Override
    public <Q extends MessageLite, R extends MessageLite> void serve(Call<Q, R> call, Function<Q, R> handler) {
        services.put(call.name(), new Service<>(call, handler));
    }

    /** Runs a call from another process, on this thread. */
    MessageLite answer(String name, ByteString request) {
        return find(name).answer(request);
    }

    @Override
    @SuppressWarnings("unchecked") // a name has one pair of types
    public <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(
            String address, Call<Q, R> call, Q request, Duration timeout) {
        if (!address.equals(self)) {
            return CompletableFuture.failedFuture(unreachable(address, "this server is not part of a cluster"));
        }
        CompletableFuture<R> reply = new CompletableFuture<>();
        Thread.startVirtualThread(() -> {
            try {
                reply.complete(((Service<Q, R>) find(call.name())).answer(request));
            } catch (StoreException e) {
                reply.completeExceptionally(e);
            }
        });
        return within(timeout, address, reply);
    }

    private Service<?, ?> find(String name) {
        Service<?, ?> service = services.get(name);
        if (service == null) {
            throw new StoreException(Reason.UNAVAILABLE, self + " does not serve " + name + " now.");
        }
        return service;
    }

    @Override
    public void close() {
        services.clear();
    }
}
