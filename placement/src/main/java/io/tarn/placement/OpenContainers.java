package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.Tier;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The containers that this process may append to, from creation to seal.
 *
 * <p>One appender at a time has a container <em>checked out</em>. Any number of uploads may have it <em>pinned</em>,
 * which they do until their extents are committed, and only an unpinned container is sealed. It is sealed at its synced
 * length: every extent handed out lies below that, and so does no torn page.
 *
 * <p>This object's monitor guards the collections and the containers' mutable fields. It is never held while waiting
 * for a disk or a manager.
 */
final class OpenContainers implements AutoCloseable {
    /** Bounds how long dead bytes in a trickle-fed container wait for compaction, and live ones for re-encoding. */
    private static final long LONGEST_OPEN_NANOS = Duration.ofHours(1).toNanos();

    private static final int MOST_ATTEMPTS = 12;

    enum Kind {
        /** k+m shards, appended to in whole stripes. */
        STRIPED,
        /** m+1 copies, appended to in whole pages. */
        COPIES
    }

    static final class Container {
        final LayoutWriter writer;
        private final Goal goal;
        private final Kind kind;

        /** Placed on slow or nearly full nodes, for want of others. */
        private final boolean makeshift;

        private final long openedAt = System.nanoTime();
        private long usedAt = openedAt;
        private int pins = 1;
        private boolean stopped;
        private boolean abandoned;

        private Container(LayoutWriter writer, Goal goal, Kind kind, boolean makeshift) {
            this.writer = writer;
            this.goal = goal;
            this.kind = kind;
            this.makeshift = makeshift;
        }

        long id() {
            return writer.layout().container();
        }
    }

    private final PlacementConfig config;
    private final ContainerLease lease;
    private final ContainerManager manager;
    private final Nodes nodes;
    private final Codec codec;
    private final SpaceReserve space;

    private final Object sealing = new Object();

    private final Map<Long, Container> open = new HashMap<>();

    /** Most recently used first, so that the extra containers of a burst go idle and are sealed. */
    private final Deque<Container> checkedIn = new ArrayDeque<>();

    /** Containers that the namespace manager ended while some were being created, and so perhaps not yet known. */
    private final Set<Long> endedEarly = new HashSet<>();

    private int creating;
    private long leaseEpoch;

    OpenContainers(
            PlacementConfig config,
            ContainerLease lease,
            ContainerManager manager,
            Nodes nodes,
            Codec codec,
            SpaceReserve space) {
        this.config = config;
        this.lease = lease;
        this.manager = manager;
        this.nodes = nodes;
        this.codec = codec;
        this.space = space;
    }

    /** How often a write may move to another container. Each failure rules out a node or more. */
    int attempts() {
        return Math.min(nodes.topology().nodes().size() + 1, MOST_ATTEMPTS);
    }

    /** Returns a container, pinned once, for the caller alone to append to until {@link #checkIn}. */
    Container checkOut(Goal goal, Kind kind) {
        for (int attempt = 0; attempt < attempts(); attempt++) {
            Container container = reuse(goal, kind);
            if (container == null) container = create(goal, kind);
            if (container != null) return container;
        }
        throw new StoreException(Reason.UNAVAILABLE, "No container could be opened for writing");
    }

    private synchronized @Nullable Container reuse(Goal goal, Kind kind) {
        for (Iterator<Container> candidates = checkedIn.iterator(); candidates.hasNext(); ) {
            Container container = candidates.next();
            if (container.kind != kind || !container.goal.equals(goal)) continue;
            candidates.remove();
            if (takesAppends(container)) {
                container.pins++;
                return container;
            }
        }
        return null;
    }

    /** Null if the lease changed on the way, in which case another try may succeed. */
    private @Nullable Container create(Goal goal, Kind kind) {
        Scheme wanted = kind == Kind.COPIES ? new Scheme(1, goal.scheme().parity()) : goal.scheme();
        Placer.Choice choice = nodes.topology().classes().choose(wanted, goal.tier(), node -> takesWrites(node, false));
        boolean makeshift = false;
        try {
            if (choice == null) choice = Placer.choose(nodes.topology(), wanted, node -> takesWrites(node, false));
        } catch (StoreException _) {
            choice = Placer.choose(nodes.topology(), wanted, node -> takesWrites(node, true));
            makeshift = true;
        }
        long epoch;
        synchronized (this) {
            creating++;
            epoch = leaseEpoch;
        }
        try {
            Layout layout = layOut(lease.open(), kind == Kind.COPIES ? 1 : wanted.data() * Layout.CELL_PAGES, choice);
            Container container = new Container(new LayoutWriter(codec.of(layout), nodes), goal, kind, makeshift);
            boolean placed = false;
            try {
                // The record comes before the files, so that no crash leaves files that nothing names.
                boolean chosen = goal.chosen() != null;
                placed = manager.place(
                        layout, chosen ? goal.chosen() : config.scheme(), chosen, tierOf(layout, goal), goal.pinned());
            } finally {
                placed = adopt(container, placed, epoch);
            }
            return placed ? container : null;
        } finally {
            synchronized (this) {
                if (--creating == 0) endedEarly.clear();
            }
        }
    }

