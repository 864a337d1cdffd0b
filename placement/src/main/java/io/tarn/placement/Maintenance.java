package io.tarn.placement;

import io.tarn.cluster.Pacer;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Overview;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A process's part in keeping containers as they should be: it carries out orders, looks for damage on its own nodes,
 * and plans for the whole cluster while it leads the container manager. The caller drives {@link #step} and
 * {@link #audit}.
 */
final class Maintenance implements AutoCloseable {

    /** For a whole container at the pace that a busy cluster allows. A process that is down is given up sooner. */
    private static final Duration LONGEST_JOB = Duration.ofMinutes(30);

    private static final Duration LONGEST_WAIT = Duration.ofMillis(200);

    private final PlacementConfig config;
    private final Workshop shop;
    private final ContainerManager manager;
    private final OpenContainers open;
    private final Holds holds;
    private final Runnable beat;
    private final Worker worker;

    /** Its monitor guards the scrubbers and {@link #inspectedAt}. */
    private final Map<Integer, Scrubber> scrubbers = new HashMap<>();

    private long inspectedAt = System.nanoTime();
    private @Nullable Planner planner;
    private volatile boolean closed;

    /** @param beat inspects this process's nodes and sends a heartbeat */
    Maintenance(PlacementConfig config, Workshop shop, OpenContainers open, Holds holds, Pacer pacer, Runnable beat) {
        this.config = config;
        this.shop = shop;
        this.manager = shop.manager();
        this.open = open;
        this.holds = holds;
        this.beat = beat;
        this.worker = new Worker(shop, pacer, beat);
        manager.network().serve(Worker.ORDER, worker::carryOut);
        ClusterAdmin.serve(manager, () -> planner().overview());
    }

    void start() {
        // A new node is marked as wiped until it is seen to have no shards, which is best done before it gets any.
        forEachScrubber(Scrubber::inspect);
    }

    void sealed(long container, long length) {
        open.ended(container);
        manager.seal(container, length).ifPresent(state -> {
            Layout layout = state.layout();
            List<CompletableFuture<Void>> here = new ArrayList<>();
            for (int index = 0; index < layout.shards(); index++) {
                ShardId shard = layout.shard(index);
                int number = layout.nodes().get(index);
                Entry entry = manager.topology().node(number);
                if (entry == null || !entry.isUp()) continue;
                var cut = shop.nodes().onDisk(number, node -> node.truncate(shard, layout.shardBytes(state.length())));
                if (shop.nodes().local().contains(number)) here.add(cut);
            }
            // A file that stays too long does no harm, and its node's audit cuts it later.
            here.forEach(cut -> cut.exceptionally(_ -> null).join());
        });
    }

    void retired(long container) {
        open.ended(container);
        manager.retire(container);
    }

    /** Returns false if nothing is due or under way. */
    boolean step() {
        if (closed) return false;
        manager.sendDamageReports();
        boolean scrubbed = lookForDamage();
        if (!manager.db().leads()) {
            stepDown();
            return scrubbed;
        }
        manager.pulse().setColdProblem(shop.nodes().cold().watch());
        Planner leading = planner();
        Planner.Progress progress = leading.step();
        if (progress == Planner.Progress.WAITING && !scrubbed) leading.await(LONGEST_WAIT);
        return scrubbed || progress != Planner.Progress.IDLE;
    }

    private boolean lookForDamage() {
        synchronized (scrubbers) {
            if (System.nanoTime() - inspectedAt > config.healing().heartbeat().toNanos()) {
                inspectedAt = System.nanoTime();
                forEachScrubber(Scrubber::inspect);
            }
            return worker.pacer().call(this::scrub);
        }
    }

    private boolean scrub() {
        AtomicBoolean any = new AtomicBoolean();
        forEachScrubber(scrubber -> {
            if (!scrubber.isScrubDue()) return;
            any.set(true);
            scrubber.scrub();
        });
        return any.get();
    }

    private void forEachScrubber(Consumer<Scrubber> action) {
        synchronized (scrubbers) {
            for (int number : shop.nodes().local()) {
                Entry node = manager.topology().node(number);
                if (closed || node == null || !node.isUp()) continue;
                action.accept(scrubbers.computeIfAbsent(
                        number, _ -> new Scrubber(shop, node, config.healing().scrubEvery())));
            }
        }
    }

    private synchronized Planner planner() {
        if (planner == null) {
            planner = new Planner(
                    config,
                    manager,
                    (address, order) -> manager.network().send(address, Worker.ORDER, order, LONGEST_JOB),
                    new LocalReaders(),
                    new SplittableRandom());
        }
        return planner;
    }

    private synchronized void stepDown() {
        if (planner != null) manager.pulse().forget();
        planner = null;
    }

    private final class LocalReaders implements Reaper.Readers {
        @Override
        public boolean isHeld(long container) {
            return holds.isHeld(container);
        }

        @Override
        public boolean runUnlessHeld(long container, Runnable drop) {
            return holds.runUnlessHeld(container, () -> {
                drop.run();
                shop.reader().forget(container);
            });
        }
    }

    void audit() {
        if (closed) return;
        beat.run();
        forEachScrubber(Scrubber::audit);
        if (manager.db().leads()) planner().retry();
    }

    boolean isDamaged(long container) {
        manager.sendDamageReports();
        return manager.find(container).filter(ContainerState::isDamaged).isPresent();
    }

    Stats stats(long openBytes) {
        Overview overview = ClusterAdmin.overview(manager);
        return new Stats(
                overview.getTotals().getContainers(),
                overview.getAwaitingReencoding(),
                overview.getAwaitingRepair(),
                overview.getBeyondRepair(),
                overview.getTotals().getSealedBytesOnDisk() + openBytes);
    }

    @Override
    public void close() {
        closed = true;
        worker.close();
    }
}
