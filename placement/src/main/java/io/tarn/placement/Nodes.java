package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Network;
import io.tarn.placement.stored.NodeRecord;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All capacity nodes by number, here or elsewhere: which are worth calling now, and the threads that wait for disks. */
final class Nodes implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Nodes.class);

    private static final long AVOID_NANOS = Duration.ofSeconds(10).toNanos();

    interface DiskCall {
        void run(Node node) throws IOException;
    }

    interface DiskQuery<T> {
        T run() throws IOException;

        default T unchecked() {
            try {
                return run();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** A node that this process serves. */
    record Local(NodeRecord record, FencedFolder folder) {}

    /** What a read from a node is likely to cost, cheapest first. */
    enum Reach {
        LOCAL,
        PROMPT,
        SLOW,
        DOWN
    }

    private final UUID store;
    private final String self;
    private final Supplier<Topology> topology;
    private final Map<Integer, Local> folders;
    private final Peers peers;
    private final ColdNode cold;
    private final Map<Integer, Long> failedAt = new ConcurrentHashMap<>();

    /** Nodes whose folder is somebody else's, with the reason. Its files may have the same names as ours. */
    private final Map<Integer, String> foreign = new ConcurrentHashMap<>();

    /** By node. Those on one disk share theirs. */
    private final Map<Integer, DiskThreads> disks = new HashMap<>();

    /** @param folders those that this process serves */
    Nodes(UUID store, Map<Integer, Local> folders, Network network, Supplier<Topology> topology) {
        this.store = store;
        this.self = network.self();
        this.topology = topology;
        this.folders = Map.copyOf(folders);
        this.peers = new Peers(network);
        this.cold = new ColdNode(store, topology);
        Map<String, DiskThreads> byName = new HashMap<>();
        folders.forEach((node, local) ->
                disks.put(node, byName.computeIfAbsent(local.record.getDisk(), _ -> new DiskThreads())));
    }

    Topology topology() {
        return topology.get();
    }

    /** The numbers of the nodes that this process serves. */
    List<Integer> local() {
        return folders.keySet().stream().sorted().toList();
    }

    ColdNode cold() {
        return cold;
    }

    Node get(int node) throws IOException {
        if (Layout.isCold(node)) return cold;
        Peers.Peer peer = peerOf(node);
        return peer == null ? folder(node) : new RemoteNode(new NodeIdentity(store, node), peer);
    }

    Folder folder(int node) throws IOException {
        Local local = folders.get(node);
        if (local == null) throw new Node.Unreachable("node " + node + " is not among the data folders");
        String stranger = foreign.get(node);
        if (stranger != null) throw new Node.Unreachable(stranger);
        if (isHung(node)) throw DiskThreads.silence();
        return local.folder;
    }

    private boolean isHung(int node) {
        DiskThreads disk = disks.get(node);
        return disk != null && disk.isHung();
    }

    /** Of a local node. */
    DiskThreads disk(int node) {
        return Objects.requireNonNull(disks.get(node));
    }

    /** As {@link Node#read}, on this thread. If a local disk hangs so does this call, but later ones do not. */
    void read(int node, ShardId shard, long position, ByteBuffer into) throws IOException {
        DiskThreads disk = disks.get(node);
        try (var _ = disk == null ? null : disk.watch()) {
            get(node).read(shard, position, into);
        }
    }

    /** Waits for a call to a node, but not for ever if its disk hangs. A failure is not held against the node. */
    <T> T ask(int node, DiskQuery<T> query) throws IOException {
        DiskThreads disk = disks.get(node);
        if (disk == null) return query.run();
        try {
            return RemoteNode.await(disk.start(threads -> CompletableFuture.supplyAsync(query::unchecked, threads)));
        } catch (RejectedExecutionException _) {
            throw stopping();
        }
    }

    private static Node.Unreachable stopping() {
        return new Node.Unreachable("the store is shutting down");
    }

    private Peers.@Nullable Peer peerOf(int node) {
        if (folders.containsKey(node)) return null;
        Topology.Entry entry = topology().node(node);
        return entry == null || entry.address().equals(self) ? null : peers.at(entry.address());
    }

    /** Call when the topology may have changed. */
    void meetPeers() {
        peers.keep(topology().nodes().stream()
                .map(Topology.Entry::address)
                .filter(address -> !address.equals(self))
                .collect(Collectors.toSet()));
    }

    /** As {@link Folder#inspect}. A folder that is not this node's stays out of reach until an inspection passes. */
    Folder.Health inspect(int node) throws IOException {
        Local local = folders.get(node);
        if (local == null) throw new IllegalArgumentException("node " + node + " is not served here");
        try (var _ = disk(node).watch()) {
            Mounts.require(local.record.getMount());
            Folder.Health health = local.folder.inspect();
            if (foreign.remove(node) != null || health == Folder.Health.RESET) recovered(node);
            return health;
        } catch (IllegalStateException e) {
            if (foreign.put(node, String.valueOf(e.getMessage())) == null)
                LOG.warn("Node {} is left alone: {}", node, e.getMessage());
            throw e;
        }
    }

    /** Runs a call on a thread that nothing interrupts. If it fails the node is avoided for a while. */
    CompletableFuture<Void> onDisk(int node, DiskCall call) {
        return start(node, threads -> CompletableFuture.runAsync(() -> run(node, call), threads));
    }

    private void run(int node, DiskCall call) {
        try {
            call.run(get(node));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** As {@link Node.Writer#start}. If it fails the node is avoided for a while. */
    CompletableFuture<Void> write(int node, Node.Writer file, long position, ByteBuffer pages, boolean sync) {
        String stranger = foreign.get(node);
        if (stranger != null) return failure(new Node.Unreachable(stranger));
        return start(node, threads -> file.start(position, pages, sync, threads));
    }

    private CompletableFuture<Void> start(int node, Function<Executor, CompletableFuture<Void>> call) {
        DiskThreads disk = disks.get(node);
        try {
            CompletableFuture<Void> result = disk == null ? call.apply(Thread::startVirtualThread) : disk.start(call);
            return result.whenComplete((_, failure) -> {
                if (failure != null && failure.getCause() instanceof UncheckedIOException e) failed(node, causeOf(e));
            });
        } catch (RejectedExecutionException _) {
            return failure(stopping());
        }
    }

    static CompletableFuture<Void> failure(IOException cause) {
        return CompletableFuture.failedFuture(new UncheckedIOException(cause));
    }

    /** Waits for disk calls, and reports their failure as the store being unavailable. */
    static void await(CompletableFuture<Void> calls) {
        try {
            RemoteNode.await(calls);
        } catch (IOException e) {
            throw new StoreException(Reason.UNAVAILABLE, "A storage node failed: " + e.getMessage());
        }
    }

    static IOException causeOf(UncheckedIOException failure) {
        return Objects.requireNonNull(failure.getCause());
    }

    /** Keeps writes away from the node for a while, if the failure is its own. */
    void failed(int node, Exception cause) {
        if (cause instanceof Node.Refused) return;
        if (isUsable(node)) LOG.warn("Node {} failed, so writes avoid it for now: {}", node, cause.toString());
        failedAt.put(node, System.nanoTime());
    }

    void recovered(int node) {
        failedAt.remove(node);
    }

    /** Whether this process knows of nothing that would make a write to the node fail. */
    boolean isUsable(int node) {
        Peers.Peer peer = peerOf(node);
        if (peer == null ? !folders.containsKey(node) || foreign.containsKey(node) : peer.isDown()) return false;
        if (isHung(node)) return false;
        Long failure = failedAt.get(node);
        return failure == null
                || System.nanoTime() - failure > AVOID_NANOS
                || (peer != null && peer.hasReturnedSince(failure));
    }

    boolean isTooSlowForWrites(int node) {
        Peers.Peer peer = peerOf(node);
        return peer != null && peer.isSluggish();
    }

    Reach reach(int node) {
        Topology.Entry entry = topology().node(node);
        if (entry == null || !entry.isUp()) return Reach.DOWN;
        if (folders.containsKey(node)) return isHung(node) ? Reach.DOWN : Reach.LOCAL;
        Peers.Peer peer = peerOf(node);
        if (peer == null || peer.isDown()) return Reach.DOWN;
        return peer.isSlow() ? Reach.SLOW : Reach.PROMPT;
    }

    /** How long a remote read may take before others are asked in its place. */
    long patienceNanos(int bytes) {
        return peers.patienceNanos(bytes);
    }

    Syncs syncs() {
        return folders.values().stream().map(local -> local.folder.syncs()).reduce(Syncs.NONE, Syncs::plus);
    }

    @Override
    public void close() {
        peers.close();
        disks.values().stream().distinct().forEach(DiskThreads::close);
        folders.values().forEach(local -> local.folder.close());
    }
}
