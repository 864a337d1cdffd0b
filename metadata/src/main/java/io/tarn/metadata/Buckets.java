package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.Key;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Chore;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Snapshot;
import java.util.List;

/** Buckets: names for branches. To a reader, a snapshot is a bucket too. */
public final class Buckets {
    private record BucketName(String name) {}

    private final Log log;

    Buckets(Log log) {
        this.log = log;
    }

    public void create(String name) {
        log.submitGrowth(Command.newBuilder().setCreateBucket(name));
    }

    /** It must have no objects and no snapshots. Its unfinished uploads and its schedule go with it. */
    public void delete(String name) {
        log.submit(Command.newBuilder().setDeleteBucket(name));
    }

    /** A bucket or a snapshot. */
    public Bucket get(String name) {
        return log.read(view -> describe(view, name));
    }

    /** In name order, starting after {@code after}. Snapshots, if the prefix is that of a snapshot's name. */
    public List<Bucket> list(String prefix, String after, int limit) {
        Table table = Names.isSnapshot(prefix) ? Table.SNAPSHOT_NAME : Table.BUCKET;
        byte[] from = Listing.start(table.row(prefix), table.row(after));
        return log.read(view -> Records.keys(view, from, Key.afterPrefix(table.row(prefix)), limit).stream()
                .map(key -> describe(view, new String(Key.tailAt(key, 1), UTF_8)))
                .toList());
    }

    static void create(Transaction tx, String name) {
        create(tx, name, Branch.newBuilder(), 0);
    }

    static void create(Transaction tx, String name, Branch.Builder branch, long origin) {
        Names.checkBucket(name);
        if (tx.get(Table.BUCKET.row(name)) != null) {
            throw new StoreException(Reason.BUCKET_EXISTS, "The bucket " + name + " already exists.");
        }
        save(
                tx,
                Bucket.newBuilder()
                        .setName(name)
                        .setId(Table.BUCKET.nextId(tx))
                        .setCreatedMillis(tx.timeMillis())
                        .setBranch(Branches.create(tx, branch))
                        .setOrigin(origin));
    }

    static void save(Transaction tx, Bucket.Builder bucket) {
        tx.put(Table.BUCKET.row(bucket.getName()), bucket.build());
    }

    static void delete(Transaction tx, String name) {
        Bucket bucket = require(tx, name);
        if (Branches.get(tx, bucket.getBranch()).getTotals().getObjects() > 0) {
            throw new StoreException(Reason.BUCKET_NOT_EMPTY, "The bucket " + name + " is not empty.");
        }
        List<Snapshot> snapshots = Snapshots.named(tx, name + Names.SNAPSHOT_MARK, 1);
        if (!snapshots.isEmpty()) {
            throw new StoreException(
                    Reason.BUCKET_NOT_EMPTY,
                    "The bucket " + name + " still has snapshots, such as "
                            + snapshots.getFirst().getName() + ".");
        }
        tx.delete(Table.BUCKET.row(name));
        tx.delete(Table.SCHEDULE.row(name));
        Branches.close(tx, bucket.getBranch());
        Chores.add(tx, Chore.newBuilder().setDropUploadsOfBucket(bucket.getId()));
    }

    /** A bucket that can be written to. Every write starts here, so none can reach a snapshot. */
    static Bucket require(View view, String name) {
        if (Names.isSnapshot(name)) {
            Snapshots.require(view, name);
            throw new StoreException(
                    Reason.PROTECTED,
                    name + " is a snapshot, and snapshots are read-only. Write to " + Names.bucketOf(name)
                            + ", or make a clone.");
        }
        return view.memo(new BucketName(name), Bucket.class, () -> {
            Bucket bucket = view.get(Table.BUCKET.row(name), Bucket.parser());
            if (bucket == null) {
                throw new StoreException(Reason.NO_SUCH_BUCKET, "The bucket " + name + " does not exist.");
            }
            return bucket;
        });
    }

    /** A snapshot has the id 0, under which there are no uploads. */
    static Bucket describe(View view, String name) {
        if (!Names.isSnapshot(name)) {
            return require(view, name);
        }
        Snapshot snapshot = Snapshots.require(view, name);
        return Bucket.newBuilder()
                .setName(name)
                .setCreatedMillis(snapshot.getCreatedMillis())
                .setBranch(snapshot.getPoint().getBranch())
                .setOrigin(snapshot.getOrigin())
                .build();
    }

    /** What reads of this name see. */
    static Point pointOf(View view, String name) {
        return view.memo(
                name,
                Point.class,
                () -> Names.isSnapshot(name)
                        ? Snapshots.require(view, name).getPoint()
                        : Branches.head(require(view, name).getBranch()));
    }
}
