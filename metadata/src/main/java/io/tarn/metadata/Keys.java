package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Deletion;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.Point;
import io.tarn.metadata.proto.Result;
import io.tarn.metadata.proto.StoredObject;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Objects by name. Conditions are decided in the same step as the write. */
public final class Keys {
    private final Log log;
    private final PartLists partLists;

    Keys(Log log, PartLists partLists) {
        this.log = log;
        this.partLists = partLists;
    }

    /** Without quotes. */
    public static String etag(StoredObject object) {
        String digest = HexFormat.of().formatHex(object.getMd5().toByteArray());
        return object.getPartCount() == 0 ? digest : digest + "-" + object.getPartCount();
    }

    public StoredObject get(String bucket, String key) {
        return log.read(view -> require(view, bucket, key));
    }

    /** Looks an object up, and lets the caller find its bytes as they are at the same moment. */
    public <T extends @Nullable Object> T locate(String bucket, String key, Function<Located, T> reader) {
        return log.read(view -> reader.apply(new Located(view, require(view, bucket, key), partLists)));
    }

    /** Lends the reader a way to look up any number of keys, all at one moment. It gives null for a missing one. */
    public <T extends @Nullable Object> T locateMany(
            String bucket, Function<Function<String, @Nullable Located>, T> reader) {
        return log.read(view -> {
            Point point = Buckets.pointOf(view, bucket);
            return reader.apply(key -> {
                StoredObject object = Rows.find(view, point, key.getBytes(UTF_8));
                return object == null ? null : new Located(view, object, partLists);
            });
        });
    }

    public Listing<StoredObject> list(String bucket, Listing.Query query) {
        byte[] prefix = query.prefix().getBytes(UTF_8);
        byte[] from = Listing.start(prefix, query.after().getBytes(UTF_8));
        return log.read(view -> {
            try (Walk walk = new Walk(view, Buckets.pointOf(view, bucket), from, Layers.endOf(prefix))) {
                return Listing.of(query, walk);
            }
        });
    }

    /** Throws what a write to this key would throw now, so that a doomed upload can be refused before its body. */
    public void checkWritable(String bucket, String key, Condition condition) {
        log.read(view -> {
            Bucket found = Buckets.require(view, bucket);
            if (!condition.equals(Condition.getDefaultInstance())) {
                check(condition, Rows.find(view, Branches.head(found.getBranch()), key.getBytes(UTF_8)));
            }
            return found;
        });
    }

    /** Publishes synced bytes under a name. The object's blob and time are filled in. */
    public void put(String bucket, String key, StoredObject object, List<Extent> extents, Condition condition) {
        log.submitGrowth(Command.newBuilder()
                .setPut(putCommand(bucket, key, object, condition).addAllExtents(extents)));
    }

    /**
     * Gives the source's bytes a second name.
     *
     * @param source as the caller read it: {@code CONFLICT} if it has changed since
     * @param copy the source with the headers and checksum that the copy should have
     */
    public StoredObject copy(
            String sourceBucket,
            String sourceKey,
            StoredObject source,
            String bucket,
            String key,
            StoredObject copy,
            Condition condition) {
        return log.submitGrowth(Command.newBuilder()
                        .setCopy(Command.Copy.newBuilder()
                                .setSourceBucket(sourceBucket)
                                .setSourceKey(sourceKey)
                                .setSource(source)
                                .setTo(putCommand(bucket, key, copy, condition))))
                .getObject();
    }

    /** Returns the positions of the deletions that were left undone because their ETag did not match. */
    public List<Integer> delete(String bucket, List<Deletion> deletions) {
        return log.submit(Command.newBuilder()
                        .setDelete(Command.Delete.newBuilder().setBucket(bucket).addAllDeletions(deletions)))
                .getPositions()
                .getPositionsList();
    }

    private static Command.Put.Builder putCommand(String bucket, String key, StoredObject object, Condition condition) {
        return Command.Put.newBuilder()
                .setBucket(bucket)
                .setKey(key)
                .setObject(object)
                .setCondition(condition);
    }

    static void put(Transaction tx, Command.Put put) {
        long blob = Blobs.create(tx, put.getExtentsList());
        StoredObject.Builder object = put.getObject().toBuilder()
                .setBlob(blob)
                .clearInputs()
                .addAllInputs(Citations.resolve(tx, put.getObject().getHeadersList()));
        publish(tx, put.getBucket(), put.getKey(), object, put.getCondition());
    }

    static StoredObject copy(Transaction tx, Command.Copy copy) {
        StoredObject source = require(tx, copy.getSourceBucket(), copy.getSourceKey());
        if (!source.equals(copy.getSource())) {
            throw new StoreException(Reason.CONFLICT, "The source changed while it was being copied.");
        }
        Command.Put to = copy.getTo();
        StoredObject.Builder object = source.toBuilder()
                .clearUploadId()
                .setChecksum(to.getObject().getChecksum())
                .clearHeaders()
                .addAllHeaders(to.getObject().getHeadersList());
        // A copy was trained on what its source was, even if those names have since been deleted or reused.
        if (!Citations.names(object.getHeadersList()).equals(Citations.names(source.getHeadersList()))) {
            object.clearInputs().addAllInputs(Citations.resolve(tx, object.getHeadersList()));
        }
        return publish(tx, to.getBucket(), to.getKey(), object, to.getCondition());
    }

    static StoredObject publish(
            Transaction tx, String bucket, String key, StoredObject.Builder draft, Condition condition) {
        StoredObject object = draft.setModifiedSeconds(tx.timeMillis() / 1000).build();
        new Rows(Buckets.require(tx, bucket).getBranch(), key.getBytes(UTF_8)).write(tx, before -> {
            check(condition, before);
            return object;
        });
        return object;
    }

    static Result.Positions delete(Transaction tx, Command.Delete delete) {
        long branch = Buckets.require(tx, delete.getBucket()).getBranch();
        Result.Positions.Builder unmatched = Result.Positions.newBuilder();
        for (int i = 0; i < delete.getDeletionsCount(); i++) {
            Deletion deletion = delete.getDeletions(i);
            byte[] key = deletion.getKeyBytes().toByteArray();
            StoredObject present = deletion.getEtagsCount() == 0 ? null : Rows.find(tx, Branches.head(branch), key);
            if (present != null && !matches(deletion.getEtagsList(), present)) {
                unmatched.addPositions(i);
            } else {
                new Rows(branch, key).write(tx, _ -> null);
            }
        }
        return unmatched.build();
    }

    static @Nullable StoredObject find(View view, String bucket, String key) {
        return Rows.find(view, Buckets.pointOf(view, bucket), key.getBytes(UTF_8));
    }

    static StoredObject require(View view, String bucket, String key) {
        StoredObject object = find(view, bucket, key);
        if (object == null) {
            throw noSuchKey();
        }
        return object;
    }

    private static void check(Condition condition, @Nullable StoredObject present) {
        boolean mustMatch = condition.getEtagsCount() > 0;
        if (present == null && mustMatch) {
            throw noSuchKey();
        }
        if (present != null && (condition.getAbsent() || (mustMatch && !matches(condition.getEtagsList(), present)))) {
            throw new StoreException(
                    Reason.PRECONDITION_FAILED, "At least one of the pre-conditions you specified did not hold.");
        }
    }

    private static boolean matches(List<String> etags, StoredObject object) {
        return etags.contains("*") || etags.contains(etag(object));
    }

    private static StoreException noSuchKey() {
        return new StoreException(Reason.NO_SUCH_KEY, "The specified key does not exist.");
    }
}
