package io.tarn.gateway.admin;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.metadata.Names;
import java.util.List;

/** What an admin call's action is required on. Policies know a snapshot by its bucket's name. */
final class Scopes {
    private Scopes() {}

    static void store(String action, Json request, Guard guard) {
        guard.require(action, "*");
    }

    static void bucket(String action, Json request, Guard guard) {
        guard.require(Need.bucket(action, request.text("bucket")));
    }

    static void snapshot(String action, Json request, Guard guard) {
        guard.require(Need.bucket(action, SnapshotCalls.snapshotName(request)));
    }

    /** The bucket in the field. Without one, the handler lists only the buckets on which the action is allowed. */
    static Route.Scope oneOrEach(String field) {
        return (action, request, guard) -> {
            if (!request.text(field, "").isEmpty()) {
                guard.require(Need.bucket(action, request.text(field)));
            }
        };
    }

    static void snapshotContent(String action, Json request, Guard guard) {
        snapshot(action, request, guard);
        guard.requireReadAll(SnapshotCalls.snapshotName(request), "");
    }

    static void dataset(String action, Json request, Guard guard) {
        bucket(action, request, guard);
        String prefix = request.text("prefix", "");
        // Listed keys need not be under the prefix.
        guard.requireReadAll(request.text("bucket"), request.has("keys") ? "" : prefix);
    }

    static void diff(String action, Json request, Guard guard) {
        for (String side : List.of(request.text("from"), request.text("to"))) {
            guard.require(Need.bucket(action, side));
            guard.requireReadAll(side, request.text("prefix", ""));
        }
    }

    static void lineage(String action, Json request, Guard guard) {
        String name = request.text("name");
        guard.require(Need.bucket(action, name));
        guard.require(Need.listing(name, request.text("key", "")));
        if (request.has("key")) {
            guard.require(Need.object("s3:GetObject", name, request.text("key"), null));
        }
    }

    /** A schedule takes snapshots and deletes them, and is no way around lacking the right to. */
    static void schedule(String action, Json request, Guard guard) {
        for (String each : List.of(action, "tarn:CreateSnapshot", "tarn:DeleteSnapshot")) {
            bucket(each, request, guard);
        }
    }

    /** The log's own writes pass no policy, so only root may aim them at a bucket that it could not write to itself. */
    static void audit(String action, Json request, Guard guard) {
        store(action, request, guard);
        if (request.has("bucket") && !guard.caller().isRoot()) {
            guard.requireWriteAll(request.text("bucket"));
        }
    }

    static void cloning(String action, Json request, Guard guard) {
        guard.requireClone(request.text("source"), request.text("bucket"));
    }

    static void restore(String action, Json request, Guard guard) {
        bucket(action, request, guard);
        String source = SnapshotCalls.snapshotName(request);
        if (!Names.bucketOf(source).equals(request.text("bucket"))) {
            guard.requireTakeAll(source, request.text("prefix", ""));
        }
    }
}
