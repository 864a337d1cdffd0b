package io.tarn.objects.mirror;

import static io.tarn.objects.Refusals.refuseUnless;
import static io.tarn.objects.Refusals.repeatOnConflict;

import io.tarn.metadata.Names;
import io.tarn.objects.Formats;
import io.tarn.objects.Managers;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.Pages;
import io.tarn.objects.proto.Mirror;
import io.tarn.objects.remote.Remote;
import io.tarn.objects.remote.Remotes;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Copies to and from external S3 buckets. Any process can manage them, and the namespace's leader does the work. */
public final class Mirrors implements AutoCloseable {
    /** How a mirror is doing. */
    public enum State {
        /** Its last pass left nothing to do. */
        CURRENT,
        /** As {@link #CURRENT}, but for keys that could not be copied. */
        INCOMPLETE,
        /** There are changes, and their pass is not yet due. */
        WAITING,
        COPYING,
        /** Its last attempt failed. */
        FAILING,
        PAUSED
    }

    /**
     * A mirror at one moment.
     *
     * @param mirror its passes name private snapshots, which no user may be shown
     * @param lag how long the oldest change has waited
     */
    public record Status(Mirror mirror, State state, Duration lag) {}

    /** A key that could not be brought up to date. */
    public record Failure(String key, String reason) {}

    private static final Pattern REMOTE_BUCKET = Pattern.compile("[A-Za-z0-9][\\w.-]{1,254}");
    private static final Pattern PREFIX = Pattern.compile("((?!\\.\\.?/)[^/\\p{Cc}]+/)*");
    private static final int MOST_PREFIX_CHARACTERS = 256;
    private static final Duration LONGEST_INTERVAL = Duration.ofDays(366);
    private static final long SHORTEST_POLL_NANOS = Duration.ofMillis(10).toNanos();
    private static final long LONGEST_POLL_NANOS = Duration.ofMillis(500).toNanos();

    private final Remotes remotes;
    private final Targets targets;
    private final Ledger ledger;
    private final LocalEnd local;
    private final Supervisor supervisor;

    public Mirrors(Managers managers, Remotes remotes, ObjectStore store) {
        this.remotes = remotes;
        this.targets = new Targets(managers, remotes);
        this.ledger = new Ledger(managers.namespace().documents());
        this.local = new LocalEnd(managers.namespace());
        this.supervisor = new Supervisor(new Workplace(managers, store, remotes, ledger, local));
    }

    /**
     * Lets this process make passes when it leads. Until then it makes none.
     *
     * @param permitted whether a mirror's creator may still copy its bucket; asked about once a second in each pass
     */
    public void start(Predicate<Mirror> permitted) {
        supervisor.start(permitted);
    }

    /** Takes a draft of its settings, tries the remote, and starts the first pass. The caller checks the rights. */
    public Status add(Mirror draft) {
        check(draft);
        Mirror mirror = draft.toBuilder()
                .setVersion(Formats.VERSION)
                .setId(UUID.randomUUID().toString())
                .setBucketId(local.idOf(draft.getBucket()))
                .setRequests(1)
                .setBehindMillis(System.currentTimeMillis())
                .build();
        checkAgainstOthers(mirror);
        if (mirror.getInward()) {
            remotes.requireReadable(mirror.getRemote(), mirror.getRemoteBucket(), mirror.getPrefix());
        } else {
            remotes.requireWritable(mirror.getRemote(), mirror.getRemoteBucket(), mirror.getPrefix());
        }
        repeatOnConflict(() -> {
            checkAgainstOthers(mirror);
            remotes.retain(mirror.getRemote(), asUser(mirror), ledger.creation(mirror));
        });
        supervisor.wake();
        return statusOf(mirror);
    }

    private static void check(Mirror mirror) {
        Remote.checkName("A mirror's name", mirror.getName());
        String prefix = mirror.getPrefix();
        refuseUnless(
                REMOTE_BUCKET.matcher(mirror.getRemoteBucket()).matches(),
                "The remote's bucket has no valid name. Write REMOTE/BUCKET or REMOTE/BUCKET/FOLDER.");
        refuseUnless(
                prefix.length() <= MOST_PREFIX_CHARACTERS
                        && PREFIX.matcher(prefix).matches(),
                "The prefix is a folder: up to 256 characters that end in '/', with no empty, '.' or '..' part.");
        refuseUnless(
                !mirror.getInward() || !Names.isSnapshot(mirror.getBucket()),
                "A snapshot is read-only. Import into a bucket.");
        refuseUnless(
                LocalEnd.follows(mirror) || (!mirror.getDeletes() && mirror.getIntervalMillis() == 0),
                "A snapshot never changes, so its mirror has no interval and nothing to delete.");
        refuseUnless(
                !LocalEnd.follows(mirror)
                        || (mirror.getIntervalMillis() > 0
                                && mirror.getIntervalMillis() <= LONGEST_INTERVAL.toMillis()),
                "A mirror's interval is above zero and at most a year.");
    }

