package io.tarn.placement;

import com.google.protobuf.ByteString;
import com.google.protobuf.Parser;
import io.tarn.cluster.Freshness;
import io.tarn.cluster.Group;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.ReplicatedDb;
import io.tarn.cluster.View;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.net.Network;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.Commands;
import io.tarn.placement.stored.ContainerPage;
import io.tarn.placement.stored.ContainerQuery;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Damage;
import io.tarn.placement.stored.Heartbeat;
import io.tarn.placement.stored.HeartbeatReply;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.NodeReport;
import io.tarn.placement.stored.NodeUsage;
import io.tarn.placement.stored.Order;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TopologyRecord;
import io.tarn.placement.stored.Totals;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The durable record of where each container is, as any process sees it. */
final class ContainerManager implements AutoCloseable {
    private static final Call<Heartbeat, HeartbeatReply> HEARTBEAT =
            new Call<>("manager.heartbeat", Heartbeat.parser(), HeartbeatReply.parser());
    private static final Call<ContainerQuery, ContainerPage> LIST =
            new Call<>("manager.list", ContainerQuery.parser(), ContainerPage.parser());

    /** Up to this many nodes, the topology is made afresh for every heartbeat. */
    private static final int SMALL_CLUSTER = 32;

    /** Keeps a heartbeat under 400 KiB. */
    private static final int MOST_READS = 20_000;

    private record Published(Topology topology, long at) {}

    private final ReplicatedDb db;
    private final Network network;
    private final Pacer pacer;
    private final Pulse pulse;
    private final Coverage coverage;
    private final long heartbeatNanos;
    private final Set<Layout> damaged = ConcurrentHashMap.newKeySet();
    private final Set<Long> toSeal = ConcurrentHashMap.newKeySet();
    private volatile Published published = new Published(Topology.EMPTY, 0);
    private volatile Topology topology = Topology.EMPTY;
    private volatile boolean clientsElsewhere;
    private volatile Map<Long, LongAdder> reads = new ConcurrentHashMap<>();

