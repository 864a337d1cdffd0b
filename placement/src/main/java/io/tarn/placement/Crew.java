package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Garbage;
import io.tarn.placement.stored.LayoutRecord;
import io.tarn.placement.stored.Order;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** The orders that storage processes are carrying out. Only the planner's thread calls it, but for {@link #await}. */
final class Crew {
    /** Enough to keep a process's disks and its share of the network busy while some jobs wait for replies. */
    static final int JOBS_PER_PROCESS = 4;

    interface Courier {
        CompletableFuture<?> send(String address, Order order);
    }

    record Sent(String address, Order order, CompletableFuture<?> outcome) {}

    private final Courier courier;
    private final Map<Long, Sent> jobs = new HashMap<>();
    private final Map<Integer, Sent> sweeps = new HashMap<>();
    private final Map<String, Integer> load = new HashMap<>();
    private final Semaphore news = new Semaphore(0);

    Crew(Courier courier) {
        this.courier = courier;
    }

    /** Gives the order to the least busy of the processes that it writes to. False if they have enough to do. */
    boolean assign(Order order, Topology topology) {
        // A container is sent to the cold tier by one of the processes that have it.
        LayoutRecord layout = Layout.isCold(order.getTarget().getNodes(0))
                ? order.getContainer().getLayout()
                : order.getTarget();
        int all = (1 << layout.getNodesCount()) - 1;
        int written = order.getFreshShards() | order.getContainer().getDamage().getShards();
        List<String> hosts = hosts(layout, layout.equals(order.getTarget()) ? written & all : all, topology);
        String address = Collections.min(
                hosts.isEmpty() ? hosts(layout, all, topology) : hosts,
                Comparator.comparing(host -> load.getOrDefault(host, 0)));
        if (load.getOrDefault(address, 0) >= JOBS_PER_PROCESS) return false;
        load.merge(address, 1, Integer::sum);
        jobs.put(order.getContainer().getId(), send(address, order));
        return true;
    }

    private static List<String> hosts(LayoutRecord layout, int shards, Topology topology) {
        List<String> hosts = new ArrayList<>();
        for (int shard : Shards.in(shards)) {
            Entry node = topology.node(layout.getNodes(shard));
            if (node != null && node.isUp()) hosts.add(node.address());
        }
        return hosts;
    }

    void sweep(Entry node, List<Garbage> files) {
        sweeps.put(
                node.number(),
                send(node.address(), Order.newBuilder().addAllGarbage(files).build()));
    }

    private Sent send(String address, Order order) {
        CompletableFuture<?> outcome = courier.send(address, order);
        var _ = outcome.whenComplete((_, _) -> news.release());
        return new Sent(address, order, outcome);
    }

    /** Returns the orders that are over. One whose process is down has failed, whatever it may yet do. */
    List<Sent> collect(Topology topology) {
        news.drainPermits();
        Set<String> up = topology.nodes().stream()
                .filter(Entry::isUp)
                .map(Entry::address)
                .collect(Collectors.toSet());
        List<Sent> over = new ArrayList<>();
        for (Collection<Sent> orders : List.of(jobs.values(), sweeps.values())) {
            for (Iterator<Sent> each = orders.iterator(); each.hasNext(); ) {
                Sent sent = each.next();
                if (!up.contains(sent.address))
                    sent.outcome.completeExceptionally(new StoreException(Reason.UNAVAILABLE, "The process is down"));
                if (!sent.outcome.isDone()) continue;
                each.remove();
                over.add(sent);
                if (sent.order.hasContainer()) load.merge(sent.address, -1, Integer::sum);
            }
        }
        return over;
    }

    /** Waits until an order is over, or for this long. */
    void await(Duration longest) {
        try {
            var _ = news.tryAcquire(longest.toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    boolean isAtWorkOn(long container) {
        return jobs.containsKey(container);
    }

    boolean isSweeping(int node) {
        return sweeps.containsKey(node);
    }

    List<Order> jobs() {
        return jobs.values().stream().map(Sent::order).toList();
    }

    boolean isIdle() {
        return jobs.isEmpty() && sweeps.isEmpty();
    }
}
