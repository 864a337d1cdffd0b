package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.Liveness;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.NodeStatus;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TierPolicy;
import io.tarn.placement.stored.TopologyRecord;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The nodes at one moment, as the manager's leader saw them. Immutable.
 *
 * <p>A <em>unit</em> is what the cluster is built to lose: a host, or with one host a disk, or with one disk a folder.
 * The cluster's size counts its <em>members</em>, which are all nodes but those being drained. So a failure never
 * changes the default scheme or how many shards may share a unit; only an operator does.
 */
final class Topology {
    static final Topology EMPTY = new Topology(TopologyRecord.getDefaultInstance());

    private static final Scheme WIDEST = new Scheme(6, 3);

    /** A node. Those in one rack, host or disk have the same number there. */
    record Entry(NodeStatus status, int number, int rack, int host, int disk) {
        NodeRecord record() {
            return status.getRecord();
        }

        String address() {
            return record().getAddress();
        }

        /** Of a node on a disk. */
        Tier tier() {
            return record().getDeviceClass().equals("nvme") ? Tier.FAST : Tier.CAPACITY;
        }

        boolean isUp() {
            return status.getLiveness() == Liveness.UP;
        }

        /** Whether its shards are to be rebuilt elsewhere. */
        boolean isLost() {
            return isMember() ? isOverdue() && status.getLiveness() == Liveness.DEAD : !isUp();
        }

        boolean isOverdue() {
            return !isUp() && status.getLiveness() != Liveness.DOWN && record().getService() != Service.MAINTENANCE;
        }

        boolean isMember() {
            return record().getService() != Service.DRAINING;
        }

        boolean takesWrites() {
            return isUp() && record().getService() == Service.IN_SERVICE;
        }

        /** Zero, like {@link #totalBytes}, until a new leader has heard from the node. */
        long freeBytes() {
            return status.getReport().getFreeBytes();
        }

        long totalBytes() {
            return status.getReport().getTotalBytes();
        }

        long storedBytes() {
            return status.getUsage().getBytes();
        }
    }

    private final TopologyRecord record;
    private final List<Entry> nodes;
    private final @Nullable Entry[] byNumber;
    private final int[] foldersOnDisk;
    private final List<Entry> writable;
    private final double[] weightsUpTo;
    private final int hosts;
    private final int disks;
    private final int units;
    private final int writableRacks;
    private final @Nullable Entry cold;
    private final Classes classes;

    Topology(TopologyRecord record) {
        this.record = record;
        Map<List<String>, Integer> ids = new HashMap<>();
        ToIntFunction<List<String>> id = name -> ids.computeIfAbsent(name, _ -> ids.size());
        nodes = record.getNodesList().stream()
                .map(status -> {
                    NodeRecord node = status.getRecord();
                    return new Entry(
                            status,
                            node.getNumber(),
                            id.applyAsInt(List.of("rack", node.getRack())),
                            id.applyAsInt(List.of("host", node.getAddress())),
                            id.applyAsInt(List.of("disk", node.getAddress(), node.getDisk())));
                })
                .toList();
        byNumber = new Entry[nodes.stream().mapToInt(Entry::number).max().orElse(0) + 1];
        foldersOnDisk = new int[ids.size()];
        for (Entry node : nodes) {
            byNumber[node.number()] = node;
            foldersOnDisk[node.disk]++;
        }
        hosts = count(Entry::isMember, Entry::host);
        disks = count(Entry::isMember, Entry::disk);
        units = count(Entry::isMember, this::unit);
        writableRacks = count(Entry::takesWrites, Entry::rack);
        writable = nodes.stream().filter(Entry::takesWrites).toList();
        weightsUpTo = writable.stream().mapToDouble(this::weight).toArray();
        Arrays.parallelPrefix(weightsUpTo, Double::sum);
        cold = record.hasCold()
                ? new Entry(record.getCold(), record.getCold().getRecord().getNumber(), -1, -1, -1)
                : null;
        classes = new Classes(this, count(Entry::isMember, node -> node.tier().getNumber()) > 1);
    }

    int count(Predicate<Entry> which, ToIntFunction<Entry> domain) {
        return (int) nodes.stream().filter(which).mapToInt(domain).distinct().count();
    }

    /** A new leader takes every node to be up and knows nothing of its space, so the last word on those stands. */
    Topology updatedBy(TopologyRecord news) {
        TopologyRecord.Builder merged = news.toBuilder();
        for (NodeStatus.Builder status : merged.getNodesBuilderList()) {
            Entry known = node(status.getRecord().getNumber());
            if (known != null && !status.hasReport() && status.getLiveness() == Liveness.UP)
                status.setReport(known.status.getReport()).setLiveness(known.status.getLiveness());
        }
        return new Topology(merged.build());
    }

