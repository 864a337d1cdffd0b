package io.tarn.objects.mirror;

import static io.tarn.objects.Refusals.refuseUnless;

import io.tarn.cluster.StoreException;
import io.tarn.metadata.Snapshots;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.objects.Pages;
import io.tarn.objects.mirror.Transfer.Outcome;
import io.tarn.objects.mirror.Transfer.Task;
import io.tarn.objects.proto.Mirror;
import io.tarn.objects.remote.Remotes;
import java.time.Duration;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One go at a mirror's pass, from wherever the last one stopped.
 *
 * <p>A pass keeps its snapshot until it has finished, however many attempts that takes, so at its end the target holds
 * one moment of the bucket. Progress is saved only if the stored pass is as this attempt left it, which stops an
 * attempt that another leader's has overtaken.
 */
final class Attempt implements Runnable {
    static final Duration LONGEST_WAIT = Duration.ofMinutes(1);

    private static final Logger log = LoggerFactory.getLogger(Attempt.class);
    private static final long SHORTEST_WAIT_MILLIS = 1000;

    private final Workplace at;
    private final Brake brake;
    private final Predicate<Mirror> permitted;
    private Mirror mirror;

    Attempt(Workplace at, Mirror mirror, Predicate<Mirror> permitted) {
        this.at = at;
        this.mirror = mirror;
        this.permitted = permitted;
        this.brake = new Brake(at.managers().pacer());
    }

    /** Any thread may call it. */
    void stop() {
        var _ = brake.pull(new Brake.Stopped());
    }

    @Override
    public void run() {
        try {
            // A user who asked meanwhile is not left waiting for the next tick.
            do {
                begin();
                copy();
                finish();
            } while (Supervisor.isAskedFor(mirror));
        } catch (RuntimeException e) {
            RuntimeException cause = brake.pull(e);
            if (!(cause instanceof Brake.Stopped)) {
                recordFailure(cause);
            }
        }
    }

    private void begin() {
        long now = System.currentTimeMillis();
        boolean follows = LocalEnd.follows(mirror);
        if (!mirror.hasPass()) {
            String snapshot = follows ? Snapshots.privateName(mirror.getBucket()) : mirror.getBucket();
            save(Map.of(), next -> {
                boolean retrying =
                        next.getRequests() > next.getLast().getRequest() || Supervisor.isTimeToRetry(next.build(), now);
                if (retrying || next.getUncopied() == 0) {
                    next.setRetriedMillis(now);
                }
                next.setPass(Mirror.Pass.newBuilder()
                        .setSnapshot(next.getInward() ? "" : snapshot)
                        .setStartedMillis(now)
                        .setRequest(next.getRequests())
                        .setRetrying(retrying && next.getUncopied() > 0));
            });
        }
        if (follows) {
            at.namespace().snapshots().createPrivate(mirror.getPass().getSnapshot());
        }
        requireBucket();
        if (!mirror.getInward()
                && !mirror.hasLast()
                && mirror.getPass().getAfter().isEmpty()) {
            Snapshot all = at.namespace().snapshots().get(mirror.getPass().getSnapshot());
            save(
                    Map.of(),
                    next -> next.getPassBuilder().setTotalBytes(all.getTotals().getBytes()));
        }
    }

    private void copy() {
        try (Transfer transfer = mirror.getInward() ? new Import(at, mirror, brake) : new Export(at, mirror, brake)) {
            Mirror.Pass pass = mirror.getPass();
            if (pass.getRetrying()) {
                Stream<Mirrors.Failure> failures = Pages.after(
                        pass.getAfter(), after -> at.ledger().uncopied(mirror, after), Mirrors.Failure::key);
                work(transfer, failures.map(each -> new Task(each.key(), () -> transfer.retry(each.key()))));
                save(Map.of(), next -> next.getPassBuilder().clearRetrying().clearAfter());
            }
            work(transfer, transfer.tasks(mirror.getPass().getAfter()));
        }
    }

    private void work(Transfer transfer, Stream<Task> tasks) {
        new Crew(transfer, brake).run(tasks.iterator(), this::report);
    }

    private void report(SequencedMap<String, Outcome> done) {
        if (done.isEmpty()) {
            requireStillWanted(at.ledger().refresh(mirror));
        } else {
            save(
                    done,
                    next -> next.clearFailingMillis()
                            .getPassBuilder()
                            .setAfter(done.lastEntry().getKey()));
        }
        requireBucket();
    }

    /** A pass's own reads and writes meet no policy, so it goes on only while its creator could make them all. */
    private void requireBucket() {
        at.local().require(mirror);
        Mirror now = at.ledger().refresh(mirror);
        refuseUnless(
                permitted.test(now),
                "%s is gone, or lacks the right to copy %s. To take the mirror over: tarn mirror resume %s"
                        .formatted(now.getCreator(), now.getBucket(), now.getName()));
    }

    private void finish() {
        at.local().require(mirror);
        boolean changed = LocalEnd.follows(mirror)
                && at.namespace().snapshots().isOutdated(mirror.getPass().getSnapshot());
        save(
                Map.of(),
                next -> next.setLast(
                                next.getPass().toBuilder().clearAfter().setFinishedMillis(System.currentTimeMillis()))
                        .setBehindMillis(changed ? next.getPass().getStartedMillis() : 0)
                        .clearPass()
                        .clearFailingMillis()
                        .clearNextAttemptMillis());
    }

    private void save(Map<String, Outcome> done, Consumer<Mirror.Builder> edit) {
        mirror = at.ledger().update(mirror, (next, changes) -> {
            requireStillWanted(next.build());
            done.forEach((key, outcome) -> {
                at.ledger().note(next, changes, key, outcome.failure());
                Mirror.Pass.Builder pass = next.getPassBuilder();
                pass.setCopied(pass.getCopied() + outcome.copied())
                        .setCopiedBytes(pass.getCopiedBytes() + outcome.bytes())
                        .setDeleted(pass.getDeleted() + outcome.deleted());
            });
            edit.accept(next);
        });
    }

    private void requireStillWanted(Mirror now) {
        if (now.getPaused()
                || !now.getPass().equals(mirror.getPass())
                || !at.namespace().leads()) {
            throw new Brake.Stopped();
        }
    }

    /** The wait before the next attempt is as long as the trouble has lasted, within bounds. */
    private void recordFailure(RuntimeException cause) {
        long now = System.currentTimeMillis();
        String reason = Remotes.reason(cause);
        try {
            Mirror failed = at.ledger().update(mirror, (next, _) -> {
                long since = next.getFailingMillis() == 0 ? now : next.getFailingMillis();
                next.setError(reason)
                        .setErrorMillis(now)
                        .setFailingMillis(since)
                        .setNextAttemptMillis(
                                now + Math.clamp(now - since, SHORTEST_WAIT_MILLIS, LONGEST_WAIT.toMillis()));
            });
            if (failed.getFailingMillis() == now) {
                log.warn("The mirror {} failed, and will be tried again: {}", mirror.getName(), reason);
            }
        } catch (StoreException e) {
            log.debug("The mirror {} was removed, or the namespace is away", mirror.getName(), e);
        }
    }
}
