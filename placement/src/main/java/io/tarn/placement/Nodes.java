package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All capacity nodes: which can take writes now, and the threads that wait for their disks. */
final class Nodes implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Nodes.class);

    /** Enough for a few whole rows of shards at once, so that their syncs share the file system's journal commit. */
    private static final int DISK_THREADS = 16;

    private static final long AVOID_NANOS = Duration.ofSeconds(10).toNanos();

    interface DiskCall {
        void run(Node node) throws IOException;
    }

    private final List<Node> nodes;
    private final Map<Integer, Long> failedAt = new ConcurrentHashMap<>();

    /** Nodes whose folder is somebody else's, with the reason. Its files may have the same names as ours. */
    private final Map<Integer, String> foreign = new ConcurrentHashMap<>();

    private final Set<Integer> inspected = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean troubled = new AtomicBoolean();
    private final AtomicInteger rotation = new AtomicInteger();
    private final ExecutorService diskThreads = Executors.newFixedThreadPool(
            DISK_THREADS, Thread.ofPlatform().name("tarn-disk-", 1).daemon().factory());

    Nodes(List<Node> nodes) {
        this.nodes = List.copyOf(nodes);
    }

    int count() {
        return nodes.size();
    }

    Node get(int node) throws IOException {
        if (node >= nodes.size()) throw new IOException("node " + (node + 1) + " is not among the data folders");
        String stranger = foreign.get(node);
        if (stranger != null) throw new IOException(stranger);
        return nodes.get(node);
    }

    /** As {@link Node#inspect}. A folder that is not this node's stays out of reach until an inspection passes. */
    Node.Health inspect(int node) throws IOException {
        boolean starting = inspected.add(node); // then the exception stops the server, and says it all
        try {
            Node.Health health = nodes.get(node).inspect();
            if (foreign.remove(node) != null) recovered(node);
            return health;
        } catch (IllegalStateException e) {
            if (foreign.put(node, String.valueOf(e.getMessage())) == null && !starting)
                LOG.warn("Node {} is left alone: {}", node + 1, e.getMessage());
            throw e;
        }
    }

    /** Runs a call on a disk thread, which nothing interrupts. If it fails the node is avoided for a while. */
    CompletableFuture<Void> onDisk(int node, DiskCall call) {
        try {
            return CompletableFuture.runAsync(() -> run(node, call), diskThreads);
        } catch (RejectedExecutionException _) {
            return CompletableFuture.failedFuture(
                    new UncheckedIOException(new IOException("the store is shutting down")));
        }
    }

    private void run(int node, DiskCall call) {
        try {
            call.run(get(node));
        } catch (IOException e) {
            failed(node, e);
            throw new UncheckedIOException(e);
        }
    }

    /** Runs one call for each shard at once. The result waits for all of them, even if some fail. */
    CompletableFuture<Void> onEachShard(Layout layout, IntFunction<DiskCall> call) {
        CompletableFuture<?>[] calls = new CompletableFuture<?>[layout.shards()];
        Arrays.setAll(calls, shard -> onDisk(layout.nodes().get(shard), call.apply(shard)));
        return CompletableFuture.allOf(calls);
    }

    CompletableFuture<Void> deleteFiles(Layout layout) {
        return onEachShard(layout, shard -> node -> node.delete(layout.shard(shard)));
    }

    /** Waits for disk calls, and reports their failure as the store being unavailable. */
    static void await(CompletableFuture<Void> calls) {
        try {
            calls.join();
        } catch (CompletionException e) {
            if (!(e.getCause() instanceof UncheckedIOException failure)) throw e;
            throw new StoreException(Reason.UNAVAILABLE, "A storage node failed: " + failure.getMessage());
        }
    }

    /** Avoids the node, and asks for it to be inspected. */
    void failed(int node, Exception cause) {
        avoid(node, cause);
        noteTrouble();
    }

    void avoid(int node, Exception cause) {
        if (isUsable(node)) LOG.warn("Node {} failed, so writes avoid it for now: {}", node + 1, cause.toString());
        failedAt.put(node, System.nanoTime());
    }

    void noteTrouble() {
        troubled.set(true);
    }

    void recovered(int node) {
        failedAt.remove(node);
    }

    /** Whether there has been cause to inspect the nodes since the last call. */
    boolean takeTrouble() {
        return troubled.getAndSet(false);
    }

    boolean isUsable(int node) {
        Long failure = failedAt.get(node);
        return !foreign.containsKey(node) && (failure == null || System.nanoTime() - failure > AVOID_NANOS);
    }

    /** The nodes that have not failed lately, starting from a different one each time to spread the load. */
    List<Integer> usable() {
        List<Integer> usable = new ArrayList<>();
        for (int node = 0; node < nodes.size(); node++) {
            if (isUsable(node)) usable.add(node);
        }
        Collections.rotate(usable, -rotation.getAndIncrement());
        return usable;
    }

    @Override
    public void close() {
        diskThreads.close();
        nodes.forEach(Node::close);
    }
}
