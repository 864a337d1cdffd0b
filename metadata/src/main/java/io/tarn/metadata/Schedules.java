package io.tarn.metadata;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Schedule;
import io.tarn.metadata.proto.Snapshot;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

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
                run(schedule.getBucket());
            }
        }
    }

    /** There may be thousands to look through or to delete, so each command deals with one. */
    private void run(String bucket) {
        List<Snapshot> before = log.read(view -> taken(view, bucket));
        log.announce(Command.newBuilder()
                .setRunSchedule(Command.RunSchedule.newBuilder()
                        .setBucket(bucket)
                        .setNewest(before.isEmpty() ? 0 : before.getLast().getId())));
        Schedule schedule = find(bucket);
        if (schedule == null) {
            return;
        }
        List<Snapshot> taken = log.read(view -> taken(view, bucket));
        // Whoever sees a mistaken count and changes or removes the schedule stops the deletions.
        for (int i = 0; i < taken.size() - schedule.getKeep() && schedule.equals(find(bucket)); i++) {
            var _ = new Snapshots(log).deleteIfFree(taken.get(i).getId(), false);
        }
    }

    private @Nullable Schedule find(String bucket) {
        return log.<@Nullable Schedule>read(view -> view.get(Table.SCHEDULE.row(bucket), Schedule.parser()));
    }

    private static List<Snapshot> taken(View view, String bucket) {
        return Snapshots.named(view, bucket + NAME_START, Integer.MAX_VALUE).stream()
                .filter(Snapshot::getScheduled)
                .toList();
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

    static void run(Transaction tx, Command.RunSchedule run) {
        String bucket = run.getBucket();
        Schedule schedule = tx.get(Table.SCHEDULE.row(bucket), Schedule.parser());
        if (schedule == null || !isDue(schedule, tx.timeMillis())) {
            return;
        }
        set(
                tx,
                schedule.toBuilder()
                        .setDueMillis(tx.timeMillis() + schedule.getIntervalMillis())
                        .build());
        Snapshot newest = Snapshots.find(tx, run.getNewest());
        if (newest == null || Snapshots.isOutdated(tx, newest)) {
            Snapshots.create(
                    tx,
                    Snapshot.newBuilder()
                            .setName(Snapshots.timedName(tx, bucket + NAME_START))
                            .setCreator(schedule.getCreator())
                            .setMessage("Scheduled")
                            .setScheduled(true));
        }
    }

    // A due time further off than one interval was set by a clock that has since been corrected.
    private static boolean isDue(Schedule schedule, long nowMillis) {
        long wait = schedule.getDueMillis() - nowMillis;
        return wait <= 0 || wait > schedule.getIntervalMillis();
    }
}
