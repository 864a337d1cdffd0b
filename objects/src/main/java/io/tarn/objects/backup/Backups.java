package io.tarn.objects.backup;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.Empty;
import com.google.protobuf.Int64Value;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.objects.Job;
import io.tarn.objects.Managers;
import io.tarn.objects.StoreConfig;
import io.tarn.objects.proto.BackupStatus;
import io.tarn.placement.Shelves;
import io.tarn.placement.wire.ShelvedFile;
import java.io.OutputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Backs up the two managers. Any process may ask; the namespace's leader does the work. */
public final class Backups implements AutoCloseable {
    /** One failure may be only a change of leader. */
    static final int FAILURES_TO_REPORT = 2;

    private static final Call<Empty, BackupStatus> STATUS =
            new Call<>("backup.status", Empty.parser(), BackupStatus.parser());
    /** A backup can outlast a call, so the caller repeats a random ticket until it is done. */
    private static final Call<Int64Value, BackupStatus> TAKE =
            new Call<>("backup.take", Int64Value.parser(), BackupStatus.parser());

    private static final Duration TICK = Duration.ofSeconds(1);
    private static final Duration QUIET_START = Duration.ofSeconds(2);
    private static final int MOST_REQUESTS = 8;

    /** A backup, with the numbers of the nodes that have a copy. */
    public record Stored(Instant time, long bytes, List<Integer> nodes) {}

    private final Managers managers;
    private final Dumper dumper;
    private final Shelves shelves;
    private final Keeper keeper;
    private final Job job;
    private final Cache<Long, CompletableFuture<BackupStatus>> requests =
            Caffeine.newBuilder().maximumSize(1000).build();
    private final Semaphore requesting = new Semaphore(MOST_REQUESTS);
    private final Semaphore exporting = new Semaphore(1);
    private volatile boolean closed;

    public Backups(Managers managers, StoreConfig config) {
        this.managers = managers;
        dumper = new Dumper(managers.namespace(), managers.placement().safekeeping());
        dumper.safekeeping().holdDeletions();
        shelves = new Shelves(config.site().network());
        keeper = new Keeper(dumper, shelves, config, this::paceAsLeader);
        managers.namespace().db().serveOnLeader(STATUS, _ -> keeper.status());
        managers.namespace().db().serveOnLeader(TAKE, this::answer);
        long startedAt = System.nanoTime();
        job = Job.repeating("backups", TICK, () -> {
            if (System.nanoTime() - startedAt >= QUIET_START.toNanos()) {
                keeper.look(false);
            }
        });
    }

    private void paceAsLeader(Runnable slice) {
        if (!managers.namespace().leads()) {
            throw new StoreException(Reason.UNAVAILABLE, "The namespace's leader changed during the backup.");
        }
        pace(slice);
    }

    private void pace(Runnable slice) {
        if (closed) {
            throw new StoreException(Reason.UNAVAILABLE, "The server is stopping.");
        }
        managers.pacer().run(slice);
    }

    public BackupStatus status() {
        return managers.namespace().db().callLeader(STATUS, Empty.getDefaultInstance());
    }

    /** A sentence for each thing that an operator should know. */
    public static List<String> problems(BackupStatus status) {
        List<String> problems = new ArrayList<>();
        if (status.getFailures() >= FAILURES_TO_REPORT) {
            problems.add("The last %d backups of the metadata failed, and deleted space waits for one: %s"
                    .formatted(status.getFailures(), status.getFailure()));
        }
        if (status.getOutrun()) {
            problems.add("The disks are full, so files that the newest backup of the metadata needs were deleted.");
        }
        return problems;
    }

    /** Makes a backup on the nodes that holds every write so far. */
    public BackupStatus take() {
        Int64Value ticket = Int64Value.of(ThreadLocalRandom.current().nextLong());
        BackupStatus status;
        do {
            status = managers.namespace().db().callLeader(TAKE, ticket);
        } while (status.getRunning());
        if (status.getFailures() > 0) {
            throw new StoreException(Reason.UNAVAILABLE, "The backup failed: " + status.getFailure());
        }
        return status;
    }

    private BackupStatus answer(Int64Value ticket) {
        return requests.get(ticket.getValue(), _ -> startTaking())
                .copy()
                .completeOnTimeout(BackupStatus.newBuilder().setRunning(true).build(), 5, TimeUnit.SECONDS)
                .join();
    }

    private CompletableFuture<BackupStatus> startTaking() {
        if (!requesting.tryAcquire()) {
            throw new StoreException(Reason.BUSY, "Too many backups are waiting. Try again.");
        }
        return CompletableFuture.supplyAsync(
                        () -> {
                            synchronized (keeper) {
                                keeper.take();
                                return keeper.status();
                            }
                        },
                        Thread.ofPlatform().name("backup-request").daemon()::start)
                .whenComplete((_, _) -> requesting.release());
    }

    /** Rotates the master key, and keeps the old one until there is a backup that does not need it. */
    public String rotateMasterKey() {
        return managers.keyring().rotateMasterKey(() -> {
            try {
                take();
            } catch (StoreException e) {
                throw new StoreException(
                        e.reason(),
                        "The master key was rotated, but keep the old one: the newest backup needs it. "
                                + e.getMessage());
            }
        });
    }

    /** Those on the nodes that answer, the newest first. */
    public List<Stored> list() {
        Catalog catalog = new Catalog(
                shelves,
                shelves.list(dumper.safekeeping().hosts(true)).values(),
                managers.namespace().storeId().toString());
        List<Stored> stored = new ArrayList<>();
        for (List<ShelvedFile> copies : catalog.backups.values()) {
            List<Integer> nodes = copies.stream()
                    .map(copy -> copy.getShelf().getNode())
                    .sorted()
                    .toList();
            catalog.header(copies)
                    .ifPresent(header -> stored.add(new Stored(
                            Instant.ofEpochMilli(header.getMillis()),
                            copies.getFirst().getBytes(),
                            nodes)));
        }
        return stored;
    }

    /** Writes a new backup to the stream, and returns its moment. It needs no capacity node. */
    public Instant export(OutputStream out) {
        if (!exporting.tryAcquire()) {
            throw new StoreException(Reason.BUSY, "This server is sending another backup. Try again after it.");
        }
        try {
            return Instant.ofEpochMilli(
                    dumper.write(dumper.begin(), out, this::pace).getMillis());
        } finally {
            exporting.release();
        }
    }

    /** Makes the backups that are due, and the deletions that waited for them. */
    public void settle() {
        for (boolean busy = true; busy; ) {
            busy = keeper.look(true);
            while (managers.placement().maintain()) {
                busy = true;
            }
        }
    }

    @Override
    public void close() {
        closed = true;
        job.close();
    }
}
