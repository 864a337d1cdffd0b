package io.tarn.placement;

import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.placement.Agenda.Chore;
import io.tarn.placement.Agenda.Task;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes, repairs and re-encodes containers, one job at a time and a slice per call, on the caller's thread. As jobs
 * never overlap, nothing is deleted under one, and a staged layout met between jobs is always a leftover.
 *
 * <p>The agenda is in memory. After a restart, deletion and re-encoding are found again in the manager's index of
 * unfinished containers, and damage by the {@link Audit} and by reads.
 */
final class Maintenance implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Maintenance.class);

    private record Running(Task task, Job job) {}

    private final PlacementConfig config;
    private final Workshop shop;
    private final ContainerManager manager;
    private final OpenContainers open;
    private final Holds holds;
    private final Pacer pacer;
    private final Agenda agenda;
    private final Damage damage;
    private final Audit audit;

    private volatile @Nullable Running running;
    private volatile boolean closed;

    Maintenance(
            PlacementConfig config,
            Workshop shop,
            OpenContainers open,
            Holds holds,
            Pacer pacer,
            Agenda agenda,
            Damage damage) {
        this.config = config;
        this.shop = shop;
        this.manager = shop.manager();
        this.open = open;
        this.holds = holds;
        this.pacer = pacer;
        this.agenda = agenda;
        this.damage = damage;
        this.audit = new Audit(manager, shop.nodes(), damage);
    }

    void start() {
        audit.start();
        manager.unfinished().forEach(this::schedule);
    }

    void sealed(long container, long length) {
        open.ended(container);
        manager.seal(container, length).ifPresent(state -> {
            Layout layout = state.layout();
            if (layout == null) return;
            try {
                Nodes.await(shop.nodes()
                        .onEachShard(
                                layout,
                                shard ->
                                        node -> node.truncate(layout.shard(shard), layout.shardBytes(state.length()))));
            } catch (StoreException _) {
                damage.suspect(container);
            }
            schedule(state);
        });
    }

    void retired(long container) {
        open.ended(container);
        manager.retire(container).ifPresent(this::schedule);
    }

    private void schedule(ContainerState state) {
        if (state.hasSpareFiles()) agenda.add(new Task(Chore.SWEEP, state.id()), config.grace());
        if (state.awaitsDrop()) agenda.add(new Task(Chore.DROP, state.id()), config.grace());
        if (state.awaitsReencoding()) agenda.add(new Task(Chore.REENCODE, state.id()), config.idleSeal());
    }

    synchronized boolean step() {
        if (closed) return false;
        if (shop.nodes().takeTrouble() && audit.inspectNodes()) scan();
        Running current = running;
        Task task = current == null ? agenda.takeDue() : current.task;
        if (task == null) {
            if (awaitingRepair() == 0) audit.repairsDone();
            return false;
        }
        pacer.run(() -> advance(task));
        return true;
    }

    private void advance(Task task) {
        try {
            ContainerState state = manager.find(task.container()).orElse(null);
            Running current = running;
            if (current == null) {
                if (state != null) begin(task, state);
            } else if (state == null || !state.isLive() || !current.job.step()) {
                endJob();
            }
        } catch (RuntimeException e) {
            if (e instanceof StoreException)
                LOG.warn("{} of container {} is put off: {}", task.chore(), task.container(), e.getMessage());
            else LOG.error("{} of container {} failed", task.chore(), task.container(), e);
            agenda.postpone(task);
            endJob();
        }
    }

    private void begin(Task task, ContainerState state) {
        // Before files are changed, a lost folder must be made ready, and somebody else's put out of reach.
        if (audit.inspectNodes()) shop.nodes().noteTrouble();
        switch (task.chore()) {
            case SWEEP -> sweep(state);
            case DROP -> drop(task);
            case REPAIR -> beginRepair(task, state);
            case REENCODE -> beginReencoding(task, state);
        }
    }

    private void sweep(ContainerState state) {
        ContainerState latest =
                state.stored().hasStaged() ? manager.discardStaged(state.id()).orElse(state) : state;
        shop.reader().forget(state.id());
        StoreException failure = null;
        for (Layout layout : latest.discarded()) {
            try {
                Nodes.await(shop.nodes().deleteFiles(layout));
                manager.forget(layout);
            } catch (StoreException e) {
                failure = e;
            }
        }
        if (failure != null) throw failure;
    }

    private void drop(Task task) {
        long container = task.container();
        boolean dropped = holds.runUnlessHeld(container, () -> {
            manager.drop(container);
            shop.reader().forget(container);
        });
        if (dropped) {
            damage.clear(container);
            agenda.add(new Task(Chore.SWEEP, container), Duration.ZERO);
        } else {
            agenda.park(task, () -> !holds.isHeld(container));
        }
    }

    private void beginRepair(Task task, ContainerState state) {
        long container = task.container();
        Layout layout = state.layout();
        if (layout == null || !state.isLive()) return;
        if (!state.isSealed()) {
            open.stop(container);
            agenda.park(
                    task,
                    () -> manager.find(container)
                            .map(now -> now.isSealed() || !now.isLive())
                            .orElse(true));
            return;
        }
        running = new Running(
                task,
                new Repair(
                        shop,
                        layout,
                        state.length(),
                        (pages, lostRows) -> damage.repaired(container, pages, lostRows)));
    }

    private void beginReencoding(Task task, ContainerState state) {
        if (!state.awaitsReencoding()) return;
        if (damage.isBeyondRepair(state.id())) {
            agenda.postpone(task);
            return;
        }
        Runnable sweepLater = () -> agenda.add(new Task(Chore.SWEEP, state.id()), config.grace());
        running = new Running(task, new Reencoding(shop, state, sweepLater));
    }

    private void endJob() {
        Running ended = running;
        running = null;
        try {
            if (ended != null) ended.job.close();
        } catch (StoreException e) {
            LOG.warn("Some unused files are left for later: {}", e.getMessage());
        }
    }

    synchronized void audit() {
        if (closed) return;
        audit.readmitNodes();
        scan();
        agenda.retryPostponed(task -> task.chore() != Chore.REPAIR || !audit.isPutOff(task.container()));
    }

    private void scan() {
        Audit.Scan scan = audit.scan();
        while (!closed && !scan.isDone()) pacer.run(scan::step);
    }

    long awaitingRepair() {
        Running current = running;
        return agenda.count(Chore.REPAIR) + (current != null && current.task.chore() == Chore.REPAIR ? 1 : 0);
    }

    @Override
    public void close() {
        closed = true;
        synchronized (this) {
            endJob();
        }
    }
}
