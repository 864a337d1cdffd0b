package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.Key;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Hold;
import io.tarn.metadata.proto.Pin;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Snapshot;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Snapshots: names for held epochs. Taking one writes a handful of rows, whatever the bucket holds.
 *
 * <p>Tarn's own work takes <em>private</em> ones. Their names cannot be guessed and are in no listing, and they do not
 * keep their bucket from being deleted. Whoever takes one must delete it.
 */
public final class Snapshots {
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd-HHmmss", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final int CITERS_NAMED = 10;
    private static final String PRIVATE_MARK = Names.SNAPSHOT_MARK + "_";

    private final Log log;

    Snapshots(Log log) {
        this.log = log;
    }

    /** The name is {@code BUCKET--snap-NAME}. */
    public Snapshot create(String name, String creator, String message) {
        Names.checkSnapshot(name);
        return log.announceGrowth(Command.newBuilder()
                        .setCreateSnapshot(Snapshot.newBuilder()
                                .setName(name)
                                .setCreator(creator)
                                .setMessage(message)))
                .getSnapshot();
    }

    /** A new name for {@link #createPrivate}. Show it to no user. */
    public static String privateName(String bucket) {
        return bucket + PRIVATE_MARK + UUID.randomUUID();
    }

    /** Takes it, unless it is there already. Also on a full disk, where it lets the one before it go. */
    public void createPrivate(String name) {
        if (log.read(view -> find(view, name) == null)) {
            log.announce(
                    Command.newBuilder().setCreateSnapshot(Snapshot.newBuilder().setName(name)));
        }
    }

    /** Of all buckets, deleted ones too. */
    public List<Snapshot> listPrivate() {
        return log.read(view -> under(view, privateNames().bytes(), Integer.MAX_VALUE));
    }

    /** Whether its bucket may have changed since it was taken. Costs a few lookups. */
    public boolean isOutdated(String name) {
        return log.read(view -> isOutdated(view, require(view, name)));
    }

    static boolean isOutdated(View view, Snapshot snapshot) {
        Bucket bucket = Buckets.require(view, Names.bucketOf(snapshot.getName()));
        Point point = snapshot.getPoint();
        return bucket.getBranch() != point.getBranch()
                || Branches.get(view, bucket.getBranch()).getWrittenEpoch() > point.getEpoch();
    }

    static boolean isPrivate(String name) {
        return name.contains(PRIVATE_MARK);
    }

    /** Under a byte that UTF-8 never has, so that no prefix of a user's reaches them. */
    private static Key privateNames() {
        return Table.SNAPSHOT_NAME.key().tail(new byte[] {(byte) 0xfe});
    }

    private static byte[] nameRow(String name) {
        return isPrivate(name) ? privateNames().tail(name.getBytes(UTF_8)).bytes() : Table.SNAPSHOT_NAME.row(name);
    }

    /** {@code PROTECTED} if it is pinned; {@code CONFLICT}, naming the objects, if it is cited. */
    public void delete(String name, boolean evenIfCited) {
        StoreException obstacle = deleteIfFree(get(name).getId(), evenIfCited);
        if (obstacle != null) {
            throw obstacle;
        }
    }

    /**
     * Returns what prevents it, or null once it is gone. The search for objects that cite it can be long, so it runs
     * out here, where it holds up no writer, and runs again if one was written meanwhile.
     */
    @Nullable
    StoreException deleteIfFree(long id, boolean evenIfCited) {
        while (true) {
            Snapshot snapshot = log.<@Nullable Snapshot>read(view -> find(view, id));
            StoreException obstacle = snapshot == null
                    ? null
                    : log.<@Nullable StoreException>read(view -> obstacle(view, snapshot, evenIfCited));
            if (snapshot == null || obstacle != null) {
                return obstacle;
            }
            log.announce(Command.newBuilder()
                    .setDeleteSnapshot(Command.DeleteSnapshot.newBuilder()
                            .setId(id)
                            .setEvenIfCited(evenIfCited)
                            .setTimesCited(snapshot.getTimesCited())));
        }
    }

    public Snapshot get(String name) {
        return log.read(view -> require(view, name));
    }

    /** Oldest first. A bucket that does not exist has none. */
    public List<Snapshot> list(String bucket) {
        return log.read(view -> named(view, bucket + Names.SNAPSHOT_MARK, Integer.MAX_VALUE));
    }

    /** The size of the objects that nothing else refers to. Costs as much as a diff with its neighbours. */
    public long bytesFreedByDeleting(Snapshot snapshot) {
        return log.read(
                view -> find(view, snapshot.getId()) == null ? 0 : Sweeping.bytesOnlySeenBy(view, snapshot.getPoint()));
    }

