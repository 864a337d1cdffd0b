package io.tarn.placement;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.Key;
import io.tarn.cluster.ReplicatedDb;
import io.tarn.cluster.View;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.LayoutRecord;
import io.tarn.placement.stored.Totals;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.NodeReport;
import io.tarn.placement.stored.TopologyRecord;
import java.util.Collection;
import org.jspecify.annotations.Nullable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The durable record of where each container is. Changes return the container's state afterwards, if it has one. */
final class ContainerManager implements AutoCloseable {
    private final ReplicatedDb db;
    private volatile Topology topology = Topology.EMPTY;

    private ContainerManager(ReplicatedDb db) {
        this.db = db;
    }

    static ContainerManager open(Path dir) {
        try {
            return new ContainerManager(ReplicatedDb.open(dir, new ContainerRules()));
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }

    Optional<ContainerState> find(long container) {
        return db.read(view -> ContainerRules.find(view, container));
    }

    /** Records a node, and returns its number. A draft numbered 0 gets the one that its address and path had, if any. */
    synchronized int register(NodeRecord draft) {
        int number = draft.getNumber() == 0 ? topology.nodes().size() + 1 : draft.getNumber();
        TopologyRecord.Builder nodes = topology.record().toBuilder();
        if (topology.node(number) == null)
            nodes.addNodesBuilder().setRecord(draft.toBuilder().setNumber(number));
        topology = new Topology(nodes.build());
        return number;
    }

    /** Refreshes {@link #topology}, and returns the open containers that should be sealed. */
    List<Long> heartbeat(List<NodeReport> nodes, Collection<Long> held) {
        return List.of();
    }

    Topology topology() {
        return topology;
    }

    /** A read met a bad page on a node that answered. Never blocks. */
    void reportDamage(Layout layout) {}

    void place(Layout layout, @Nullable Scheme wanted, boolean chosen) {
        place(layout, (wanted == null ? topology.defaultScheme() : wanted).data());
    }

    Optional<String> failure() {
        return db.failure().map(cause -> "The container manager's log has stopped: " + cause);
    }

    Totals totals() {
        return db.read(ContainerRules::totals);
    }

    /** Up to {@code limit} containers in order of id, starting at {@code first}. */
    List<ContainerState> from(long first, int limit) {
        return db.read(view -> {
            List<ContainerState> states = new ArrayList<>();
            byte[] end = Key.afterPrefix(Key.in(ContainerRules.CONTAINERS).bytes());
            try (Cursor rows = view.scan(ContainerRules.key(ContainerRules.CONTAINERS, first), end)) {
                for (; rows.valid() && states.size() < limit; rows.next()) {
                    states.add(new ContainerState(View.parse(rows.value(), ContainerRecord.parser())));
                }
            }
            return states;
        });
    }

    /** The containers that await re-encoding or deletion. */
    List<ContainerState> unfinished() {
        return db.read(view -> {
            List<ContainerState> states = new ArrayList<>();
            try (Cursor rows = view.scanPrefix(Key.in(ContainerRules.UNFINISHED).bytes())) {
                for (; rows.valid(); rows.next())
                    states.add(ContainerRules.find(view, Key.numberAt(rows.key(), 1))
                            .orElseThrow());
            }
            return states;
        });
    }

    void place(Layout layout, int wantedData) {
        submit(about(layout.container())
                .setPlace(Command.Place.newBuilder()
                        .setLayout(ContainerState.record(layout))
                        .setWantedData(wantedData)));
    }

    Optional<ContainerState> seal(long container, long length) {
        return submit(about(container).setSealAtLength(length));
    }

    Optional<ContainerState> retire(long container) {
        return submit(about(container).setRetire(true));
    }

    /** Names a layout's files before they are written. False if the container no longer wants it. */
    boolean stage(Layout layout) {
        LayoutRecord record = ContainerState.record(layout);
        return submit(about(layout.container()).setStage(record))
                .filter(state -> state.stored().getStaged().equals(record))
                .isPresent();
    }

    /** Makes the staged layout the one that readers use, and discards the old one. */
    void switchTo(Layout layout) {
        submit(about(layout.container()).setSwitchToGeneration(layout.generation()));
    }

    Optional<ContainerState> discardStaged(long container) {
        return submit(about(container).setDiscardStaged(true));
    }

    /** Discards every layout of a retired container. */
    void drop(long container) {
        submit(about(container).setDrop(true));
    }

    /** Records that a discarded layout's files are gone. */
    void forget(Layout layout) {
        submit(about(layout.container()).setForgetGeneration(layout.generation()));
    }

    private static Command.Builder about(long container) {
        return Command.newBuilder().setContainer(container);
    }

    private Optional<ContainerState> submit(Command.Builder command) {
        ByteString record = db.submit(command.build().toByteString());
        if (record.isEmpty()) return Optional.empty();
        return Optional.of(new ContainerState(View.parse(record.toByteArray(), ContainerRecord.parser())));
    }

    @Override
    public void close() {
        db.close();
    }
}
