package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.placement.stored.NodeReport;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the manager's leader, on a thread of its own, how this process's nodes are and which containers its readers
 * hold. The answer renews the topology.
 *
 * <p>Each folder is inspected on another thread, so that a hung disk silences neither the others nor the holds.
 */
final class Membership implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Membership.class);

    private record Inspection(CompletableFuture<NodeReport> report, long startedAt) {}

    private final ContainerManager manager;
    private final Nodes nodes;
    private final Holds holds;
    private final LongConsumer stopAppending;
    private final Duration interval;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final ExecutorService threads = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("tarn-heartbeat-", 1).daemon().factory());

    private final Map<Integer, Inspection> inspections = new HashMap<>();
    private final Map<Integer, NodeReport> reports = new HashMap<>();

    /** @param stopAppending told of the open containers that the leader wants sealed */
    Membership(ContainerManager manager, Nodes nodes, Holds holds, LongConsumer stopAppending, Duration interval) {
        this.manager = manager;
        this.nodes = nodes;
        this.holds = holds;
        this.stopAppending = stopAppending;
        this.interval = interval;
    }

    /** Returns once the topology is known. */
    void start() {
        beat();
        threads.execute(this::beatUntilClosed);
    }

    /** Beats now, and gives every node that passes inspection another chance at writes. */
    synchronized void beat() {
        nodes.local().forEach(nodes::recovered);
        beat(DiskThreads.PATIENCE);
    }

    private void beatUntilClosed() {
        boolean heard = true;
        while (!awaitClose()) {
            try {
                beat(interval.dividedBy(2));
                heard = true;
            } catch (StoreException e) {
                if (heard && !isClosed()) LOG.warn("The container manager hears no heartbeats: {}", e.getMessage());
                heard = false;
            } catch (RuntimeException e) {
                if (!isClosed()) LOG.error("A heartbeat failed", e);
            }
        }
    }

    private boolean isClosed() {
        return closed.getCount() == 0;
    }

    private boolean awaitClose() {
        try {
            return closed.await(interval.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException _) {
            return true;
        }
    }

    private synchronized void beat(Duration patience) {
        if (isClosed()) return;
        for (int node : nodes.local()) nodes.disk(node).look(System.nanoTime());
        CompletableFuture.allOf(nodes.local().stream().map(this::inspectSoon).toArray(CompletableFuture[]::new))
                .completeOnTimeout(null, patience.toNanos(), TimeUnit.NANOSECONDS)
                .join();
        inspections.forEach((node, inspection) -> {
            if (inspection.report.isDone()) reports.put(node, inspection.report.join());
            else if (System.nanoTime() - inspection.startedAt >= DiskThreads.PATIENCE.toNanos())
                reports.put(node, broken(node, DiskThreads.silence()));
        });
        send();
    }

    /** Sends the latest reports again, for the topology that comes back. */
    synchronized void send() {
        manager.heartbeat(List.copyOf(reports.values()), holds.held()).forEach(stopAppending::accept);
        nodes.meetPeers();
    }

    private CompletableFuture<NodeReport> inspectSoon(int node) {
        Inspection last = inspections.get(node);
        if (last == null || last.report.isDone()) {
            last = new Inspection(CompletableFuture.supplyAsync(() -> inspect(node), threads), System.nanoTime());
            inspections.put(node, last);
        }
        return last.report;
    }

    private NodeReport inspect(int node) {
        try {
            nodes.inspect(node);
            Folder.Space space = nodes.folder(node).space();
            return NodeReport.newBuilder()
                    .setNumber(node)
                    .setFreeBytes(space.freeBytes())
                    .setTotalBytes(space.totalBytes())
                    .build();
        } catch (IOException | RuntimeException e) {
            return broken(node, e);
        }
    }

    private NodeReport broken(int node, Exception cause) {
        nodes.failed(node, cause);
        // The class of a file system's exception is often all that names the cause.
        String problem = cause instanceof IllegalStateException ? String.valueOf(cause.getMessage()) : cause.toString();
        return NodeReport.newBuilder().setNumber(node).setProblem(problem).build();
    }

    /** Does not wait for a beat under way, which may be looking for a leader. */
    @Override
    public void close() {
        closed.countDown();
        threads.shutdown();
    }
}