    static Snapshot create(Transaction tx, Snapshot.Builder snapshot) {
        String name = snapshot.getName();
        if (!isPrivate(name)) {
            Names.checkSnapshot(name);
        }
        Names.checkText("message", snapshot.getMessage());
        Bucket bucket = Buckets.require(tx, Names.bucketOf(name));
        if (tx.get(nameRow(name)) != null) {
            throw new StoreException(Reason.BUCKET_EXISTS, "The snapshot " + name + " already exists.");
        }
        snapshot.setId(Table.SNAPSHOT.nextId(tx))
                .setBucketId(bucket.getId())
                .setOrigin(bucket.getOrigin())
                .setCreatedMillis(tx.timeMillis())
                .setTotals(Branches.get(tx, bucket.getBranch()).getTotals())
                .setPoint(Branches.endEpoch(tx, bucket.getBranch()));
        Branches.changeHold(tx, snapshot.getPoint(), hold -> hold.setSnapshot(snapshot.getId()));
        tx.put(Table.SNAPSHOT.row(snapshot.getId()), snapshot.build());
        tx.put(nameRow(name), Table.encode(snapshot.getId()));
        return snapshot.build();
    }

    /** A name that is not taken: the given start, then the time. */
    static String timedName(Transaction tx, String start) {
        String timed = start + STAMP.format(Instant.ofEpochMilli(tx.timeMillis()));
        String name = timed;
        for (int repeat = 2; tx.get(Table.SNAPSHOT_NAME.row(name)) != null; repeat++) {
            name = timed + "-" + repeat;
        }
        return name;
    }

    /** The only way that a snapshot ends. Does nothing if it is pinned, or has been cited since the caller looked. */
    static void delete(Transaction tx, Command.DeleteSnapshot delete) {
        Snapshot snapshot = find(tx, delete.getId());
        if (snapshot != null
                && Pins.standing(tx, snapshot.getName()).isEmpty()
                && (delete.getEvenIfCited() || snapshot.getTimesCited() == delete.getTimesCited())) {
            tx.delete(Table.SNAPSHOT.row(snapshot.getId()));
            tx.delete(nameRow(snapshot.getName()));
            Branches.changeHold(tx, snapshot.getPoint(), Hold.Builder::clearSnapshot);
        }
    }

    static void countCitation(Transaction tx, long id) {
        Snapshot snapshot = find(tx, id);
        if (snapshot != null) {
            tx.put(
                    Table.SNAPSHOT.row(id),
                    snapshot.toBuilder()
                            .setTimesCited(snapshot.getTimesCited() + 1)
                            .build());
        }
    }

    private static @Nullable StoreException obstacle(View view, Snapshot snapshot, boolean evenIfCited) {
        List<Pin> pins = Pins.standing(view, snapshot.getName());
        if (!pins.isEmpty()) {
            Pin pin = pins.getFirst();
            return new StoreException(
                    Reason.PROTECTED,
                    snapshot.getName() + " is pinned (pin " + pin.getId() + ", by "
                            + pin.getPinned().getBy() + ": " + pin.getPinned().getReason()
                            + "). Release its pins first.");
        }
        List<Citations.Citer> citers =
                evenIfCited ? List.of() : new Citations(view).citers(snapshot.getId(), CITERS_NAMED + 1);
        if (citers.isEmpty()) {
            return null;
        }
        String named = citers.stream()
                .limit(CITERS_NAMED)
                .map(citer -> "s3://" + citer.bucket() + "/" + citer.key()
                        + (citer.version() == null ? "" : "?versionId=" + citer.version()))
                .collect(Collectors.joining(", "));
        return new StoreException(
                Reason.CONFLICT,
                snapshot.getName() + " is an input of " + named + (citers.size() > CITERS_NAMED ? " and more" : "")
                        + ". Delete those first, or force it with: tarn snapshot delete --force");
    }

    static @Nullable Snapshot find(View view, long id) {
        return view.get(Table.SNAPSHOT.row(id), Snapshot.parser());
    }

    static @Nullable Snapshot find(View view, String name) {
        byte[] id = view.get(nameRow(name));
        return id == null ? null : find(view, Table.decode(id));
    }

    static Snapshot require(View view, String name) {
        Snapshot snapshot = find(view, name);
        if (snapshot == null) {
            throw new StoreException(Reason.NO_SUCH_BUCKET, "The snapshot " + name + " does not exist.");
        }
        return snapshot;
    }

    /** Up to {@code limit} of those whose names start so, oldest first. */
    static List<Snapshot> named(View view, String start, int limit) {
        return under(view, Table.SNAPSHOT_NAME.row(start), limit);
    }

    private static List<Snapshot> under(View view, byte[] prefix, int limit) {
        return Records.collect(view, prefix, Key.afterPrefix(prefix), limit, row -> Table.decode(row.value())).stream()
                .sorted()
                .map(id -> Records.require(view, Table.SNAPSHOT.row(id), Snapshot.parser()))
                .toList();
    }
}
