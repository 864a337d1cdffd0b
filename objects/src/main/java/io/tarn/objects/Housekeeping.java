package io.tarn.objects;

import io.tarn.cluster.Pacer;
import io.tarn.metadata.Chores;
import io.tarn.metadata.LifecyclePass;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Notice;
import io.tarn.placement.Placement;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.function.BooleanSupplier;

/** The store's background work. Each job has its own thread, so that a long copy delays no lease or deletion. */
final class Housekeeping implements AutoCloseable {
    private static final Duration TICK = Duration.ofMillis(500);
    private static final Duration AUDIT_INTERVAL = Duration.ofMinutes(1);
    private static final int NOTICES_A_STEP = 100;
    // Among clients, this many shares are about half of the time.
    private static final int MOST_CHORE_SHARES = 20;

    private final Namespace namespace;
    private final Placement placement;
    private final Pacer pacer;
    private final List<Job> jobs;
    private volatile boolean open = true;
    private volatile boolean flattening;
    private long choreSteps;

    Housekeeping(Namespace namespace, Placement placement, WriterLease lease, Pacer pacer, StoreConfig.Upkeep upkeep) {
        this.namespace = namespace;
        this.placement = placement;
        this.pacer = pacer;
        Compactor compactor = new Compactor(namespace, placement, pacer, upkeep);
        LifecyclePass lifecycle = namespace.lifecyclePass(InstantSource.system());
        Duration scanInterval = TICK.plus(upkeep.settle().dividedBy(3));
        jobs = List.of(
                Job.repeating("lease", TICK, () -> lease.keep(placement::abandonOpenContainers)),
                Job.repeating("sealing", TICK, placement::sealIdle),
                Job.repeating("audit", AUDIT_INTERVAL, placement::audit),
                onLeader("schedules", TICK, this::runSchedules),
                onLeader("flattening", scanInterval, this::planFlattening),
                onLeader("chores", TICK, this::doChore),
                onLeader("lifecycle", TICK, () -> pacer.call(lifecycle::step)),
                onLeader("outbox", TICK, this::deliverNotices),
                onLeader("compaction", scanInterval, () -> compactor.pass(() -> open && namespace.leads())),
                Job.draining("containers", TICK, placement::maintain));
    }

    /** For work that one process does for all. Should two overlap for a moment, the log makes that harmless. */
    private Job onLeader(String name, Duration rest, BooleanSupplier step) {
        return Job.draining(name, rest, () -> namespace.leads() && step.getAsBoolean());
    }

    private boolean runSchedules() {
        namespace.schedules().runDue();
        return false;
    }

    void settle() {
        for (boolean busy = true; busy; ) {
            placement.sealAll();
            busy = false;
            for (Job job : jobs) {
                while (job.step()) {
                    busy = true;
                }
            }
        }
    }

    private boolean planFlattening() {
        boolean planned = namespace.chores().planFlattening();
        if (planned) {
            flattening = true;
        }
        return planned;
    }

    private boolean doChore() {
        boolean wasFlattening = flattening;
        // Each waiting chore has a share of the time. With one for all, snapshots of a busy bucket are dropped faster
        // than they are swept, and their space never comes back.
        Chores chores = namespace.chores();
        boolean rests = ++choreSteps % Math.max(1, chores.waiting(MOST_CHORE_SHARES)) == 0;
        boolean worked = rests ? pacer.call(chores::step) : chores.step();
        if (worked || !wasFlattening) {
            return worked;
        }
        // A long chain takes many flattenings, and is slow until the last. So the next does not wait for a scan.
        flattening = false;
        return planFlattening();
    }

    private boolean deliverNotices() {
        List<Notice> notices = namespace.containers().notices(NOTICES_A_STEP);
        for (Notice notice : notices) {
            if (notice.getRetired()) {
                placement.retired(notice.getContainer());
            } else {
                placement.sealed(notice.getContainer(), notice.getSealedLength());
            }
        }
        if (!notices.isEmpty()) {
            namespace.containers().acknowledge(notices.getLast());
        }
        return !notices.isEmpty();
    }

    @Override
    public void close() {
        open = false;
        pacer.setUrgent(true);
        jobs.forEach(Job::close);
    }
}