    /** What could not land on the fast class gets there only by becoming hot. */
    private Tier tierOf(Layout layout, Goal goal) {
        boolean landedFast = layout.nodes().stream()
                .map(nodes.topology()::node)
                .allMatch(node -> node != null && node.tier() == Tier.FAST);
        return goal.tier() == Tier.FAST && !goal.pinned() && !landedFast ? Tier.CAPACITY : goal.tier();
    }

    /** With nodes down, takes fewer data shards in larger cells: a stripe keeps its size, and m stays the same. */
    private static Layout layOut(long id, int stripePages, Placer.Choice choice) {
        int data = choice.scheme().data();
        while (stripePages % data != 0) data--;
        Scheme scheme = new Scheme(data, choice.scheme().parity());
        return new Layout(id, 0, scheme, stripePages / data, choice.nodes().subList(0, scheme.shards()));
    }

    /** Takes charge of a new container, usable or not, so that it is sealed or retired in the end. */
    private synchronized boolean adopt(Container container, boolean placed, long epoch) {
        if (endedEarly.contains(container.id())) return false;
        open.put(container.id(), container);
        // If the lease changed meanwhile, the id may be from either one: seal it empty, which suits both.
        if (placed && epoch == leaseEpoch) return true;
        container.stopped = true;
        container.pins = 0;
        return false;
    }

    private boolean takesWrites(int node, boolean makeshift) {
        Topology.Entry entry = nodes.topology().node(node);
        if (entry == null || !entry.takesWrites() || !nodes.isUsable(node)) return false;
        return makeshift
                ? space.hasRoom(node, Urgency.BACKGROUND)
                : space.hasRoom(node, Urgency.CLIENT) && !nodes.isTooSlowForWrites(node);
    }

    synchronized boolean takesAppends(Container container) {
        container.stopped = container.stopped
                || container.writer.hasFailed()
                || container.writer.writtenBytes() >= config.containerBytes()
                || System.nanoTime() - container.openedAt > LONGEST_OPEN_NANOS
                || !container.writer.layout().nodes().stream().allMatch(node -> takesWrites(node, container.makeshift));
        return !container.stopped;
    }

    /** Lets others append. The caller's pin remains. */
    synchronized void checkIn(Container container) {
        container.usedAt = System.nanoTime();
        if (!container.stopped) checkedIn.addFirst(container);
    }

    /** Adds pins to a container that the caller has pinned. */
    synchronized void pin(Container container, int pins) {
        container.pins += pins;
    }

    synchronized void unpin(Container container) {
        if (--container.pins == 0 && container.abandoned) container.writer.close();
    }

    /** Seals the unpinned containers that take no more appends, or have had none for this long. */
    void seal(Duration idle) {
        synchronized (sealing) {
            for (Container container : stopIdle(idle.toNanos())) {
                container.writer.close();
                lease.seal(container.id(), container.writer.syncedBytes());
                synchronized (this) {
                    open.remove(container.id());
                }
            }
        }
    }

    private synchronized List<Container> stopIdle(long idleNanos) {
        List<Container> done = open.values().stream()
                .filter(container -> container.pins == 0)
                .filter(container -> !takesAppends(container) || System.nanoTime() - container.usedAt >= idleNanos)
                .toList();
        done.forEach(this::stop);
        return done;
    }

    /** Ends appends to the container, if it is open here, so that it is sealed soon. */
    synchronized void stop(long id) {
        Container container = open.get(id);
        if (container != null) stop(container);
    }

    private void stop(Container container) {
        container.stopped = true;
        checkedIn.remove(container);
    }

    /** The namespace manager has sealed or retired the container, perhaps without being asked. */
    synchronized void ended(long id) {
        if (creating > 0) endedEarly.add(id);
        Container container = open.get(id);
        if (container != null) abandon(container);
    }

    /** Gives up every container unsealed: the namespace manager seals those of a lost lease by itself. */
    synchronized void abandonAll() {
        leaseEpoch++;
        List.copyOf(open.values()).forEach(this::abandon);
    }

    private void abandon(Container container) {
        stop(container);
        open.remove(container.id());
        container.abandoned = true;
        if (container.pins == 0) container.writer.close();
    }

    synchronized long bytesOnDisk() {
        return open.values().stream()
                .map(container -> container.writer)
                .mapToLong(writer -> writer.layout().bytesOnDisk(writer.writtenBytes()))
                .sum();
    }

    @Override
    public void close() {
        abandonAll();
    }
}
