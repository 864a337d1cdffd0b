package io.tarn.metadata;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cluster.Transaction;
import io.tarn.cluster.View;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Versioning;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The versions of one key, as S3 knows them. Each is one ordinary row: a current object under the key itself, and the
 * rest under {@link VersionKeys}. Each change touches a fixed number of rows, however many versions there are.
 *
 * <p>A version that moves is written to its new row before it leaves the old one, so its blob is never unreferenced.
 */
final class Versions {
    private final View view;
    private final Scope scope;
    private final byte[] key;

    Versions(View view, Scope scope, String key) {
        this.view = view;
        this.scope = scope;
        this.key = key.getBytes(UTF_8);
    }

    static Versions of(View view, String bucket, String key) {
        return new Versions(view, Scope.of(view, bucket), key);
    }

    /** The latest version, unless that is a delete marker. */
    @Nullable
    StoredObject current() {
        return read(key);
    }

    /** A version or delete marker by its id, or the latest. */
    @Nullable
    StoredObject find(@Nullable String id) {
        StoredObject latest = current();
        if (latest == null && scope.isVersioned()) {
            latest = read(VersionKeys.latestMarker(key));
        }
        if (id == null || latest == null || Keys.versionOf(latest).equals(id)) {
            return latest;
        }
        if (!scope.isVersioned()) {
            return null;
        }
        StoredObject older = id.equals(VersionKeys.NULL_ID) ? noncurrentNull() : noncurrent(VersionKeys.sequenceOf(id));
        return older != null && Keys.versionOf(older).equals(id) ? older : null;
    }

    StoredObject require(@Nullable String id) {
        StoredObject found = id == null ? current() : find(id);
        if (found == null || found.getDeleteMarker()) {
            throw Keys.noSuchKey();
        }
        return found;
    }

    /** Whether this version is still exactly as it was read. */
    boolean stillHas(StoredObject version) {
        return version.equals(find(Keys.versionOf(version)));
    }

    /** Whether any version, the latest included, has this sequence. */
    boolean has(long sequence) {
        Predicate<@Nullable StoredObject> matches = version -> version != null && version.getSequence() == sequence;
        return noncurrent(sequence) != null || matches.test(find(null)) || matches.test(noncurrentNull());
    }

    /** The version that comes next after the latest. */
    @Nullable
    StoredObject newestBehind(StoredObject latest) {
        StoredObject unnumbered = noncurrentNull();
        // Starting at its sequence skips what RocksDB still keeps of newer versions that were deleted.
        byte[] from = VersionKeys.noncurrent(key, latest.getSequence());
        try (Walk older = new Walk(view, scope.point(), from, VersionKeys.end(key))) {
            return older.next() && (unnumbered == null || older.value().getSequence() > unnumbered.getSequence())
                    ? older.value()
                    : unnumbered;
        }
    }

    /** Makes the draft the latest version, and returns it. Unless versioning is enabled, it replaces the null one. */
    StoredObject add(Transaction tx, StoredObject.Builder draft) {
        draft.setModifiedSeconds(tx.timeMillis() / 1000)
                .clearVersionId()
                .clearSequence()
                .clearHome()
                .clearNoncurrentSeconds();
        if (!scope.isVersioned()) {
            StoredObject object = draft.build();
            write(tx, key, object.getDeleteMarker() ? null : object);
            return object;
        }
        boolean enabled = scope.bucket().getVersioning() == Versioning.ENABLED;
        draft.setSequence(Table.CURRENT.nextId(tx)).setHome(scope.bucket().getId());
        if (enabled) {
            draft.setVersionId(VersionKeys.newId(draft.getSequence(), draft.getModifiedSeconds()));
        }
        StoredObject added = draft.build();
        StoredObject latest = find(null);
        if (latest != null && (enabled || !latest.getVersionId().isEmpty())) {
            write(
                    tx,
                    VersionKeys.noncurrent(key, latest),
                    latest.toBuilder()
                            .setNoncurrentSeconds(added.getModifiedSeconds())
                            .build());
        }
        replaceLatest(tx, latest, added);
        if (!enabled) {
            write(tx, VersionKeys.noncurrentNull(key), null);
        }
        return added;
    }

    /** Stores a changed version in its own place. */
    StoredObject replace(Transaction tx, StoredObject version) {
        write(tx, Keys.isLatest(version) ? rowAsLatest(version) : VersionKeys.noncurrent(key, version), version);
        return version;
    }

    /** The only way that a version which could be locked ends. Returns false, and does nothing, if it is. */
    boolean remove(Transaction tx, StoredObject version, boolean bypassGovernance) {
        if (Locks.protects(version, tx.timeMillis(), bypassGovernance)) {
            return false;
        }
        if (!Keys.isLatest(version)) {
            write(tx, VersionKeys.noncurrent(key, version), null);
            return true;
        }
        StoredObject next = scope.isVersioned() ? newestBehind(version) : null;
        replaceLatest(
                tx,
                version,
                next == null ? null : next.toBuilder().clearNoncurrentSeconds().build());
        if (next != null) {
            write(tx, VersionKeys.noncurrent(key, next), null);
        }
        return true;
    }

    private void replaceLatest(Transaction tx, @Nullable StoredObject before, @Nullable StoredObject after) {
        if (after != null) {
            write(tx, rowAsLatest(after), after);
        }
        if (before != null && (after == null || before.getDeleteMarker() != after.getDeleteMarker())) {
            write(tx, rowAsLatest(before), null);
        }
    }

    private byte[] rowAsLatest(StoredObject version) {
        return version.getDeleteMarker() ? VersionKeys.latestMarker(key) : key;
    }

    private @Nullable StoredObject noncurrentNull() {
        return read(VersionKeys.noncurrentNull(key));
    }

    private @Nullable StoredObject noncurrent(long sequence) {
        return read(VersionKeys.noncurrent(key, sequence));
    }

    private @Nullable StoredObject read(byte[] row) {
        StoredObject stored = Rows.find(view, scope.point(), row);
        return stored == null ? null : scope.show(stored);
    }

    private void write(Transaction tx, byte[] row, @Nullable StoredObject version) {
        new Rows(scope.bucket().getBranch(), row).write(tx, version);
    }
}
