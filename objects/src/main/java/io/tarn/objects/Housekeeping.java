package io.tarn.objects;

import io.tarn.cluster.Pacer;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.proto.Notice;
import io.tarn.placement.Placement;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** The store's background work. Each job has its own thread, so that a long copy delays no lease or deletion. */
final class Housekeeping implements AutoCloseable {
    private static final Duration TICK = Duration.ofMillis(500);
    private static final Duration AUDIT_INTERVAL = Duration.ofMinutes(1);
    private static final int NOTICES_A_STEP = 100;

    private final Namespace namespace;
    private final Placement placement;
    private final Pacer pacer;
    private final List<Job> jobs;
    private volatile boolean open = true;
    private volatile boolean flattening;

    Housekeeping(Namespace namespace, Placement placement, WriterLease lease, Pacer pacer, StoreConfig.Upkeep upkeep) {
        this.namespace = namespace;
        this.placement = placement;
        this.pacer = pacer;
        Compactor compactor = new Compactor(namespace, placement, pacer, upkeep);
        Duration scanInterval = TICK.plus(upkeep.settle().dividedBy(3));
        jobs = List.of(
                Job.repeating("lease", TICK, () -> lease.keep(placement::abandonOpenContainers)),
                Job.repeating("sealing", TICK, placement::sealIdle),
                Job.repeating("audit", AUDIT_INTERVAL, placement::audit),
                Job.repeating("schedules", TICK, namespace.schedules()::runDue),
                Job.draining("flattening", scanInterval, this::planFlattening),
                Job.draining("chores", TICK, this::doChore),
                Job.draining("outbox", TICK, this::deliverNotices),
                Job.draining("compaction", scanInterval, () -> compactor.pass(() -> open)),
                Job.draining("containers", TICK, placement::maintain));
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
        AtomicBoolean worked = new AtomicBoolean();
        pacer.run(() -> worked.set(namespace.chores().step()));
        if (worked.get() || !wasFlattening) {
            return worked.get();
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
