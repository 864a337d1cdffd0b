package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Deleted;
import io.tarn.metadata.proto.Deletion;
import io.tarn.metadata.proto.Expired;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.LegalHold;
import io.tarn.metadata.proto.Retention;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Tag;
import io.tarn.metadata.proto.Tags;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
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

    /** What S3 calls a version: "null" for one written while versioning was off. */
    public static String versionOf(StoredObject object) {
        return object.getVersionId().isEmpty() ? VersionKeys.NULL_ID : object.getVersionId();
    }

    public static boolean isLatest(StoredObject version) {
        return version.getNoncurrentSeconds() == 0;
    }

    /** Whether any version could have this id. */
    public static boolean isVersionId(String id) {
        return id.equals(VersionKeys.NULL_ID) || VersionKeys.sequenceOf(id) >= 0;
    }

    /** Stands for a version in {@link #listVersions}, even after it has been deleted. Its id, but for a null version. */
    public static String positionOf(StoredObject version) {
        return version.getSequence() == 0
                ? VersionKeys.NULL_ID
                : VersionKeys.newId(version.getSequence(), version.getModifiedSeconds());
    }

    public StoredObject get(String bucket, String key) {
        return get(bucket, key, null);
    }

    /** Here and below, no version means the latest. A delete marker or an unknown version is {@code NO_SUCH_KEY}. */
    public StoredObject get(String bucket, String key, @Nullable String version) {
        return locate(bucket, key, version, Located::object);
    }

    /** Unlike {@link #get}, also gives delete markers, and null if there is nothing. */
    public @Nullable StoredObject find(String bucket, String key, @Nullable String version) {
        return log.<@Nullable StoredObject>read(
                view -> Versions.of(view, bucket, key).find(version));
    }

    public <T extends @Nullable Object> T locate(String bucket, String key, Function<Located, T> reader) {
        return locate(bucket, key, null, reader);
    }

    /** Looks an object up, and lets the caller find its bytes as they are at the same moment. */
    public <T extends @Nullable Object> T locate(
            String bucket, String key, @Nullable String version, Function<Located, T> reader) {
        return log.read(view -> {
            Scope scope = Scope.of(view, bucket);
            return reader.apply(
                    new Located(view, scope.bucket(), new Versions(view, scope, key).require(version), partLists));
        });
    }

    /** Lends the reader a way to look up any number of keys, all at one moment. It gives null for a missing one. */
    public <T extends @Nullable Object> T locateMany(
            String bucket, Function<Function<String, @Nullable Located>, T> reader) {
        return log.read(view -> {
            Scope scope = Scope.of(view, bucket);
            return reader.apply(key -> {
                StoredObject object = new Versions(view, scope, key).current();
                return object == null ? null : new Located(view, scope.bucket(), object, partLists);
            });
        });
    }

    /** Current objects. */
    public Listing<StoredObject> list(String bucket, Listing.Query query) {
        byte[] prefix = query.prefix().getBytes(UTF_8);
        byte[] from = Listing.start(prefix, query.after().getBytes(UTF_8));
        return log.read(view -> {
            Scope scope = Scope.of(view, bucket);
            try (Walk walk = new Walk(view, scope.point(), from, Layers.endOf(prefix))) {
                return Listing.of(query, walk, scope::show);
            }
        });
    }

    /**
     * Versions and delete markers, by key and then newest first.
     *
     * @param afterVersion if not empty, the page starts with the older versions of the query's {@code after} key
     */
    public Listing<StoredObject> listVersions(String bucket, Listing.Query query, String afterVersion) {
        return log.read(view -> {
            try (VersionWalk walk = new VersionWalk(view, Scope.of(view, bucket), query, afterVersion)) {
                return Listing.of(query, walk, UnaryOperator.identity());
            }
        });
    }

    /** Throws what a write to this key would throw now, so that a doomed upload can be refused before its body. */
    public Bucket checkWritable(String bucket, String key, Condition condition) {
        return checkWritable(bucket, key, condition, 0);
    }

    /** Likewise, for an object of at least this size. */
    public Bucket checkWritable(String bucket, String key, Condition condition, long size) {
        return log.read(view -> {
            Bucket found = Buckets.require(view, bucket);
            if (!condition.equals(Condition.getDefaultInstance())) {
                check(condition, Rows.find(view, Branches.head(found.getBranch()), key.getBytes(UTF_8)));
            }
            Quotas.checkRoomForObject(view, found, key, size);
            return found;
        });
    }

    /** Publishes synced bytes under a name. Returns the draft with its blob, time, version and retention filled in. */
    public StoredObject put(String bucket, String key, StoredObject draft, List<Extent> extents, Condition condition) {
        return log.submitGrowth(Command.newBuilder()
                        .setPut(putCommand(bucket, key, draft, condition).addAllExtents(extents)))
                .getObject();
    }

    /**
     * Gives the source's bytes a second name.
     *
     * @param source any version, as the caller read it: {@code CONFLICT} if it has changed since
     * @param copy a draft of all that the copy should have but for its bytes, size, ETag, compression and encryption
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

    /** Returns what came of each. */
    public List<Deleted> delete(String bucket, List<Deletion> deletions) {
        return log.submit(Command.newBuilder()
                        .setDelete(Command.Delete.newBuilder().setBucket(bucket).addAllDeletions(deletions)))
                .getOutcomes()
                .getOutcomesList();
    }

    /** Deletes those that are unlocked and still as they were judged, if the bucket's settings are still the same. */
    void expire(Bucket bucket, List<Expired> expired) {
        log.submit(Command.newBuilder()
                .setExpire(Command.Expire.newBuilder()
                        .setBucket(bucket.getName())
                        .setSettingsRevision(bucket.getSettingsRevision())
                        .addAllExpired(expired)));
    }

    /** This and the next three change a version in place: {@code CONFLICT} unless it is still as the caller read it. */
    public StoredObject setAccess(String bucket, String key, StoredObject version, ByteString access) {
        return amend(bucket, key, version, Command.Amend.newBuilder().setAccess(access));
    }

    public StoredObject setTags(String bucket, String key, StoredObject version, List<Tag> tags) {
        return amend(
                bucket,
                key,
                version,
                Command.Amend.newBuilder().setTags(Tags.newBuilder().addAllTags(tags)));
    }

    public StoredObject setLegalHold(String bucket, String key, StoredObject version, boolean on) {
        return amend(bucket, key, version, Command.Amend.newBuilder().setLegalHold(on ? LegalHold.ON : LegalHold.OFF));
    }

    /** A retention with no mode removes it. {@code PROTECTED} if that would weaken one that stands. */
    public StoredObject setRetention(
            String bucket, String key, StoredObject version, Retention retention, boolean bypassGovernance) {
        return amend(
                bucket,
                key,
                version,
                Command.Amend.newBuilder().setRetention(retention).setBypassGovernance(bypassGovernance));
    }

    private StoredObject amend(String bucket, String key, StoredObject version, Command.Amend.Builder amend) {
        return log.submit(Command.newBuilder()
                        .setAmend(amend.setVersion(version).setBucket(bucket).setKey(key)))
                .getObject();
    }

    private static Command.Put.Builder putCommand(String bucket, String key, StoredObject object, Condition condition) {
        return Command.Put.newBuilder()
                .setBucket(bucket)
                .setKey(key)
                .setObject(object)
                .setCondition(condition);
    }

    static StoredObject put(Transaction tx, Command.Put put) {
        long blob = Blobs.create(tx, put.getExtentsList());
        StoredObject.Builder object = put.getObject().toBuilder()
                .setBlob(blob)
                .clearInputs()
                .addAllInputs(Citations.resolve(tx, put.getObject().getHeadersList()));
        return publish(tx, put.getBucket(), put.getKey(), object, put.getCondition());
    }

    static StoredObject copy(Transaction tx, Command.Copy copy) {
        StoredObject source = copy.getSource();
        Versions sources = Versions.of(tx, copy.getSourceBucket(), copy.getSourceKey());
        if (!sources.stillHas(source)) {
            throw sources.find(null) == null
                    ? noSuchKey()
                    : new StoreException(Reason.CONFLICT, "The source changed while it was being copied.");
        }
        Command.Put to = copy.getTo();
        StoredObject.Builder object = to.getObject().toBuilder()
                .setSize(source.getSize())
                .setMd5(source.getMd5())
                .setPartCount(source.getPartCount())
                .setBlob(source.getBlob())
                .setEncryption(source.getEncryption())
                .clearCompressed()
                .clearUploadId()
                .clearInputs();
        if (source.hasCompressed()) {
            object.setCompressed(source.getCompressed());
        }
        // A copy was trained on what its source was, even if those names have since been deleted or reused.
        if (!Citations.names(object.getHeadersList()).equals(Citations.names(source.getHeadersList()))) {
            object.addAllInputs(Citations.resolve(tx, object.getHeadersList()));
        } else {
            object.addAllInputs(source.getInputsList());
        }
        return publish(tx, to.getBucket(), to.getKey(), object, to.getCondition());
    }

    static StoredObject publish(
            Transaction tx, String bucket, String key, StoredObject.Builder draft, Condition condition) {
        Scope scope = Scope.writable(tx, bucket);
        Versions versions = new Versions(tx, scope, key);
        if (!condition.equals(Condition.getDefaultInstance())) {
            check(condition, versions.current());
        }
        Locks.fix(scope.bucket(), draft, tx.timeMillis());
        return versions.add(tx, draft);
    }

    static StoredObject amend(Transaction tx, Command.Amend amend) {
        Scope scope = Scope.writable(tx, amend.getBucket());
        Versions versions = new Versions(tx, scope, amend.getKey());
        if (!versions.stillHas(amend.getVersion())) {
            throw new StoreException(Reason.CONFLICT, "The object changed meanwhile. Try again.");
        }
        StoredObject.Builder after = amend.getVersion().toBuilder();
        switch (amend.getChangeCase()) {
            case ACCESS -> after.setAccess(amend.getAccess());
            case TAGS -> after.clearTags().addAllTags(amend.getTags().getTagsList());
            case LEGAL_HOLD -> Locks.setLegalHold(scope.bucket(), after, amend.getLegalHold());
            case RETENTION ->
                Locks.setRetention(
                        scope.bucket(), after, amend.getRetention(), tx.timeMillis(), amend.getBypassGovernance());
            case CHANGE_NOT_SET -> throw new IllegalStateException("unknown change " + amend);
        }
        return versions.replace(tx, after.build());
    }

    static @Nullable StoredObject find(View view, String bucket, String key) {
        return Versions.of(view, bucket, key).current();
    }

    static StoredObject require(View view, String bucket, String key) {
        return Versions.of(view, bucket, key).require(null);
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

    static boolean matches(List<String> etags, StoredObject object) {
        return etags.contains("*") || etags.contains(etag(object));
    }

    static StoreException noSuchKey() {
        return new StoreException(Reason.NO_SUCH_KEY, "The specified key does not exist.");
    }
}