    private void checkAgainstOthers(Mirror mirror) {
        List<Mirror> others = ledger.list();
        refuseUnless(others.size() < Ledger.MOST_MIRRORS, "A store may have at most 100 mirrors.");
        refuseUnless(
                others.stream().noneMatch(other -> other.getName().equals(mirror.getName())),
                "There is already a mirror named " + mirror.getName() + ". Choose another name.");
        if (!mirror.getInward()) {
            targets.requireFree(mirror);
        }
    }

    /** In order of name. */
    public List<Status> list() {
        return ledger.list().stream().map(this::statusOf).toList();
    }

    public Status get(String name) {
        return statusOf(ledger.get(name));
    }

    /** In key order, read a page at a time. */
    public Stream<Failure> failures(Mirror mirror) {
        return Pages.after("", after -> ledger.uncopied(mirror, after), Failure::key);
    }

    /**
     * Asks for a pass that takes in every change made so far and tries failed keys again, and waits for it.
     *
     * @param watcher is told how it goes, and may throw to end the wait, though not the pass
     * @return as it was at the end of that pass or of an attempt that failed, or once it was paused
     */
    public Status run(String name, Consumer<Status> watcher) {
        Mirror asked = ledger.update(ledger.get(name), (mirror, _) -> {
            refuseUnless(!mirror.getPaused(), "The mirror is paused. First: tarn mirror resume " + name);
            local.require(mirror.build());
            mirror.setRequests(mirror.getRequests() + 1).clearNextAttemptMillis();
        });
        supervisor.wake();
        long start = System.nanoTime();
        while (true) {
            Mirror now = ledger.refresh(asked);
            Status status = statusOf(now);
            if (now.getLast().getRequest() >= asked.getRequests()
                    || now.getPaused()
                    || (now.getFailingMillis() != 0 && now.getErrorMillis() != asked.getErrorMillis())) {
                return status;
            }
            watcher.accept(status);
            LockSupport.parkNanos(
                    Math.clamp((System.nanoTime() - start) / 20, SHORTEST_POLL_NANOS, LONGEST_POLL_NANOS));
        }
    }

    /** A pass under way stops within a second or so, and later goes on from there. */
    public Status pause(String name) {
        return change(name, next -> next.setPaused(true));
    }

    /** From now on it runs with the rights of the one who resumes it. The caller checks them. */
    public Status resume(String name, String creator) {
        return change(name, next -> next.setPaused(false).setCreator(creator));
    }

    private Status change(String name, UnaryOperator<Mirror.Builder> edit) {
        Mirror mirror =
                ledger.update(ledger.get(name), (next, _) -> edit.apply(next).clearNextAttemptMillis());
        supervisor.wake();
        return statusOf(mirror);
    }

    /** What it has copied stays. */
    public void remove(String name) {
        Mirror mirror = ledger.get(name);
        repeatOnConflict(() -> remotes.release(mirror.getRemote(), asUser(mirror), ledger.removal(mirror)));
    }

    private static String asUser(Mirror mirror) {
        return "the mirror " + mirror.getName();
    }

    private Status statusOf(Mirror mirror) {
        long since = mirror.getBehindMillis();
        Duration lag = Duration.ofMillis(since == 0 ? 0 : Math.max(0, System.currentTimeMillis() - since));
        return new Status(mirror, stateOf(mirror), lag);
    }

    private State stateOf(Mirror mirror) {
        if (mirror.getPaused()) {
            return State.PAUSED;
        }
        if (mirror.getFailingMillis() != 0) {
            return State.FAILING;
        }
        if (Supervisor.isAskedFor(mirror)) {
            return State.COPYING;
        }
        if (mirror.getBehindMillis() != 0 || local.hasChanged(mirror)) {
            return State.WAITING;
        }
        return mirror.getUncopied() == 0 ? State.CURRENT : State.INCOMPLETE;
    }

    @Override
    public void close() {
        supervisor.close();
    }
}
