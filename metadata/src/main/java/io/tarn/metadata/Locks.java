package io.tarn.metadata;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.LegalHold;
import io.tarn.metadata.proto.LockDefaults;
import io.tarn.metadata.proto.Retention;
import io.tarn.metadata.proto.StoredObject;
import java.time.Instant;
import java.time.ZoneOffset;
import org.jspecify.annotations.Nullable;

/** The rules of Object Lock. They run in the state machine, by the log's clock. */
final class Locks {
    private Locks() {}

    static void requireEnabled(Bucket bucket) {
        if (!bucket.hasObjectLock()) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT, "The bucket " + bucket.getName() + " has no Object Lock.");
        }
    }

    /** Gives a new version the bucket's default retention, unless it has its own. */
    static void fix(Bucket bucket, StoredObject.Builder draft, long nowMillis) {
        if (draft.hasRetention() || draft.getLegalHold() != LegalHold.NEVER_SET) {
            requireEnabled(bucket);
        }
        LockDefaults defaults = bucket.getObjectLock();
        if (!draft.hasRetention() && defaults.getMode() != Retention.Mode.NONE) {
            Instant until = Instant.ofEpochMilli(nowMillis)
                    .atOffset(ZoneOffset.UTC)
                    .plusYears(defaults.getYears())
                    .plusDays(defaults.getDays())
                    .toInstant();
            draft.setRetention(
                    Retention.newBuilder().setMode(defaults.getMode()).setUntilMillis(until.toEpochMilli()));
        }
    }

    static boolean protects(StoredObject version, long nowMillis, boolean bypassGovernance) {
        return version.getLegalHold() == LegalHold.ON || binds(version.getRetention(), nowMillis, bypassGovernance);
    }

    static void setLegalHold(Bucket bucket, StoredObject.Builder version, LegalHold hold) {
        requireEnabled(bucket);
        version.setHome(bucket.getId()).setLegalHold(hold);
    }

    static void setRetention(
            Bucket bucket, StoredObject.Builder version, Retention wanted, long nowMillis, boolean bypassGovernance) {
        requireEnabled(bucket);
        Retention present = version.getRetention();
        if (binds(present, nowMillis, bypassGovernance) && !extendsIt(present, wanted)) {
            throw new StoreException(
                    Reason.PROTECTED,
                    "The version is locked in " + present.getMode() + " mode until "
                            + Instant.ofEpochMilli(present.getUntilMillis()) + ", which can only be extended.");
        }
        version.setHome(bucket.getId()).clearRetention();
        if (wanted.getMode() != Retention.Mode.NONE) {
            version.setRetention(wanted);
        }
    }

    /** Whether {@code after} has the bytes of a locked version, and locks that are at least as strong. */
    static boolean survivesAs(StoredObject version, @Nullable StoredObject after, long nowMillis) {
        return after != null
                && after.getBlob() == version.getBlob()
                && (version.getLegalHold() != LegalHold.ON || after.getLegalHold() == LegalHold.ON)
                && (!binds(version.getRetention(), nowMillis, false)
                        || extendsIt(version.getRetention(), after.getRetention()));
    }

    private static boolean binds(Retention retention, long nowMillis, boolean bypassGovernance) {
        return nowMillis < retention.getUntilMillis()
                && !(bypassGovernance && retention.getMode() == Retention.Mode.GOVERNANCE);
    }

    private static boolean extendsIt(Retention present, Retention wanted) {
        return wanted.getMode() == present.getMode() && wanted.getUntilMillis() >= present.getUntilMillis();
    }
}
