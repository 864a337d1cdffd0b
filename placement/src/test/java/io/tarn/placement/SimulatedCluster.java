package io.tarn.placement;

import io.tarn.cluster.Group;
import io.tarn.cluster.Pacer;
import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Damage;
import io.tarn.placement.stored.Heartbeat;
import io.tarn.placement.stored.LayoutRecord;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.NodeReport;
import io.tarn.placement.stored.Order;
import io.tarn.placement.stored.Tier;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The real container manager, with its log and database, placer and planner, over nodes that exist only as heartbeats.
 * Time passes when it is told to, and an order is carried out by making the changes that its worker would.
 */
final class SimulatedCluster implements AutoCloseable, Reaper.Readers {
    static final long CONTAINER_BYTES = 256L << 20;

    private static final int CONTAINERS_A_COMMAND = 1000;

    private record Host(String address, String rack, long capacityBytes) {}

    record Sent(String address, Order order, CompletableFuture<Void> outcome) {}

    final ContainerManager manager;
    final Set<Integer> down = new HashSet<>();
    final Map<String, List<Long>> gatewayHolds = new HashMap<>();
    final List<Sent> sent = new ArrayList<>();
    final List<Order> done = new ArrayList<>();
    Planner planner;

    /** Processor time, as the planner is one thread that waits for nothing but its own database. */
    long planningNanos;

    long shardsMoved;
    boolean keepsOrders = true;

    private final PlacementConfig config;
    private final SplittableRandom random;
    private final List<Host> hosts = new ArrayList<>();
    private final AtomicLong clock = new AtomicLong();
    private long containers;

    SimulatedCluster(Path dir, long seed) {
        Group group = Group.alone("containers", dir);
        config = new PlacementConfig(
                group,
                List.of(),
                "",
                "",
                null,
                KernelKind.VECTOR,
                CONTAINER_BYTES,
                Duration.ZERO,
                Duration.ofSeconds(30),
                HealingConfig.DEFAULT);
        random = new SplittableRandom(seed);
        manager = new ContainerManager(group, config.healing(), new Pacer(), clock::get);
        manager.awaitReady();
        elect();
    }

    /** As if another member had become the leader. */
    void elect() {
        manager.pulse().forget();
        planner = new Planner(config, manager, this::send, this, random);
    }

    private CompletableFuture<Void> send(String address, Order order) {
        sent.add(new Sent(address, order, new CompletableFuture<>()));
        return sent.getLast().outcome;
    }

    int addNode(String rack, long capacityBytes) {
        return addNode(rack, capacityBytes, "capacity");
    }

    int addNode(String rack, long capacityBytes, String deviceClass) {
        Host host = new Host("host" + (hosts.size() + 1) + ":7000", rack, capacityBytes);
        hosts.add(host);
        return manager.register(NodeRecord.newBuilder()
                        .setAddress(host.address)
                        .setRack(rack)
                        .setDeviceClass(deviceClass)
                        .setPath("/data")
                        .build())
                .getNumber();
    }

    List<Integer> nodesIn(String rack) {
        return IntStream.rangeClosed(1, hosts.size())
                .filter(node -> hosts.get(node - 1).rack.equals(rack))
                .boxed()
                .toList();
    }

    Topology topology() {
        return manager.db().read(manager.pulse()::topology);
    }

    void beat() {
        for (Entry node : topology().nodes()) {
            if (down.contains(node.number())) continue;
            long capacity = hosts.get(node.number() - 1).capacityBytes;
            manager.pulse()
                    .hear(Heartbeat.newBuilder()
                            .setAddress(node.address())
                            .addNodes(NodeReport.newBuilder()
                                    .setNumber(node.number())
                                    .setTotalBytes(capacity)
                                    .setFreeBytes(capacity - node.storedBytes()))
                            .build());
        }
        gatewayHolds.forEach((address, held) -> manager.pulse()
                .hear(Heartbeat.newBuilder()
                        .setAddress(address)
                        .addAllHeld(held)
                        .build()));
    }

    void pass(Duration time) {
        long step = config.healing().patience().toNanos();
        for (long left = time.toNanos(); left > 0; left -= step) {
            clock.addAndGet(Math.min(left, step));
            beat();
        }
    }

