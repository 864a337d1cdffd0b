package io.tarn.metadata;

import io.tarn.cluster.Transaction;
import io.tarn.metadata.proto.Command;
import io.tarn.metadata.proto.Deleted;
import io.tarn.metadata.proto.Deletion;
import io.tarn.metadata.proto.Expired;
import io.tarn.metadata.proto.Result;
import io.tarn.metadata.proto.StorageClass;
import io.tarn.metadata.proto.StoredObject;

/** Deletes by clients and by lifecycle rules. One that is refused leaves the others in its command to go ahead. */
final class Deletions {
    private Deletions() {}

    static Result.Outcomes delete(Transaction tx, Command.Delete delete) {
        Scope scope = Scope.writable(tx, delete.getBucket());
        Result.Outcomes.Builder outcomes = Result.Outcomes.newBuilder();
        delete.getDeletionsList().forEach(deletion -> outcomes.addOutcomes(delete(tx, scope, deletion)));
        return outcomes.build();
    }

    private static Deleted.Builder delete(Transaction tx, Scope scope, Deletion deletion) {
        Versions versions = new Versions(tx, scope, deletion.getKey());
        StoredObject target = deletion.hasVersion() ? versions.find(deletion.getVersion()) : versions.current();
        Deleted.Builder outcome = Deleted.newBuilder();
        if (target != null && !matches(deletion, target)) {
            return outcome.setRefusal(Deleted.Refusal.UNMATCHED);
        }
        if (!deletion.hasVersion()) {
            StoredObject marker = addMarker(tx, versions);
            return scope.isVersioned() ? outcome.setMarker(Keys.versionOf(marker)) : outcome;
        }
        if (target != null && !versions.remove(tx, target, deletion.getBypassGovernance())) {
            return outcome.setRefusal(Deleted.Refusal.LOCKED);
        }
        return target != null && target.getDeleteMarker() ? outcome.setMarker(deletion.getVersion()) : outcome;
    }

    private static boolean matches(Deletion deletion, StoredObject target) {
        return (deletion.getEtagsCount() == 0 || Keys.matches(deletion.getEtagsList(), target))
                && (!deletion.hasSize() || deletion.getSize() == target.getSize())
                && (!deletion.hasModifiedSeconds() || deletion.getModifiedSeconds() == target.getModifiedSeconds());
    }

    static void expire(Transaction tx, Command.Expire expire) {
        Scope scope = Scope.writable(tx, expire.getBucket());
        if (scope.bucket().getSettingsRevision() != expire.getSettingsRevision()) {
            return;
        }
        for (Expired expired : expire.getExpiredList()) {
            Versions versions = new Versions(tx, scope, expired.getKey());
            StoredObject version = expired.getVersion();
            if (!versions.stillHas(version) || !expired.getNewerList().stream().allMatch(versions::has)) {
                continue;
            }
            if (expired.getTransition() != StorageClass.STANDARD) {
                versions.replace(
                        tx,
                        version.toBuilder()
                                .setStorageClass(expired.getTransition())
                                .build());
            } else if (Keys.isLatest(version) && !version.getDeleteMarker()) {
                addMarker(tx, versions);
            } else if (!Keys.isLatest(version) || versions.newestBehind(version) == null) {
                // A marker with versions behind it stays: removing it would bring one back.
                versions.remove(tx, version, false);
            }
        }
    }

    /** In an unversioned bucket this only removes the object. */
    private static StoredObject addMarker(Transaction tx, Versions versions) {
        return versions.add(tx, StoredObject.newBuilder().setDeleteMarker(true));
    }
}
