package io.tarn.placement;

import com.google.protobuf.Empty;
import com.google.protobuf.MessageLite;
import io.tarn.cluster.Futures;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.net.Network;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The other storage processes as this one finds them: prompt, slow or down.
 *
 * <p>A timeout short enough to get past a hung process would also fail the writes of a busy disk. So calls get long
 * timeouts, and a process with calls outstanding is <em>probed</em>. When a probe fails and nothing else was heard
 * meanwhile, the process is down: its calls fail, and new ones fail at once, until a probe gets through. Silence from
 * one has all the others probed, so that a lost rack costs one wait and not one for each of its hosts.
 *
 * <p>One late read makes a process slow, and one prompt probe clears it. No request waits for a probe. The fields are
 * hints, so updates may race.
 */
final class Peers implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Peers.class);

    private static final long TICK_MILLIS = 250;
    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(2);
    private static final long ALARM_NANOS = Duration.ofMillis(200).toNanos();

    /** Above the pauses of a healthy process. */
    private static final long LEAST_PATIENCE_NANOS = Duration.ofMillis(10).toNanos();

    private static final int NANOS_PER_BYTE = 10;

    /** Moving writes costs a container, so it takes this many probes in a row that are each this much too late. */
    private static final int SLUGGISH_PROBES = 3;

    private static final long SLUGGISH_NANOS = Duration.ofMillis(100).toNanos();

    private final Network network;
    private final Map<String, Peer> peers = new ConcurrentHashMap<>();
    private final AtomicBoolean ticking = new AtomicBoolean();
    private final ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("tarn-probes").daemon().factory());

    private volatile long typicalReadNanos;

    Peers(Network network) {
        this.network = network;
    }

    Peer at(String address) {
        Peer peer = peers.get(address);
        if (peer != null) return peer;
        if (!ticking.getAndSet(true)) {
            var _ = ticker.scheduleWithFixedDelay(
                    () -> peers.values().forEach(Peer::tick), TICK_MILLIS, TICK_MILLIS, TimeUnit.MILLISECONDS);
        }
        return peers.computeIfAbsent(address, Peer::new);
    }

    /** Forgets all others, and connects to the new ones before a request needs them. */
    void keep(Set<String> addresses) {
        peers.keySet().retainAll(addresses);
        for (String address : addresses) {
            if (!peers.containsKey(address)) at(address).probe();
        }
    }

    /** How long a read may take before it is late. */
    long patienceNanos(int bytes) {
        return LEAST_PATIENCE_NANOS + 3 * typicalReadNanos + (long) bytes * NANOS_PER_BYTE;
    }

    final class Peer {
        private final String address;
        private final Set<CompletableFuture<?>> outstanding = ConcurrentHashMap.newKeySet();

        private volatile @Nullable StoreException down;
        private volatile boolean slow;
        private volatile int sluggishProbes;
        private volatile long heardAt = System.nanoTime();
        private volatile long probedAt = heardAt;
        private volatile long returnedAt = heardAt;
        private volatile boolean alarmed;

        private Peer(String address) {
            this.address = address;
        }

        boolean isDown() {
            return down != null;
        }

        /** Reads should go elsewhere. */
        boolean isSlow() {
            return slow;
        }

        /** Writes should go elsewhere too. */
        boolean isSluggish() {
            return sluggishProbes >= SLUGGISH_PROBES;
        }

        boolean hasReturnedSince(long nanos) {
            return returnedAt - nanos > 0;
        }

        @SuppressWarnings("UndefinedEquals") // A CompletableFuture equals only itself.
        <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(
                Call<Q, R> call, Q request, Duration timeout) {
            StoreException cause = down;
            if (cause != null) return CompletableFuture.failedFuture(cause);
            CompletableFuture<R> result = new CompletableFuture<>();
            outstanding.add(result);
            var _ = network.send(address, call, request, timeout).whenComplete((reply, failure) -> {
                outstanding.remove(result);
                if (failure == null) {
                    heardAt = System.nanoTime();
                    result.complete(reply);
                } else {
                    StoreException refusal = refusal(failure);
                    if (refusal.reason() == Reason.UNAVAILABLE) suspect();
                    result.completeExceptionally(refusal);
                }
            });
            return result;
        }

        /** Outliers are clipped, so that a slow process cannot make itself look typical. */
        void readTook(long nanos) {
            long typical = typicalReadNanos;
            typicalReadNanos = typical + (Math.min(nanos, patienceNanos(0)) - typical) / 32;
        }

        /** A read is late, or a call has failed. */
        void suspect() {
            if (slow) return;
            slow = true;
            probe();
        }

        private void tick() {
            if (down == null && !alarmed && probedAt - heardAt > 0 && System.nanoTime() - probedAt > ALARM_NANOS) {
                alarmed = true;
                peers.values().forEach(Peer::probe);
            } else if (slow || !outstanding.isEmpty()) {
                probe();
            }
        }

        private void probe() {
            long sentAt = System.nanoTime();
            probedAt = sentAt;
            var _ = network.send(address, StorageService.PROBE, Empty.getDefaultInstance(), PROBE_TIMEOUT)
                    .whenComplete((_, failure) -> {
                        if (failure == null) answered(System.nanoTime() - sentAt);
                        else if (heardAt - sentAt < 0) wentDown(refusal(failure));
                    });
        }

        private void answered(long nanos) {
            heardAt = System.nanoTime();
            alarmed = false;
            long lateNanos = nanos - patienceNanos(0);
            slow = lateNanos > 0;
            int inARow = sluggishProbes;
            sluggishProbes = lateNanos > SLUGGISH_NANOS ? Math.min(inARow + 1, SLUGGISH_PROBES) : 0;
            if (down == null) return;
            returnedAt = heardAt;
            down = null;
            LOG.info("{} answers again", address);
        }

        private void wentDown(StoreException cause) {
            if (down == null) LOG.warn("Reads and writes avoid {} for now: {}", address, cause.getMessage());
            down = cause;
            slow = true;
            outstanding.forEach(call -> call.completeExceptionally(cause));
        }
    }

    static StoreException refusal(Throwable failure) {
        Throwable cause = Futures.cause(failure);
        return cause instanceof StoreException refusal
                ? refusal
                : new StoreException(Reason.UNAVAILABLE, String.valueOf(cause), cause);
    }

    @Override
    public void close() {
        ticking.set(true);
        ticker.shutdownNow();
    }
}