    /** Full, sealed containers in the default scheme, placed as a gateway would. */
    void write(int count) {
        for (int left = count; left > 0; left -= CONTAINERS_A_COMMAND) {
            beat();
            Topology topology = topology();
            Scheme scheme = topology.defaultScheme();
            List<Command.Builder> commands = new ArrayList<>();
            for (int i = 0; i < Math.min(left, CONTAINERS_A_COMMAND); i++) {
                Placer.Choice fast = topology.classes().choose(scheme, Tier.FAST, _ -> true);
                List<Integer> nodes =
                        fast != null ? fast.nodes() : new Placer(topology, scheme, random).fill(_ -> true);
                Layout layout = new Layout(
                        ++containers,
                        0,
                        new Scheme(nodes.size() - scheme.parity(), scheme.parity()),
                        Layout.CELL_PAGES,
                        nodes);
                commands.add(ContainerManager.about(containers)
                        .setPlace(ContainerRecord.newBuilder()
                                .setLayout(ContainerState.record(layout))
                                .setTier(fast != null ? Tier.FAST : Tier.CAPACITY)));
                commands.add(ContainerManager.about(containers).setSealAtLength(CONTAINER_BYTES));
            }
            manager.submit(commands);
        }
        beat();
    }

    /** Plans until nothing more can be sent. */
    void plan() {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long start = threads.getCurrentThreadCpuTime();
        for (boolean more = true; more; ) more = planner.step() == Planner.Progress.MORE;
        planningNanos += threads.getCurrentThreadCpuTime() - start;
    }

    void settle() {
        for (plan(); !sent.isEmpty(); plan()) {
            for (int at = 0; at < sent.size(); at += CONTAINERS_A_COMMAND) {
                List<Command.Builder> commands = new ArrayList<>();
                sent.subList(at, Math.min(sent.size(), at + CONTAINERS_A_COMMAND))
                        .forEach(each -> carryOut(each.order, commands));
                manager.submit(commands);
            }
            sent.forEach(each -> each.outcome.complete(null));
            sent.clear();
            beat();
        }
    }

    void settleAfter(Duration time) {
        pass(time);
        settle();
    }

    private void carryOut(Order order, List<Command.Builder> commands) {
        if (keepsOrders) done.add(order);
        order.getGarbageList().forEach(file -> commands.add(Command.newBuilder().setDeleted(file)));
        if (!order.hasContainer()) return;
        ContainerState state = new ContainerState(order.getContainer());
        if (state.stored().getLastGeneration() > 100) throw new AssertionError("It never comes to rest: " + order);
        LayoutRecord.Builder staged = order.getTarget().toBuilder();
        for (int shard : Shards.in(order.getFreshShards()))
            staged.setGenerations(shard, state.stored().getLastGeneration() + 1);
        shardsMoved += Integer.bitCount(order.getFreshShards());
        if (order.getFreshShards() != 0) commands.add(ContainerManager.staging(order));
        Damage none =
                Damage.newBuilder().setReports(state.damage().getReports()).build();
        commands.add(ContainerManager.finishing(state, ContainerState.layout(state.id(), staged.build()), true, none));
    }

    /** How far the node that is furthest from the mean fill is from it, as a share of it. */
    double imbalance() {
        List<Entry> nodes = topology().writable();
        double mean = nodes.stream().mapToDouble(Entry::storedBytes).sum()
                / nodes.stream().mapToDouble(Entry::totalBytes).sum();
        return nodes.stream()
                .mapToDouble(node -> Math.abs(node.storedBytes() / mean / node.totalBytes() - 1))
                .max()
                .orElseThrow();
    }

    List<ContainerState> containers() {
        return manager.list(0, 0, 100_000);
    }

    Set<String> schemes() {
        return containers().stream()
                .map(state -> state.layout().scheme().toString())
                .collect(Collectors.toSet());
    }

    ClusterReport report() {
        return Reports.of(planner.overview());
    }

    @Override
    public boolean isHeld(long container) {
        return false;
    }

    @Override
    public boolean runUnlessHeld(long container, Runnable drop) {
        drop.run();
        return true;
    }

    @Override
    public void close() {
        manager.close();
    }
}
