package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Branch;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Chore;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Point;
import java.util.List;
import java.util.regex.Pattern;

/** Buckets: names for branches. */
public final class Buckets {
    private static final int MAX_BUCKETS_A_PAGE = 10_001;
    private static final Pattern NAME =
            Pattern.compile("(?!.*\\.\\.)(?!\\d+(\\.\\d+){3}$)[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]");
    static final String SNAPSHOT_MARK = "--snap-";

    private final Log log;

    Buckets(Log log) {
        this.log = log;
    }

    public void create(String name) {
        log.submitGrowth(Command.newBuilder().setCreateBucket(name));
    }

    /** It must be empty. Unfinished uploads go with it. */
    public void delete(String name) {
        log.submit(Command.newBuilder().setDeleteBucket(name));
    }

    public Bucket get(String name) {
        return log.read(view -> require(view, name));
    }

    /** In name order, starting after {@code after}. */
    public List<Bucket> list(String prefix, String after, int limit) {
        byte[] from = Listing.start(key(prefix), key(after));
        return log.read(
                view -> Records.under(view, key(prefix), from, Math.min(limit, MAX_BUCKETS_A_PAGE), Bucket.parser()));
    }

    static void create(Transaction tx, String name) {
        checkName(name);
        if (tx.get(key(name)) != null) {
            throw new StoreException(Reason.BUCKET_EXISTS, "The bucket " + name + " already exists.");
        }
        tx.put(
                key(name),
                Bucket.newBuilder()
                        .setName(name)
                        .setId(Table.BUCKET.nextId(tx))
                        .setCreatedMillis(tx.timeMillis())
                        .setBranch(Branches.create(tx, Branch.newBuilder()))
                        .build());
    }

    static void delete(Transaction tx, String name) {
        Bucket bucket = require(tx, name);
        if (Branches.get(tx, bucket.getBranch()).getTotals().getObjects() > 0) {
            throw new StoreException(Reason.BUCKET_NOT_EMPTY, "The bucket " + name + " is not empty.");
        }
        tx.delete(key(name));
        Branches.close(tx, bucket.getBranch());
        Chores.add(tx, Chore.newBuilder().setDropUploadsOfBucket(bucket.getId()));
    }

    static Bucket require(View view, String name) {
        Bucket bucket = view.get(key(name), Bucket.parser());
        if (bucket == null) {
            throw new StoreException(Reason.NO_SUCH_BUCKET, "The specified bucket does not exist.");
        }
        return bucket;
    }

    /** What reads of this name see. */
    static Point pointOf(View view, String name) {
        return view.memo(
                name, Point.class, () -> Branches.head(require(view, name).getBranch()));
    }

    private static void checkName(String name) {
        if (!NAME.matcher(name).matches() || name.contains(SNAPSHOT_MARK)) {
            throw new StoreException(
                    Reason.INVALID_BUCKET_NAME,
                    "A bucket name is 3 to 63 lower-case letters, digits, hyphens and single dots, with a letter or"
                            + " digit at each end. It is not an IP address and does not contain " + SNAPSHOT_MARK
                            + ".");
        }
    }

    private static byte[] key(String name) {
        return Table.BUCKET.key().tail(name.getBytes(UTF_8)).bytes();
    }
}
