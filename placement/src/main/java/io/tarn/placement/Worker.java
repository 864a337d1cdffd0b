package io.tarn.placement;

import com.google.protobuf.Empty;
import io.tarn.cluster.Futures;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.Damage;
import io.tarn.placement.stored.Garbage;
import io.tarn.placement.stored.Order;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;

/**
 * Carries out the planner's orders in a storage process. New files are staged in the manager, written, synced, read
 * back, and only then switched to. Whatever goes wrong, the worker deletes nothing of its own accord: it tells the
 * manager what it wrote, and the manager knows which of that is garbage.
 */
final class Worker implements AutoCloseable {
    static final Call<Order, Empty> ORDER = new Call<>("healing.order", Order.parser(), Empty.parser());

    private final Workshop shop;
    private final ContainerManager manager;
    private final Pacer pacer;
    private final Runnable refreshTopology;
    private final Pacer forOthers = new Pacer();

    /** Not virtual: parity arithmetic would hold up the requests that share their carriers. */
    private final ExecutorService threads = Executors.newFixedThreadPool(
            Crew.JOBS_PER_PROCESS,
            Thread.ofPlatform().name("tarn-heal-", 1).daemon().factory());

    private volatile boolean closed;

    Worker(Workshop shop, Pacer pacer, Runnable refreshTopology) {
        this.refreshTopology = refreshTopology;
        this.shop = shop;
        this.manager = shop.manager();
        this.pacer = pacer;
    }

    Empty carryOut(Order order) {
        try {
            if (order.hasContainer()) Futures.join(CompletableFuture.runAsync(() -> remake(order), threads));
            else delete(order.getGarbageList());
            return Empty.getDefaultInstance();
        } catch (RejectedExecutionException _) {
            throw stopping();
        }
    }

    private void remake(Order order) {
        ContainerState state = new ContainerState(order.getContainer());
        learnOf(order.getTarget().getNodesList());
        int fresh = order.getFreshShards();
        if (fresh != 0) checkRoom(ContainerState.layout(state.id(), order.getTarget()), fresh, state.length());
        Layout target = fresh == 0 ? state.layout() : manager.stage(order);
        boolean whole = false;
        Damage damage = null;
        Optional<StoreException> refusal = Optional.empty();
        Optional<ContainerState> after;
        try {
            if (fresh != Shards.all(target)) {
                Mending mending = new Mending(shop, order, target);
                run(mending, order);
                damage = mending.damageLeft();
                refusal = mending.refusal();
                if (mending.isWhole()) verify(order, target);
                whole = mending.isWhole();
            } else {
                shop.reader().forget(state.id());
                if (target.isCold())
                    new Offloading(shop, target, state.length(), step -> pacer().run(step)).run(() -> closed);
                else run(new Reencoding(shop, target, state.length()), order);
                verify(order, target);
                whole = true;
            }
        } finally {
            after = manager.change(ContainerManager.finishing(state, target, whole, damage));
            shop.reader().forget(state.id());
            // So that the planner, when it hears that the job failed, also knows of the bad page that stopped it.
            manager.sendDamageReports();
        }
        if (refusal.isPresent()) throw refusal.get();
        if (whole && after.isPresent() && !after.get().layout().equals(target))
            throw new StoreException(Reason.CONFLICT, "Container " + state.id() + " changed during the work");
    }

    private void learnOf(List<Integer> nodes) {
        if (nodes.stream().anyMatch(node -> manager.topology().node(node) == null)) refreshTopology.run();
    }

    /** Better to wait for room than to take the last of it and fail. */
    private void checkRoom(Layout target, int fresh, long length) {
        List<Integer> here = Arrays.stream(Shards.in(fresh))
                .mapToObj(target.nodes()::get)
                .filter(shop.nodes().local()::contains)
                .toList();
        long shards = manager.topology().isOneDisk() ? here.size() : 1;
        for (int node : here) shop.space().admitTo(node, shards * target.shardBytes(length));
    }

    private void verify(Order order, Layout target) {
        for (int shard : Shards.in(order.getFreshShards())) {
            ShardCheck check =
                    new ShardCheck(shop, target, shard, order.getContainer().getLength());
            run(check, order);
            if (!check.isSound()) {
                throw new StoreException(
                        Reason.UNAVAILABLE,
                        "%s was not given back as it was written by %s"
                                .formatted(
                                        check.shard().fileName(),
                                        Reports.nameOf(target.nodes().get(shard))));
            }
        }
    }

    private void run(Job job, Order order) {
        try (job) {
            do {
                if (closed) throw stopping();
            } while (order.getUrgent() ? job.step() : pacer().call(job::step));
        }
    }

    /** One that rests after a step if any process is serving clients. */
    Pacer pacer() {
        if (!manager.hasClientsElsewhere()) return pacer;
        forOthers.noteClient();
        return forOthers;
    }

    /** The files are all on one node. */
    private void delete(List<Garbage> files) {
        int node = files.getFirst().getNode();
        if (Layout.isCold(node)) learnOf(List.of(node));
        else checkIdentity(node);
        List<Command.Builder> deleted = new ArrayList<>();
        try {
            // A call each, so that a slow disk is not taken for a hung one.
            for (Garbage file : files) {
                shop.reader().forget(file.getContainer());
                delete(node, new ShardId(file.getContainer(), file.getGeneration(), file.getIndex()));
                deleted.add(Command.newBuilder().setDeleted(file));
            }
        } finally {
            manager.submit(deleted);
        }
    }

    private void delete(int node, ShardId shard) {
        Nodes nodes = shop.nodes();
        try {
            if (Layout.isCold(node)) nodes.cold().delete(shard);
            else Nodes.await(nodes.onDisk(node, _ -> nodes.folder(node).delete(shard)));
        } catch (IOException e) {
            throw new StoreException(Reason.UNAVAILABLE, "The cold tier did not delete: " + e.getMessage());
        }
    }

    private void checkIdentity(int node) {
        Nodes.await(shop.nodes().onDisk(node, _ -> {
            try {
                shop.nodes().inspect(node);
            } catch (IllegalStateException e) {
                throw new IOException("another node's folder is in its place, perhaps with the same names", e);
            }
        }));
    }

    private static StoreException stopping() {
        return new StoreException(Reason.UNAVAILABLE, "The process is stopping");
    }

    @Override
    public void close() {
        closed = true;
        forOthers.setUrgent(true);
        threads.close();
    }
}