    TopologyRecord record() {
        return record;
    }

    /** In order of number. Forgotten nodes are left out. */
    List<Entry> nodes() {
        return nodes;
    }

    @Nullable
    Entry node(int number) {
        if (number >= 0 && number < byNumber.length) return byNumber[number];
        return cold != null && cold.number == number ? cold : null;
    }

    /** The cold target, which is not among the {@link #nodes}. */
    @Nullable
    Entry cold() {
        return cold;
    }

    List<Entry> nodesAndCold() {
        return Stream.concat(nodes.stream(), Stream.ofNullable(cold)).toList();
    }

    /** Whether containers belong in the cold tier, even if it is out of reach. */
    boolean hasOpenCold() {
        return cold != null && cold.isMember();
    }

    TierPolicy policy() {
        return record.getPolicy();
    }

    Classes classes() {
        return classes;
    }

    List<Entry> writable() {
        return writable;
    }

    int writableRacks() {
        return writableRacks;
    }

    boolean isOneDisk() {
        return disks <= 1;
    }

    int unit(Entry node) {
        return hosts > 1 ? node.host : disks > 1 ? node.disk : node.number();
    }

    String unitName() {
        return hosts > 1 ? "hosts" : disks > 1 ? "disks" : "nodes";
    }

    /** One, unless the scheme is wider than the cluster; and never so many that one unit takes more than parity. */
    int mostShardsInUnit(Scheme scheme) {
        int even = Math.ceilDiv(scheme.shards(), Math.max(units, 1));
        return scheme.parity() == 0 ? even : Math.min(even, scheme.parity());
    }

    /** The most data shards, up to the scheme's, that fit with its parity on the members that are not lost. */
    int fittingData(Scheme scheme) {
        Map<Integer, Integer> shards = new HashMap<>();
        for (Entry node : nodes) {
            if (node.isMember() && !node.isLost()) shards.merge(unit(node), 1, Integer::sum);
        }
        int limit = mostShardsInUnit(scheme);
        int room = shards.values().stream()
                .mapToInt(count -> Math.min(count, limit))
                .sum();
        return Math.min(scheme.data(), room - scheme.parity());
    }

    /** Whether the leader has heard from every node, or has waited long enough to call it down. */
    boolean isSettled() {
        return nodes.stream().allMatch(node -> !node.isUp() || node.status.hasReport());
    }

    Scheme defaultScheme() {
        if (units >= 9 && !isOneDisk()) return WIDEST;
        if (units >= 4) return new Scheme(Math.min(units - 2, 4), 2);
        return new Scheme(units == 3 ? 2 : 1, 1);
    }

    /** The default scheme, but with no less parity than this as far as there are units for it. */
    Scheme defaultSchemeKeeping(int parity) {
        Scheme usual = defaultScheme();
        int kept = Math.min(parity, units - 1);
        return kept <= usual.parity() ? usual : new Scheme(Math.min(WIDEST.data(), units - kept), kept);
    }

    /** The node's share of its disk's free space. */
    long roomBytes(Entry node) {
        return node.freeBytes() / foldersOnDisk[node.disk];
    }

    double weight(Entry node) {
        return Math.max(roomBytes(node), 1);
    }

    /** A writable node, with a chance in proportion to its free space. There must be one. */
    Entry draw(RandomGenerator random) {
        int at = Arrays.binarySearch(weightsUpTo, random.nextDouble(weightsUpTo[weightsUpTo.length - 1]));
        return writable.get(at < 0 ? -at - 1 : at);
    }

    /** Throws {@code STORAGE_FULL} if the fullest unit could be rebuilt on the others, but for lack of space. */
    void checkRoomToRebuild(Scheme scheme) {
        if (isOneDisk() || units <= scheme.shards() || writable.stream().anyMatch(node -> node.totalBytes() == 0))
            return;
        Map<Integer, Long> needed = new HashMap<>();
        // A unit that is lost takes its free space with it.
        for (Entry node : writable) needed.merge(unit(node), node.storedBytes() + roomBytes(node), Long::sum);
        long free = writable.stream().mapToLong(this::roomBytes).sum();
        if (needed.size() > scheme.shards() && needed.values().stream().anyMatch(bytes -> bytes > free)) {
            throw new StoreException(
                    Reason.STORAGE_FULL,
                    "The cluster is full: its last %d MiB are kept to rebuild the largest of its %s"
                            .formatted(free >> 20, unitName()));
        }
    }
}
