package io.tarn.placement;

import com.google.protobuf.MessageLite;
import io.tarn.cluster.Group;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.net.Network;
import io.tarn.cluster.net.TestNetwork;
import io.tarn.ec.Scheme;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Several placements in one JVM, with real disks and a real manager. The first processes have a node each, numbered
 * from 1 in their order; a gateway has none. All share their blobs, so any can verify what the others stored.
 */
final class TestCluster implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    final TestNetwork network = new TestNetwork();

    private final Path dir;
    private final Scheme scheme;
    private final List<String> managers;
    private final Consumer<TestStore> setUp;
    private final TestStore.Names names = new TestStore.Names();
    private final List<TestStore> stores = new ArrayList<>();

    /** The manager's members are on the first three processes. The scheme may be null. */
    TestCluster(Path dir, int processes, Scheme scheme) {
        this(dir, processes, scheme, Math.min(processes, 3), _ -> {});
    }

    /** @param setUp sees each store before it starts */
    TestCluster(Path dir, int processes, Scheme scheme, int members, Consumer<TestStore> setUp) {
        this.dir = dir;
        this.scheme = scheme;
        this.setUp = setUp;
        managers = IntStream.range(0, members).mapToObj(TestCluster::address).toList();
        // A member cannot start alone. Each waits for the one before it to register, so that numbers follow the order.
        CompletableFuture<Void> before = CompletableFuture.completedFuture(null);
        for (int i = 0; i < processes; i++) {
            TestStore store = prepare(1);
            store.beforeRegistering = before::join;
            before = CompletableFuture.runAsync(store::start, task -> new Thread(task).start());
        }
        before.join();
        stores.forEach(store -> store.placement.audit());
    }

    private TestStore prepare(int folders) {
        String address = address(stores.size());
        Path own = dir.resolve("process" + stores.size());
        TestStore store = new TestStore(own, scheme, 64 << 20, folders, names);
        List<Path> member = managers.contains(address) ? List.of(own.resolve("manager")) : List.of();
        store.manager =
                () -> new Group("containers", member, new Recorder(network.join(address), store.calls), managers);
        store.healing = HealingConfig.DEFAULT;
        setUp.accept(store);
        stores.add(store);
        return store;
    }

    /** Starts one more process. */
    TestStore add(int folders) {
        TestStore store = prepare(folders);
        store.start();
        return store;
    }

    static String address(int process) {
        return "host" + process + ":9100";
    }

    TestStore get(int process) {
        return stores.get(process);
    }

    List<TestStore> running() {
        return stores.stream().filter(store -> store.placement != null).toList();
    }

    void stop(int process) {
        get(process).close();
    }

    void start(int process) {
        get(process).start();
    }

    /** A new leader waits sixty heartbeats to hear of holds before it deletes anything. */
    static void quicken(TestStore store) {
        store.healing = new HealingConfig(Duration.ofMillis(100), Duration.ofDays(1), Duration.ofDays(14));
    }

    void maintainUntil(BooleanSupplier condition) {
        await(() -> {
            running().forEach(store -> store.placement.maintain());
            return condition.getAsBoolean();
        });
    }

    static void await(BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() > deadline) throw new AssertionError("still not so after " + PATIENCE);
            LockSupport.parkNanos(20_000_000);
        }
    }

    private record Recorder(Network network, Queue<String> calls) implements Network {
        @Override
        public String self() {
            return network.self();
        }

        @Override
        public <Q extends MessageLite, R extends MessageLite> void serve(Call<Q, R> call, Function<Q, R> handler) {
            network.serve(call, handler);
        }

        @Override
        public <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(
                String address, Call<Q, R> call, Q request, Duration timeout) {
            calls.add(call.name());
            return network.send(address, call, request, timeout);
        }

        @Override
        public void close() {
            network.close();
        }
    }

    @Override
    public void close() {
        stores.reversed().forEach(TestStore::close);
    }
}
