package io.tarn.cluster;

import org.jspecify.annotations.Nullable;

/** A request that the store refused or could not serve. The message is written for the user. */
public final class StoreException extends RuntimeException {
    public enum Reason {
        // The caller's mistakes. Nothing was changed.
        NO_SUCH_BUCKET,
        NO_SUCH_KEY,
        NO_SUCH_UPLOAD,
        NO_SUCH_CACHE,
        BUCKET_EXISTS,
        BUCKET_NOT_EMPTY,
        INVALID_BUCKET_NAME,
        INVALID_ARGUMENT,
        INVALID_PART,
        PRECONDITION_FAILED,
        /** A write to a snapshot, or the removal of something that is pinned. */
        PROTECTED,
        /** What the request depends on changed meanwhile, or is still in use. */
        CONFLICT,
        QUOTA_EXCEEDED,

        // The store's faults.
        /** Out of memory budget: try again later. */
        BUSY,
        /** Try again. A write may or may not have happened. */
        UNAVAILABLE,
        STORAGE_FULL,
        /** Too few shards are readable. */
        DATA_LOST,
        /** A bug. Nothing was changed. */
        INTERNAL
    }

    private final Reason reason;

    public StoreException(Reason reason, String message) {
        this(reason, message, null);
    }

    public StoreException(Reason reason, String message, @Nullable Throwable cause) {
        // Refusals are routine (every HEAD of a new key is one), so they skip the stack trace.
        super(message, cause, true, cause != null);
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }
}
