package io.tarn.placement;

import io.tarn.cluster.Pacer;
import io.tarn.placement.stored.Totals;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stores bytes in erasure-coded containers, and reads them back. It knows nothing of what they mean: the caller keeps
 * the extents, and says when a container is sealed and when it is retired.
 *
 * <p>Thread-safe, and every call blocks. Failures are {@link io.tarn.cluster.StoreException}s. It runs no background
 * loop of its own: the caller drives {@link #sealIdle}, {@link #maintain} and {@link #audit}.
 */
public final class Placement implements AutoCloseable {
    private final PlacementConfig config;
    private final ContainerManager manager;
    private final Nodes nodes;
    private final Holds holds = new Holds();
    private final Damage damage;
    private final ContainerReader reader;
    private final OpenContainers open;
    private final WritePath writePath;
    private final Maintenance maintenance;

    private Placement(
            PlacementConfig config,
            ContainerManager manager,
            Codec codec,
            List<Node> nodeList,
            ContainerLease lease,
            Pacer pacer) {
        this.config = config;
        this.manager = manager;
        nodes = new Nodes(nodeList);
        Agenda agenda = new Agenda();
        SpaceReserve space = new SpaceReserve(nodes, config.scheme(), config.containerBytes(), pacer::setUrgent);
        int stripeBytes = Layout.fullStripeBytes(config.scheme());
        damage = new Damage(agenda);
        reader = new ContainerReader(manager, nodes, codec, damage::met);
        open = new OpenContainers(config, lease, manager, nodes, codec, this::retired);
        writePath = new WritePath(
                open,
                new GroupCommit(open, stripeBytes),
                space,
                new BufferPool(WritePath.UNITS_IN_FLIGHT),
                stripeBytes);
        Workshop shop = new Workshop(manager, nodes, codec, reader, space, new BufferPool(2));
        maintenance = new Maintenance(config, shop, open, holds, pacer, agenda, damage);
    }

    /**
     * Opens or creates the container manager and the nodes. Lost or damaged node folders do not stop it.
     *
     * @param storeId asked only once the manager is open, so that whatever supplies it can start meanwhile
     * @throws java.io.UncheckedIOException with a one-line message if the manager cannot be opened
     * @throws IllegalStateException if a node folder belongs to another store or format version, or if the
     *     manager's folder is lost
     */
    public static Placement open(PlacementConfig config, Supplier<UUID> storeId, ContainerLease lease, Pacer pacer) {
        return open(config, storeId, lease, pacer, LocalNode::new);
    }

    static Placement open(
            PlacementConfig config,
            Supplier<UUID> storeId,
            ContainerLease lease,
            Pacer pacer,
            BiFunction<Path, NodeIdentity, Node> newNode) {
        refuseIfManagerIsLost(config);
        ContainerManager manager = ContainerManager.open(config.managerDir());
        Placement placement = null;
        try {
            UUID store = storeId.get();
            List<Node> nodes = new ArrayList<>();
            for (Path folder : config.nodeDirs())
                nodes.add(newNode.apply(folder, new NodeIdentity(store, nodes.size() + 1)));
            placement = new Placement(config, manager, new Codec(store, config.kernel()), nodes, lease, pacer);
            placement.maintenance.start();
            return placement;
        } catch (RuntimeException e) {
            if (placement == null) manager.close();
            else placement.close();
            throw e;
        }
    }

    /** The manager is made before any node. A new one would take writes, and the old could never be put back. */
    private static void refuseIfManagerIsLost(PlacementConfig config) {
        String[] records = config.managerDir().toFile().list();
        if ((records == null || records.length == 0)
                && config.nodeDirs().stream().anyMatch(LocalNode::wasUsed)) {
            throw new IllegalStateException("the metadata is damaged: " + config.managerDir()
                    + " is missing or empty, but the node folders have been used");
        }
    }

    public Upload upload(Urgency urgency) {
        return new StripedUpload(writePath, urgency);
    }

    /** What {@link Upload#append} takes: as many whole stripes as fit in 1 MiB. */
    public int uploadUnitBytes() {
        return writePath.unitBytes();
    }

    /** Fills {@code into} from position to limit with bytes that were checked on this read, or throws DATA_LOST. */
    public void read(long container, long offset, ByteBuffer into) {
        reader.read(container, offset, into);
    }

    /** Returns null if one of the containers is already deleted, in which case the caller's extents are out of date. */
    public @Nullable Hold hold(Collection<Long> containers) {
        return holds.hold(containers, reader::exists);
    }

    /** Records the container's final length and cuts its files to it. Idempotent, and ignores unknown containers. */
    public void sealed(long container, long length) {
        if (length < 0) throw new IllegalArgumentException("negative length: " + length);
        maintenance.sealed(container, length);
    }

    /** Deletes the container once its grace period and holds are over. Idempotent, and ignores unknown containers. */
    public void retired(long container) {
        maintenance.retired(container);
    }

    /** Ends appends to every open container without sealing it, for when the lease is lost. */
    public void abandonOpenContainers() {
        open.abandonAll();
    }

    /** Seals the containers that are full, idle, old or failed, and have no upload pending. */
    public void sealIdle() {
        open.seal(config.idleSeal());
    }

    /** Seals every container that has no upload pending. */
    public void sealAll() {
        open.seal(Duration.ZERO);
    }

    /** Does a few MiB of deletion, repair or re-encoding, and returns false if none is due. */
    public boolean maintain() {
        return maintenance.step();
    }

    /** Queues repair for lost nodes and for shard files of the wrong size, and queues again the work that failed. */
    public void audit() {
        maintenance.audit();
    }

    /** Whether damage was found in the container, and no repair has yet made it whole. */
    public boolean isDamaged(long container) {
        return damage.isUnrepaired(container);
    }

    /** Why the container manager's log has stopped, if it has. */
    public Optional<String> failure() {
        return manager.failure();
    }

    public Stats stats() {
        Totals totals = manager.totals();
        return new Stats(
                totals.getContainers(),
                totals.getAwaitingReencoding(),
                maintenance.awaitingRepair(),
                damage.countBeyondRepair(),
                totals.getSealedBytesOnDisk() + open.bytesOnDisk());
    }

    /** Seals nothing: call {@link #sealAll} first, or leave it to the lease's expiry. */
    @Override
    public void close() {
        try (manager;
                nodes;
                open;
                maintenance) {
            writePath.groupCommit().close();
        }
    }
}
