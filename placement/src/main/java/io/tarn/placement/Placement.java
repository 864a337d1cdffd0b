package io.tarn.placement;

import io.tarn.cluster.Pacer;
import io.tarn.cluster.Startup;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.net.Network;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Tier;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stores bytes in erasure-coded containers, and reads them back. It knows nothing of what they mean: the caller keeps
 * the extents, and says when a container is sealed and when it is retired.
 *
 * <p>Thread-safe, and every call blocks. Failures are {@link StoreException}s. Only heartbeats run by
 * themselves: the caller drives {@link #sealIdle}, {@link #maintain} and {@link #audit}.
 */
public final class Placement implements AutoCloseable {

    private final PlacementConfig config;
    private final ContainerManager manager;
    private final Nodes nodes;
    private final Holds holds = new Holds();
    private final ContainerReader reader;
    private final OpenContainers open;
    private final WritePath writePath;
    private final Membership membership;
    private final Maintenance maintenance;
    private final ClusterAdmin admin;
    private final TierAdmin tiers;

    private Placement(
            PlacementConfig config,
            ContainerManager manager,
            UUID store,
            Map<Integer, Nodes.Local> folders,
            ContainerLease lease,
            Pacer pacer) {
        this.config = config;
        this.manager = manager;
        Network network = config.manager().network();
        Codec codec = new Codec(store, config.kernel());
        nodes = new Nodes(store, folders, network, manager::topology);
        SpaceReserve space = new SpaceReserve(nodes, config, pacer::setUrgent);
        open = new OpenContainers(config, lease, manager, nodes, codec, space);
        membership = new Membership(
                manager, nodes, holds, open::stop, config.healing().heartbeat());
        reader = new ContainerReader(manager, nodes, codec, membership::send);
        writePath = new WritePath(open, space, reader);
        Workshop shop = new Workshop(manager, nodes, codec, reader, space);
        admin = new ClusterAdmin(shop, membership::send);
        tiers = new TierAdmin(manager, nodes.cold(), config, membership::send);
        maintenance = new Maintenance(config, shop, open, holds, pacer, membership::beat);
        new StorageService(store, nodes, space).serveOn(network);
    }

    /**
     * Opens the container manager, waits until it has a leader, and registers this process's nodes. Lost or damaged
     * node folders do not stop it.
     *
     * @param storeId asked only once the manager is open, so that whatever supplies it can start meanwhile
     * @throws java.io.UncheckedIOException with a one-line message if the manager cannot be opened
     * @throws IllegalStateException if a node folder belongs to another store or format version
     */
    public static Placement open(PlacementConfig config, Supplier<UUID> storeId, ContainerLease lease, Pacer pacer) {
        return open(config, storeId, lease, pacer, LocalNode::new);
    }

    static Placement open(
            PlacementConfig config,
            Supplier<UUID> storeId,
            ContainerLease lease,
            Pacer pacer,
            BiFunction<Path, NodeIdentity, Folder> newFolder) {
        ContainerManager manager = ContainerManager.open(config.manager(), config.healing(), pacer);
        Placement placement = null;
        try {
            manager.awaitReady();
            UUID store = storeId.get();
            Map<Integer, Nodes.Local> folders = new HashMap<>();
            untilAvailable(
                    config,
                    () -> Registration.register(config, store, manager).forEach((path, node) -> {
                        Folder folder = newFolder.apply(path, new NodeIdentity(store, node.getNumber()));
                        folders.put(
                                node.getNumber(),
                                new Nodes.Local(node, new FencedFolder(folder, node.getNumber(), manager)));
                    }));
            placement = new Placement(config, manager, store, folders, lease, pacer);
            untilAvailable(config, placement.membership::start);
            untilAvailable(config, placement.maintenance::start);
            return placement;
        } catch (RuntimeException e) {
            if (placement == null) manager.close();
            else placement.close();
            throw e;
        }
    }

    private static void untilAvailable(PlacementConfig config, Runnable step) {
        Startup.untilAvailable(config.manager().peers(), () -> {
            step.run();
            return true;
        });
    }

    public Upload upload(Urgency urgency) {
        return upload(urgency, null);
    }

    /** Starts an upload in a bucket's own scheme, or in the store's if that is null. */
    public Upload upload(Urgency urgency, @Nullable Scheme scheme) {
        return upload(urgency, scheme, null);
    }

    /** Likewise, for bytes that stay in one tier. With none, they land on the fast class and follow the policy. */
    public Upload upload(Urgency urgency, @Nullable Scheme scheme, @Nullable Tier pin) {
        return new StripedUpload(writePath, goal(scheme, true, pin == null ? Tier.FAST : pin, pin != null), urgency);
    }

    /** The store's scheme if none is given. One that is {@code kept} stays when the store's default changes. */
    private Goal goal(@Nullable Scheme scheme, boolean kept, Tier tier, boolean pinned) {
        Topology topology = nodes.topology();
        Scheme wanted = scheme == null ? config.schemeIn(topology) : scheme;
        return new Goal(topology.classes().home(wanted, tier).scheme(), kept ? scheme : null, tier, pinned);
    }

    /** Starts an upload for bytes that are moved out of this container. They keep its scheme, parity and tier. */
    public Upload uploadOutOf(long container) {
        return uploadOutOf(container, null);
    }

    /** Likewise, but pins them to a tier if one is given. */
    public Upload uploadOutOf(long container, @Nullable Tier pin) {
        return manager.find(container)
                .<Upload>map(state -> new StripedUpload(writePath, successor(state, pin), Urgency.BACKGROUND))
                .orElseGet(() -> upload(Urgency.BACKGROUND, null, pin));
    }

    private Goal successor(ContainerState state, @Nullable Tier pin) {
        ContainerRecord record = state.stored();
        Scheme wanted = state.wantedScheme(nodes.topology());
        boolean usual = !record.getChosen()
                && wanted.parity() <= config.schemeIn(nodes.topology()).parity();
        return goal(
                usual ? null : wanted,
                record.hasWanted() || config.scheme() != null,
                pin == null ? record.getTier() : pin,
                pin != null || record.getPinned());
    }

    Nodes nodes() {
        return nodes;
    }

    public Safekeeping safekeeping() {
        return new Safekeeping(config, manager, nodes);
    }

    public ClusterAdmin admin() {
        return admin;
    }

    public TierAdmin tiers() {
        return tiers;
    }

    /** Fills {@code into} from position to limit with bytes that were checked on this read, or throws. */
    public void read(long container, long offset, ByteBuffer into) {
        manager.noteRead(container, into.remaining());
        reader.read(container, offset, into);
    }

    /** As {@link #read}, for a copy within the store: it does not make the container hot. */
    public void readUnnoticed(long container, long offset, ByteBuffer into) {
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

    /** Deletes the container once its grace period and holds are over. Idempotent. It may be yet to be placed. */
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
        return maintenance.isDamaged(container);
    }

    /** Why the container manager's log has stopped, if it has. */
    public Optional<String> failure() {
        return manager.failure();
    }

    public Stats stats() {
        return maintenance.stats(open.bytesOnDisk());
    }

    /** Seals nothing: call {@link #sealAll} first, or leave it to the lease's expiry. */
    @Override
    public void close() {
        try (manager;
                nodes;
                open;
                membership;
                maintenance) {
            writePath.close();
        }
    }
}
