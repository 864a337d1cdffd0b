package io.tarn.objects.backup;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.View;
import io.tarn.metadata.Namespace;
import io.tarn.objects.StoreConfig;
import io.tarn.objects.proto.BackupHeader;
import io.tarn.objects.proto.BackupStatus;
import io.tarn.placement.Safekeeping;
import io.tarn.placement.Safekeeping.Room;
import io.tarn.placement.Shelves;
import io.tarn.placement.wire.ManagerState;
import io.tarn.placement.wire.Shelf;
import io.tarn.placement.wire.ShelvedFile;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides, on the namespace's leader, when to back up, and keeps the copies on the nodes. All that it knows, the next
 * leader learns again from the nodes. Two that overlap waste work, but each tells only of backups that are whole.
 */
final class Keeper {
    private static final Logger LOG = LoggerFactory.getLogger(Keeper.class);
    private static final int KEPT = 2;
    /** However large the metadata, backups take a twentieth of one thread's time for each of their shares. */
    private static final int TIME_PER_WORK = 20;
    /** With one share, twenty million objects take half an hour, and no deleted file could go for that long. */
    private static final int MOST_SHARES = 5;
    /** The changes in the lives of about eight containers, so a few GB of files. */
    private static final int CHANGES_A_SHARE = 40;

    private static final int SLICES_A_LOOK = 100;
    private static final int ATTEMPTS = 4;
    private static final Duration REST_AFTER_FAILURE = Duration.ofSeconds(5);
    private static final Duration LONGEST_SURVEY_INTERVAL = Duration.ofMinutes(1);
    /** Daily, by default. */
    private static final int INTERVALS_A_READ_BACK = 96;

    private final Namespace namespace;
    private final Safekeeping safekeeping;
    private final Dumper dumper;
    private final Shelves shelves;
    private final UUID store;
    private final Duration every;
    private final Duration grace;
    private final Consumer<Runnable> pace;

    private volatile BackupStatus status = BackupStatus.getDefaultInstance();
    private @Nullable BackupHeader newest;
    private boolean lacksCopies;
    private long covered;
    private int shares = 1;
    private long slices;
    private long workNanos;
    private long surveyedAt;
    private long readBackAt = System.nanoTime();
    private long begunAt = System.nanoTime();
    private long triedAt = System.nanoTime();

    /** @param pace runs a slice of work, or throws to end it */
    Keeper(Dumper dumper, Shelves shelves, StoreConfig config, Consumer<Runnable> pace) {
        this.namespace = dumper.namespace();
        this.safekeeping = dumper.safekeeping();
        this.dumper = dumper;
        this.shelves = shelves;
        this.store = namespace.storeId();
        this.every = config.backupEvery();
        this.grace = config.upkeep().grace();
        this.pace = pace;
    }

    BackupStatus status() {
        return status;
    }

    /** Makes a backup if one is due, and returns whether it did. In a hurry, it takes no rest between them. */
    synchronized boolean look(boolean hurry) {
        if (!namespace.leads()) {
            status = BackupStatus.getDefaultInstance();
            return false;
        }
        if (!status.getKnown() || isPast(surveyedAt, every) || isPast(surveyedAt, LONGEST_SURVEY_INTERVAL)) {
            survey();
        }
        long now = System.currentTimeMillis();
        ManagerState state = lookAtBacklog();
        BackupHeader last = newest;
        boolean pressing = last == null
                || lacksCopies
                || status.getFailures() > 0
                || last.getNodesDigest() != state.getNodesDigest()
                || !last.getStoreKey().equals(dumper.storeKey());
        boolean scheduled = false;
        if (last != null) {
            boolean changed = last.getContainersRevision() != state.getRevision()
                    || last.getNamespaceRevision() != namespace.db().read(View::revision);
            scheduled = changed && Math.abs(now - last.getMillis()) >= every.toMillis();
            if (!changed) {
                status = status.toBuilder().setCurrentMillis(now).build();
            }
        }
        boolean due = pressing || scheduled || state.getAwaitsBackup();
        return due && (hurry || hasRested(pressing || scheduled)) && take();
    }

    private ManagerState lookAtBacklog() {
        ManagerState state = safekeeping.cover(covered);
        long waiting = state.getAwaitsBackup() ? state.getLastChange() - covered : 0;
        shares = Math.clamp(1 + waiting / CHANGES_A_SHARE, 1, MOST_SHARES);
        return state;
    }

    private boolean hasRested(boolean needed) {
        Duration work = Duration.ofNanos(workNanos);
        if (status.getFailures() > 0 && !isPast(triedAt, REST_AFTER_FAILURE)) {
            return false;
        }
        // The pacer's rests count too. Files wait out the grace period anyway.
        return (isPast(begunAt, work.multipliedBy(TIME_PER_WORK / shares)) && (needed || isPast(triedAt, grace)))
                || (isPast(triedAt, work) && isPast(triedAt, REST_AFTER_FAILURE) && safekeeping.room(0) != Room.PLENTY);
    }

    private static boolean isPast(long sinceNanos, Duration time) {
        return Duration.ofNanos(System.nanoTime() - sinceNanos).compareTo(time) >= 0;
    }

    private Catalog catalog() {
        return new Catalog(shelves, shelves.list(safekeeping.hosts(true)).values(), store.toString());
    }

