package io.tarn.metadata;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Schedule;
import io.tarn.metadata.proto.Snapshot;
import java.time.Duration;
import java.util.List;

/** Snapshots taken by the clock. A schedule removes only its own, and never one that is pinned or cited. */
public final class Schedules {
    private static final String NAME_START = Names.SNAPSHOT_MARK + "auto-";
    private static final Duration LONGEST_INTERVAL = Duration.ofDays(366);
    private static final int MOST_KEPT = 10_000;

    private final Log log;

    Schedules(Log log) {
        this.log = log;
    }

    /** Replaces the bucket's schedule. Its first snapshot is due at once. */
    public void set(String bucket, Duration interval, int keep, String creator) {
        if (!interval.isPositive() || interval.compareTo(LONGEST_INTERVAL) > 0 || keep < 1 || keep > MOST_KEPT) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT,
                    "A schedule's interval is above zero and at most a year, and it keeps 1 to 10,000 snapshots.");
        }
        log.submit(Command.newBuilder()
                .setSetSchedule(Schedule.newBuilder()
                        .setBucket(bucket)
                        .setIntervalMillis(interval.toMillis())
                        .setKeep(keep)
                        .setCreator(creator)));
    }

    /** The snapshots that it took stay. */
    public void remove(String bucket) {
        log.submit(Command.newBuilder().setRemoveSchedule(bucket));
    }

    public List<Schedule> list() {
        return log.read(view -> Records.under(view, Table.SCHEDULE.all(), Schedule.parser()));
    }

    public void runDue() {
        for (Schedule schedule : list()) {
            if (isDue(schedule, System.currentTimeMillis())) {
                log.submit(Command.newBuilder().setRunSchedule(schedule.getBucket()));
            }
        }
    }

    static void set(Transaction tx, Schedule schedule) {
        Buckets.require(tx, schedule.getBucket());
        tx.put(Table.SCHEDULE.row(schedule.getBucket()), schedule);
    }

    static void remove(Transaction tx, String bucket) {
        Buckets.require(tx, bucket);
        if (tx.get(Table.SCHEDULE.row(bucket)) == null) {
            throw new StoreException(Reason.INVALID_ARGUMENT, "The bucket " + bucket + " has no schedule.");
        }
        tx.delete(Table.SCHEDULE.row(bucket));
    }

    static void run(Transaction tx, String bucket) {
        Schedule schedule = tx.get(Table.SCHEDULE.row(bucket), Schedule.parser());
        if (schedule == null || !isDue(schedule, tx.timeMillis())) {
            return;
        }
        set(
                tx,
                schedule.toBuilder()
                        .setDueMillis(tx.timeMillis() + schedule.getIntervalMillis())
                        .build());
        List<Snapshot> taken = Snapshots.named(tx, bucket + NAME_START, Integer.MAX_VALUE);
        taken.removeIf(snapshot -> !snapshot.getScheduled());
        if (taken.isEmpty() || changedSince(tx, bucket, taken.getLast().getPoint())) {
            taken.add(Snapshots.create(
                    tx,
                    Snapshot.newBuilder()
                            .setName(Snapshots.timedName(tx, bucket + NAME_START))
                            .setCreator(schedule.getCreator())
                            .setMessage("Scheduled")
                            .setScheduled(true)));
        }
        for (Snapshot old : taken.subList(0, Math.max(0, taken.size() - schedule.getKeep()))) {
            var _ = Snapshots.deleteIfFree(tx, old, false);
        }
    }

    // A due time further off than one interval was set by a clock that has since been corrected.
    private static boolean isDue(Schedule schedule, long nowMillis) {
        long wait = schedule.getDueMillis() - nowMillis;
        return wait <= 0 || wait > schedule.getIntervalMillis();
    }

    private static boolean changedSince(View view, String bucket, Point point) {
        Branch branch = Branches.get(view, Buckets.require(view, bucket).getBranch());
        return branch.getId() != point.getBranch() || branch.getWrittenEpoch() > point.getEpoch();
    }
}
