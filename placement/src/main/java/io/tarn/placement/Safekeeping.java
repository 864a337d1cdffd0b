package io.tarn.placement;

import com.google.protobuf.Int64Value;
import io.tarn.cluster.Cursor;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.View;
import io.tarn.ec.Scheme;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.wire.ManagerState;
import io.tarn.placement.wire.Shelf;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/** What a backup of the metadata needs from the container manager and the nodes. */
public final class Safekeeping {
    public enum Room {
        PLENTY,
        SHORT,
        /** Clients' writes are refused, or about to be. */
        NONE
    }

    /** An upload is refused while there is still room for part of it. */
    private static final long NEARLY_NOTHING_BYTES = 16 << 20;

    private final PlacementConfig config;
    private final ContainerManager manager;
    private final Nodes nodes;
    private final SpaceReserve space;
    private volatile boolean spaceIsShort;

    Safekeeping(PlacementConfig config, ContainerManager manager, Nodes nodes) {
        this.config = config;
        this.manager = manager;
        this.nodes = nodes;
        this.space = new SpaceReserve(nodes, config, isShort -> spaceIsShort = isShort);
    }

    /** From now on files are deleted only as far as {@link #cover} allows. Call it before any maintenance. */
    public void holdDeletions() {
        manager.coverage().require();
    }

    /** Says that a backup which began after this change is safely stored. */
    public ManagerState cover(long change) {
        return manager.db().callLeader(Coverage.COVER, Int64Value.of(change));
    }

    /** Reads one moment of the container manager. */
    public <T> T read(Function<View, T> reader) {
        return manager.db().read(reader);
    }

    /** How many nodes new data can lose. */
    public int usualParity() {
        return config.schemeIn(nodes.topology()).parity();
    }

    /** How many nodes the best protected data can lose. */
    public int mostParity() {
        return read(view -> {
            int most = usualParity();
            try (Cursor rows = view.scanPrefix(Tables.key(Tables.CONTAINERS))) {
                for (; rows.valid(); rows.next()) {
                    most = Math.max(
                            most,
                            rows.value(ContainerRecord.parser()).getLayout().getParity());
                }
            }
            return most;
        });
    }

    /** Places for one copy more than this parity, spread as shards are. Fewer if there are not that many. */
    public List<Shelf> choose(UUID store, int parity, Set<Integer> avoided) {
        Topology topology = nodes.topology();
        return new Placer(topology, new Scheme(1, parity))
                .fill(node -> !avoided.contains(node) && nodes.isUsable(node)).stream()
                        .map(node -> Objects.requireNonNull(topology.node(node)))
                        .map(node -> Shelf.newBuilder()
                                .setAddress(node.address())
                                .setPath(node.record().getPath())
                                .setStore(store.toString())
                                .setNode(node.number())
                                .build())
                        .toList();
    }

    /** The addresses of the processes that have nodes. */
    public List<String> hosts(boolean onlyUp) {
        return nodes.topology().nodes().stream()
                .filter(node -> !onlyUp || node.isUp())
                .map(Entry::address)
                .distinct()
                .toList();
    }

    /** What clients would find if a disk had this many bytes less. */
    public Room room(long bytes) {
        try {
            space.measure(Urgency.CLIENT, bytes + NEARLY_NOTHING_BYTES);
            return spaceIsShort ? Room.SHORT : Room.PLENTY;
        } catch (StoreException _) {
            return Room.NONE;
        }
    }
}