    private void survey() {
        Catalog catalog = catalog();
        List<ShelvedFile> copies = catalog.backups.isEmpty()
                ? List.of()
                : catalog.backups.firstEntry().getValue();
        if (isPast(readBackAt, every.multipliedBy(INTERVALS_A_READ_BACK))) {
            readBackAt = System.nanoTime();
            copies = copies.stream().filter(this::isSound).toList();
        }
        BackupHeader found = catalog.header(copies).orElse(null);
        newest = found;
        surveyedAt = System.nanoTime();
        if (found == null) {
            status = status.toBuilder()
                    .setKnown(true)
                    .clearNewestMillis()
                    .clearCopies()
                    .build();
            return;
        }
        // One that a crash left with too few copies must not be the reason for a deletion.
        boolean whole = copies.size() >= found.getCopies();
        if (whole) {
            covered = Math.max(covered, found.getChange());
        }
        lacksCopies = !whole
                || copies.size()
                        < safekeeping.choose(store, found.getParity(), Set.of()).size();
        show(status.toBuilder(), found, copies.size(), copies.getFirst().getBytes());
    }

    private void show(BackupStatus.Builder shown, BackupHeader header, int copies, long bytes) {
        status = shown.setKnown(true)
                .setNewestMillis(header.getMillis())
                .setCurrentMillis(Math.max(header.getMillis(), shown.getCurrentMillis()))
                .setCopies(copies)
                .setBytes(bytes)
                .build();
    }

    private boolean isSound(ShelvedFile copy) {
        long[] rows = {0};
        try (InputStream in = shelves.open(copy)) {
            BackupFile.read(
                    in,
                    (_, _) -> {
                        // Lets a process that is stopping end it.
                        if (++rows[0] % 10_000 == 0) {
                            pace.accept(() -> {});
                        }
                    },
                    BackupFile.SKIP);
            return true;
        } catch (IOException e) {
            LOG.warn("The backup on node {} is replaced: {}", copy.getShelf().getNode(), e.getMessage());
            shelves.delete(copy.getShelf(), copy.getName());
            return false;
        }
    }

    /** Returns false if it failed, and leaves the cause in the status. */
    synchronized boolean take() {
        workNanos = 0;
        begunAt = System.nanoTime();
        try {
            Catalog older = catalog();
            // The copies may share a disk, and the metadata may have grown.
            if (safekeeping.room(2 * status.getBytes() * status.getCopies()) == Room.NONE) {
                prune(older, 1);
            }
            store(older);
            safekeeping.cover(covered);
            prune(older, KEPT - 1);
            return true;
        } catch (StoreException e) {
            failed(String.valueOf(e.getMessage()));
            return false;
        } catch (RuntimeException e) {
            failed(e.toString());
            throw e;
        } finally {
            triedAt = System.nanoTime();
        }
    }

    private void store(Catalog older) {
        int parity = safekeeping.mostParity();
        Set<Integer> avoided = new HashSet<>();
        String causes = "";
        for (int attempt = 1; ; attempt++) {
            List<Shelf> places = safekeeping.choose(store, parity, avoided);
            if (places.size() <= safekeeping.usualParity()) {
                throw new StoreException(
                        Reason.UNAVAILABLE,
                        "A backup needs %d nodes that fail apart, but %d can take one.%s"
                                .formatted(safekeeping.usualParity() + 1, places.size(), causes));
            }
            int avoidedBefore = avoided.size();
            BackupHeader.Builder draft = dumper.begin().setParity(parity).setCopies(places.size());
            try (Shelves.Writer out =
                    shelves.create(places, older.nextName(draft.getChange()), shelf -> avoided.add(shelf.getNode()))) {
                BackupHeader header = dumper.write(draft, out, this::timed);
                long bytes = out.commit();
                newest = header;
                lacksCopies = false;
                covered = Math.max(covered, header.getChange());
                show(BackupStatus.newBuilder(), header, places.size(), bytes);
                return;
            } catch (StoreException e) {
                if (attempt == ATTEMPTS || avoided.size() == avoidedBefore) {
                    throw e;
                }
                causes = " " + e.getMessage();
            }
        }
    }

    private void timed(Runnable slice) {
        if (++slices % SLICES_A_LOOK == 0) {
            lookAtBacklog();
        }
        Consumer<Runnable> runner = slices % shares == 0 ? pace : Runnable::run;
        runner.accept(() -> {
            long start = System.nanoTime();
            slice.run();
            workNanos += System.nanoTime() - start;
        });
    }

    private void prune(Catalog catalog, int kept) {
        catalog.backups.values().stream()
                .skip(kept)
                .flatMap(List::stream)
                .forEach(copy -> shelves.delete(copy.getShelf(), copy.getName()));
    }

    /** Full disks may need the very deletions that wait for a backup. Then the wait is given up. */
    private void failed(String cause) {
        int failures = status.getFailures() + 1;
        if (failures == Backups.FAILURES_TO_REPORT) {
            LOG.warn("The metadata cannot be backed up: {}", cause);
        }
        status = status.toBuilder().setFailures(failures).setFailure(cause).build();
        if (safekeeping.room(0) != Room.NONE) {
            return;
        }
        ManagerState state = safekeeping.cover(covered);
        if (failures > Backups.FAILURES_TO_REPORT && state.getAwaitsBackup()) {
            if (!status.getOutrun()) {
                LOG.warn("The disks are full, so files are deleted although the newest backup needs them");
            }
            covered = Math.max(covered, state.getLastChange());
            status = status.toBuilder().setOutrun(true).build();
        }
    }
}
