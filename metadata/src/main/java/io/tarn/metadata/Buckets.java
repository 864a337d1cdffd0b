package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import com.google.protobuf.Parser;
import io.tarn.cluster.Key;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Chore;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.LockDefaults;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Quota;
import io.tarn.metadata.proto.Settings;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.metadata.proto.Totals;
import io.tarn.metadata.proto.Versioning;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Buckets: names for branches. To a reader, a snapshot is a bucket too. */
public final class Buckets {
    private record BucketName(String name) {}

    private final Log log;
    private final BucketSettings settings;

    Buckets(Log log, BucketSettings settings) {
        this.log = log;
        this.settings = settings;
    }

    public void create(String name) {
        create(name, Map.of(), false);
    }

    /** Object Lock turns versioning on too. */
    public void create(String name, Map<String, ByteString> settings, boolean objectLock) {
        log.announceGrowth(Command.newBuilder().setCreateBucket(newBucket(name, settings, objectLock)));
    }

    /** Opaque values by name; for a snapshot, its bucket's. Until they change, each call returns the same map. */
    public Map<String, ByteString> settings(String name) {
        return log.read(view -> settings.of(view, Scope.of(view, name).bucket()).values());
    }

    /** For a setting that holds a record. */
    public static <T> T parseSetting(ByteString value, Parser<T> parser) {
        return View.parse(value.toByteArray(), parser);
    }

    /** The lifecycle rules that a bucket had when it was read, or later ones. */
    public Expiry expiry(Bucket bucket) {
        BucketSettings.Parsed cached = settings.cached(bucket);
        return cached != null
                ? cached.expiry()
                : log.read(view -> settings.of(
                                view, Scope.of(view, bucket.getName()).bucket())
                        .expiry());
    }

    /** Null removes it. */
    public void putSetting(String bucket, String name, @Nullable ByteString value) {
        Command.Configure.Builder change = Command.Configure.newBuilder();
        configure(
                bucket,
                value == null
                        ? change.setRemoveSetting(name)
                        : change.setPutSetting(
                                Command.Constant.newBuilder().setName(name).setValue(value)));
    }

    /** {@code CONFLICT} if it would suspend versioning under Object Lock. */
    public void setVersioning(String bucket, boolean enabled) {
        configure(
                bucket,
                Command.Configure.newBuilder().setVersioning(enabled ? Versioning.ENABLED : Versioning.SUSPENDED));
    }

    /** Turns Object Lock on for good, or changes its defaults. {@code CONFLICT} unless versioning is enabled. */
    public void setObjectLock(String bucket, LockDefaults defaults) {
        configure(bucket, Command.Configure.newBuilder().setObjectLock(defaults));
    }

    private void configure(String bucket, Command.Configure.Builder change) {
        log.announce(Command.newBuilder().setConfigure(change.setBucket(bucket)));
    }

    /** It must have no objects, versions, delete markers or snapshots. Its unfinished uploads and its schedule go with it. */
    public void delete(String name) {
        log.announce(Command.newBuilder().setDeleteBucket(name));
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

    static Command.NewBucket.Builder newBucket(String name, Map<String, ByteString> settings, boolean objectLock) {
        return Command.NewBucket.newBuilder()
                .setName(name)
                .setSettings(Settings.newBuilder().putAllValues(settings))
                .setObjectLock(objectLock);
    }

    static void create(Transaction tx, Command.NewBucket wanted) {
        create(tx, wanted, Branch.newBuilder(), 0);
    }

    static void create(Transaction tx, Command.NewBucket wanted, Branch.Builder branch, long origin) {
        String name = wanted.getName();
        Names.checkBucket(name);
        if (tx.get(Table.BUCKET.row(name)) != null) {
            throw new StoreException(Reason.BUCKET_EXISTS, "The bucket " + name + " already exists.");
        }
        Bucket.Builder bucket = Bucket.newBuilder()
                .setName(name)
                .setId(Table.BUCKET.nextId(tx))
                .setCreatedMillis(tx.timeMillis())
                .setBranch(Branches.create(tx, branch))
                .setOrigin(origin);
        if (wanted.getObjectLock()) {
            bucket.setVersioning(Versioning.ENABLED).setObjectLock(LockDefaults.getDefaultInstance());
        }
        if (wanted.getSettings().getValuesCount() > 0) {
            BucketSettings.change(tx, bucket, settings -> settings.mergeFrom(wanted.getSettings()));
        }
        save(tx, bucket);
    }

    static void configure(Transaction tx, Command.Configure change) {
        Bucket.Builder bucket = require(tx, change.getBucket()).toBuilder();
        switch (change.getChangeCase()) {
            case PUT_SETTING ->
                BucketSettings.change(
                        tx,
                        bucket,
                        settings -> settings.putValues(
                                change.getPutSetting().getName(),
                                change.getPutSetting().getValue()));
            case REMOVE_SETTING ->
                BucketSettings.change(tx, bucket, settings -> settings.removeValues(change.getRemoveSetting()));
            case VERSIONING -> bucket.setVersioning(change.getVersioning());
            case OBJECT_LOCK -> bucket.setObjectLock(change.getObjectLock());
            case QUOTA -> {
                bucket.setQuota(change.getQuota());
                if (change.getQuota().equals(Quota.getDefaultInstance())) {
                    bucket.clearQuota();
                }
            }
            case CHANGE_NOT_SET -> throw new IllegalStateException("unknown change " + change);
        }
        if (bucket.hasObjectLock() && bucket.getVersioning() != Versioning.ENABLED) {
            throw new StoreException(Reason.CONFLICT, "A bucket with Object Lock must have versioning enabled.");
        }
        save(tx, bucket);
    }

    static void save(Transaction tx, Bucket.Builder bucket) {
        tx.put(Table.BUCKET.row(bucket.getName()), bucket.build());
    }

    static void delete(Transaction tx, String name) {
        Bucket bucket = require(tx, name);
        Totals totals = Branches.get(tx, bucket.getBranch()).getTotals();
        if (totals.getObjects() > 0) {
            throw new StoreException(Reason.BUCKET_NOT_EMPTY, "The bucket " + name + " is not empty.");
        }
        if (totals.getVersions() > 0) {
            throw new StoreException(
                    Reason.BUCKET_NOT_EMPTY, "The bucket " + name + " still has older versions or delete markers.");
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
        tx.delete(Table.SETTINGS.row(bucket.getId()));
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

    /** A snapshot has its bucket's configuration, and the id 0, under which there are no uploads. */
    static Bucket describe(View view, String name) {
        if (!Names.isSnapshot(name)) {
            return require(view, name);
        }
        Snapshot snapshot = Snapshots.require(view, name);
        return require(view, Names.bucketOf(name)).toBuilder()
                .clearId()
                .setName(name)
                .setCreatedMillis(snapshot.getCreatedMillis())
                .setBranch(snapshot.getPoint().getBranch())
                .setOrigin(snapshot.getOrigin())
                .build();
    }

    /** What reads of this name see. */
    static Point pointOf(View view, String name) {
        return Scope.of(view, name).point();
    }
}