    ContainerManager(Group group, HealingConfig config, Pacer pacer, LongSupplier clock) {
        try {
            db = ReplicatedDb.open(group, new ContainerRules());
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
        this.network = group.network();
        this.pacer = pacer;
        this.pulse = new Pulse(config, group.peers().isEmpty(), clock);
        this.coverage = new Coverage(db);
        this.heartbeatNanos = config.heartbeat().toNanos();
        db.serveOnLeader(HEARTBEAT, this::answer);
        db.serveOnLeader(LIST, query -> {
            ContainerPage.Builder page = ContainerPage.newBuilder();
            db.read(view -> Tables.containers(view, query.getNode(), query.getFirst(), query.getLimit()))
                    .forEach(state -> page.addContainers(state.stored()));
            return page.build();
        });
    }

    static ContainerManager open(Group group, HealingConfig config, Pacer pacer) {
        return new ContainerManager(group, config, pacer, System::nanoTime);
    }

    void awaitReady() {
        try {
            db.awaitReady();
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    ReplicatedDb db() {
        return db;
    }

    Coverage coverage() {
        return coverage;
    }

    Network network() {
        return network;
    }

    /** Means something only on the leader, like {@link #toSeal}. */
    Pulse pulse() {
        return pulse;
    }

    /** The open containers whose writers are asked to seal them. */
    Set<Long> toSeal() {
        return toSeal;
    }

    Optional<String> failure() {
        return db.failure().map(cause -> "The container manager's log has stopped: " + cause);
    }

    Optional<ContainerState> find(long container) {
        // The request that asks may allow older reads, but a container is placed, sealed and moved unannounced.
        AtomicReference<Optional<ContainerState>> found = new AtomicReference<>(Optional.empty());
        Freshness.sinceNow(() -> found.set(db.read(view -> Tables.container(view, container))));
        return Objects.requireNonNull(found.get());
    }

    Totals totals() {
        return db.read(Tables::totals);
    }

    /** As {@link Tables#containers}, in one round trip. */
    List<ContainerState> list(int node, long first, int limit) {
        var query = ContainerQuery.newBuilder().setNode(node).setFirst(first).setLimit(limit);
        return db.callLeader(LIST, query.build()).getContainersList().stream()
                .map(ContainerState::new)
                .toList();
    }

    /** Records a node, and returns the record. A draft numbered 0 gets the one that its address and path had, if any. */
    NodeRecord register(NodeRecord draft) {
        if (draft.getNumber() != 0) {
            NodeRecord known = db.read(view -> Tables.node(view, draft.getNumber()));
            if (known.getService() != Service.FORGOTTEN
                    && known.toBuilder().clearService().build().equals(draft)) return known;
        }
        return submit(Command.newBuilder().setRegister(draft), NodeRecord.parser());
    }

    /** Refreshes {@link #topology}, and returns the open containers that should be sealed. */
    List<Long> heartbeat(List<NodeReport> nodes, Collection<Long> held) {
        HeartbeatReply reply = db.callLeader(
                HEARTBEAT,
                Heartbeat.newBuilder()
                        .setAddress(network.self())
                        .addAllNodes(nodes)
                        .addAllHeld(held)
                        .putAllReadBytes(takeReads())
                        .setTopologyVersion(topology.record().getVersion())
                        .setClientsSeen(pacer.takeClientsSeen())
                        .build());
        if (reply.hasTopology()) topology = topology.updatedBy(reply.getTopology());
        clientsElsewhere = reply.getClientsSeen();
        return reply.getToSealList();
    }

    /** Counts towards the container's heat. A count that races with a heartbeat may be lost. */
    void noteRead(long container, int bytes) {
        if (topology.cold() == null && !topology.classes().isMixed()) return;
        reads.computeIfAbsent(container, _ -> new LongAdder()).add(bytes);
    }

    private Map<Long, Long> takeReads() {
        Map<Long, LongAdder> taken = reads;
        reads = new ConcurrentHashMap<>();
        return taken.entrySet().stream()
                .limit(MOST_READS)
                .collect(Collectors.toMap(
                        Map.Entry::getKey, read -> read.getValue().sum()));
    }

    private HeartbeatReply answer(Heartbeat beat) {
        var reply = HeartbeatReply.newBuilder().setClientsSeen(pulse.hear(beat)).addAllToSeal(toSeal);
        Published latest = published;
        boolean small = latest.topology.nodes().size() <= SMALL_CLUSTER;
        if (small || pulse.now() - latest.at > heartbeatNanos) {
            latest = new Published(db.read(pulse::topology), pulse.now());
            published = latest;
        }
        TopologyRecord nodes = latest.topology.record();
        if (small || nodes.getVersion() != beat.getTopologyVersion()) reply.setTopology(nodes);
        return reply.build();
    }

    /** As of the last heartbeat. */
    Topology topology() {
        return topology;
    }

    boolean hasClientsElsewhere() {
        return clientsElsewhere;
    }

    /** A read met a bad page on a node that answered. Never blocks: see {@link #sendDamageReports}. */
    void reportDamage(Layout layout) {
        damaged.add(layout);
    }

    void sendDamageReports() {
        List<Layout> layouts = List.copyOf(damaged);
        layouts.forEach(damaged::remove);
        submit(layouts.stream()
                .map(layout -> about(layout.container())
                        .setSuspect(Command.Suspect.newBuilder().setGeneration(layout.generation())))
                .toList());
    }

    /** Records that these shard files are missing, short or unsound. */
    void suspect(List<ShardId> shards) {
        submit(shards.stream()
                .map(shard -> about(shard.container())
                        .setSuspect(Command.Suspect.newBuilder()
                                .setGeneration(shard.generation())
                                .setShard(shard.index())))
                .toList());
    }

    /**
     * Returns false if the container is retired already.
     *
     * @param wanted the scheme to re-encode to, or null to follow the cluster's size
     * @param chosen whether a bucket asked for it
     */
    boolean place(Layout layout, @Nullable Scheme wanted, boolean chosen, Tier tier, boolean pinned) {
        var record = ContainerRecord.newBuilder()
                .setLayout(ContainerState.record(layout))
                .setTier(tier)
                .setPinned(pinned);
        if (wanted != null) record.setWanted(ContainerState.record(wanted)).setChosen(chosen);
        return change(about(layout.container()).setPlace(record)).isPresent();
    }

    Optional<ContainerState> seal(long container, long length) {
        return change(about(container).setSealAtLength(length));
    }

    void retire(long container) {
        change(about(container).setRetire(true));
    }

    /** Names the order's new files before they are written. Throws {@code CONFLICT} if the order is out of date. */
    Layout stage(Order order) {
        return Objects.requireNonNull(change(staging(order)).orElseThrow().staged());
    }

    static Command.Builder staging(Order order) {
        ContainerState state = new ContainerState(order.getContainer());
        return about(state.id())
                .setStage(Command.Stage.newBuilder()
                        .setExpectedGeneration(state.layout().generation())
                        .setLayout(order.getTarget())
                        .setFreshShards(order.getFreshShards()));
    }

    /**
     * Ends a job, and switches to its layout if that is whole and still the staged one.
     *
     * @param damage what is left, if the job found out
     */
    static Command.Builder finishing(ContainerState from, Layout written, boolean whole, @Nullable Damage damage) {
        var finish = Command.Finish.newBuilder()
                .setExpectedGeneration(from.layout().generation())
                .setLayout(ContainerState.record(written))
                .setWhole(whole);
        if (damage != null) finish.setDamage(damage);
        return about(from.id()).setFinish(finish);
    }

    /** @param at the next container to read, or nothing at the end of a pass */
    NodeUsage scrubbed(int node, OptionalLong at) {
        var progress = Command.Scrubbed.newBuilder().setNode(node);
        at.ifPresent(progress::setAt);
        return submit(Command.newBuilder().setScrubbed(progress), NodeUsage.parser());
    }

    static Command.Builder about(long container) {
        return Command.newBuilder().setContainer(container);
    }

    /** Returns the container's state afterwards, if it has one. */
    Optional<ContainerState> change(Command.Builder command) {
        return Optional.of(submit(command, ContainerRecord.parser()))
                .filter(ContainerRecord::hasLayout)
                .map(ContainerState::new);
    }

    private <T> T submit(Command.Builder command, Parser<T> result) {
        return View.parse(submit(List.of(command)).toByteArray(), result);
    }

    /** Applies all or none. */
    ByteString submit(List<Command.Builder> commands) {
        if (commands.isEmpty()) return ByteString.EMPTY;
        Commands.Builder batch = Commands.newBuilder();
        commands.forEach(batch::addCommands);
        return db.submit(batch.build().toByteString());
    }

    @Override
    public void close() {
        db.close();
    }
}
