package io.tarn.objects.mirror;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.objects.Job;
import io.tarn.objects.proto.Mirror;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * On the namespace's leader, notices changes, starts the passes that are due, and deletes what no mirror needs.
 *
 * <p>A mirror records a snapshot's name before it takes it. So a private snapshot that no mirror names is garbage,
 * whatever crashed when.
 */
final class Supervisor implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Supervisor.class);
    private static final Duration TICK = Duration.ofMillis(250);
    private static final Duration RETRY_INTERVAL = Duration.ofMinutes(15);

    private record Running(Attempt attempt, Thread thread) {}

    private final Workplace at;
    private final Map<String, Running> running = new ConcurrentHashMap<>();
    private final Job job;
    private volatile boolean open = true;
    private volatile @Nullable Predicate<Mirror> permitted;

    Supervisor(Workplace at) {
        this.at = at;
        this.job = Job.draining("mirrors", TICK, this::step);
    }

    void start(Predicate<Mirror> permitted) {
        this.permitted = permitted;
    }

    /** Spares a user's request the wait for the next tick, if this process leads. */
    void wake() {
        try {
            job.step();
        } catch (StoreException e) {
            log.debug("The next tick will try again", e);
        }
    }

    private boolean step() {
        if (!open || !at.namespace().leads()) {
            return false;
        }
        running.values().removeIf(each -> !each.thread().isAlive());
        List<Snapshot> snapshots = at.namespace().snapshots().listPrivate();
        List<Mirror> mirrors = at.ledger().list();
        for (Mirror mirror : mirrors) {
            try {
                tend(mirror);
            } catch (StoreException e) {
                // Unless it was removed just now.
                if (e.reason() != Reason.INVALID_ARGUMENT) {
                    throw e;
                }
            }
        }
        Set<String> needed = mirrors.stream()
                .flatMap(mirror -> Stream.of(mirror.getLast(), mirror.getPass()))
                .map(Mirror.Pass::getSnapshot)
                .collect(Collectors.toSet());
        snapshots.stream()
                .map(Snapshot::getName)
                .filter(name -> !needed.contains(name))
                .forEach(name -> at.namespace().snapshots().delete(name, true));
        return at.ledger().sweep();
    }

    private void tend(Mirror mirror) {
        if (running.containsKey(mirror.getId())) {
            return;
        }
        long now = System.currentTimeMillis();
        if ((LocalEnd.follows(mirror) || isAskedFor(mirror)) && at.local().isGone(mirror)) {
            giveUp(mirror, now);
            return;
        }
        if (mirror.getBehindMillis() == 0 && at.local().hasChanged(mirror)) {
            mirror = at.ledger().update(mirror, (next, _) -> next.setBehindMillis(now));
        }
        Predicate<Mirror> rights = permitted;
        if (rights != null && isDue(mirror, now)) {
            Attempt attempt = new Attempt(at, mirror, rights);
            running.put(
                    mirror.getId(),
                    new Running(attempt, Thread.ofVirtual().name("mirror").start(attempt)));
        }
    }

    /** Lets go of its snapshots, which would keep a deleted bucket's bytes. */
    private void giveUp(Mirror mirror, long now) {
        String error = LocalEnd.goneMessage(mirror);
        if (mirror.hasPass() || mirror.hasLast() || !mirror.getError().equals(error)) {
            at.ledger()
                    .update(
                            mirror,
                            (next, _) -> next.clearPass()
                                    .clearLast()
                                    .setError(error)
                                    .setErrorMillis(now)
                                    .setFailingMillis(now));
        }
    }

    /** Whether a pass is under way, or a user waits for one. */
    static boolean isAskedFor(Mirror mirror) {
        return mirror.hasPass() || mirror.getRequests() > mirror.getLast().getRequest();
    }

    /** A retry is a whole pass, with its overwrites and deletes, so it keeps the mirror's interval too. */
    static boolean isTimeToRetry(Mirror mirror, long now) {
        return !mirror.getInward()
                && mirror.getUncopied() > 0
                && hasPassed(mirror.getRetriedMillis(), RETRY_INTERVAL.toMillis(), now)
                && hasPassed(mirror.getLast().getStartedMillis(), mirror.getIntervalMillis(), now);
    }

    private static boolean isDue(Mirror mirror, long now) {
        long wait = mirror.getNextAttemptMillis() - now;
        if (mirror.getPaused() || (wait > 0 && wait <= Attempt.LONGEST_WAIT.toMillis())) {
            return false;
        }
        return isAskedFor(mirror)
                || isTimeToRetry(mirror, now)
                || (mirror.getBehindMillis() != 0
                        && hasPassed(mirror.getLast().getStartedMillis(), mirror.getIntervalMillis(), now));
    }

    /** A time in the future was set by a clock that has since been corrected. */
    private static boolean hasPassed(long since, long interval, long now) {
        return now - since >= interval || now < since;
    }

    @Override
    public void close() {
        open = false;
        job.close();
        // Waits for a step that a user's request has begun.
        job.step();
        running.values().forEach(each -> each.attempt().stop());
        try {
            for (Running each : running.values()) {
                while (!each.thread().join(TICK)) {
                    at.remotes().hangUp();
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
