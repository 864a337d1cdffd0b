package io.tarn.gateway.admin;

import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.Names;
import io.tarn.metadata.Snapshots;
import io.tarn.metadata.proto.Pin;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.objects.ObjectStore;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Snapshots, clones and restores. */
record SnapshotCalls(ObjectStore store) {
    /** The field "snapshot". With the field "bucket", it may be the short name. */
    static String snapshotName(Json request) {
        String name = request.text("snapshot");
        if (!Names.isSnapshot(name) && !request.has("bucket")) {
            throw S3Error.InvalidArgument.because(
                    "'" + name + "' is not a snapshot's name: write BUCKET" + Names.SNAPSHOT_MARK + "NAME.");
        }
        return Names.isSnapshot(name) ? name : request.text("bucket") + Names.SNAPSHOT_MARK + name;
    }

    Json create(Json request, Caller caller) {
        String name = snapshotName(request);
        if (!Names.bucketOf(name).equals(request.text("bucket", Names.bucketOf(name)))) {
            throw S3Error.InvalidArgument.because(name + " cannot be a snapshot of " + request.text("bucket") + ".");
        }
        return describe(store.namespace().snapshots().create(name, caller.name(), request.text("message", "")));
    }

    Json delete(Json request, Guard guard) {
        String name = snapshotName(request);
        guard.hidingCiters(name, () -> store.namespace().snapshots().delete(name, request.flag("force")));
        return new Json().put("snapshot", name);
    }

    Json list(Json request, JsonLines lines, Guard guard) {
        Stream<String> buckets = request.has("bucket")
                ? Stream.of(existing(request.text("bucket")))
                : StatusCalls.bucketNames(store.namespace())
                        .filter(bucket -> guard.may(Need.bucket("tarn:ListSnapshots", bucket)));
        return new Json()
                .put(
                        "snapshots",
                        buckets.mapToLong(bucket -> list(bucket, lines)).sum());
    }

    private String existing(String bucket) {
        if (Names.isSnapshot(bucket)) {
            throw S3Error.InvalidArgument.because(
                    bucket + " is a snapshot: list its bucket, " + Names.bucketOf(bucket) + ".");
        }
        return store.namespace().buckets().get(bucket).getName();
    }

    private long list(String bucket, JsonLines lines) {
        Snapshots snapshots = store.namespace().snapshots();
        List<Snapshot> found = snapshots.list(bucket);
        Map<Long, List<Pin>> pins = PinCalls.standing(store, bucket).collect(Collectors.groupingBy(Pin::getSnapshotId));
        for (Snapshot snapshot : found) {
            lines.send(Json.line("snapshot")
                    .putAll(describe(snapshot))
                    .put("bytesFreed", snapshots.bytesFreedByDeleting(snapshot))
                    .put(
                            "pins",
                            pins.getOrDefault(snapshot.getId(), List.of()).stream()
                                    .map(PinCalls::describe)
                                    .toList()));
        }
        return found.size();
    }

    Json createClone(Json request, Caller caller) {
        store.namespace().clones().create(request.text("source"), request.text("bucket"));
        return request;
    }

    Json restore(Json request, Caller caller) {
        String bucket = request.text("bucket");
        String name = snapshotName(request);
        String prefix = request.text("prefix", "");
        Snapshot before = store.namespace().clones().restore(bucket, name, prefix, caller.name());
        return new Json()
                .put("bucket", bucket)
                .put("snapshot", name)
                .put("prefix", prefix)
                .put("previous", before.getName());
    }

    private static Json describe(Snapshot snapshot) {
        return new Json()
                .put("snapshot", snapshot.getName())
                .put("id", snapshot.getId())
                .put("created", Times.of(snapshot.getCreatedMillis()))
                .put("creator", snapshot.getCreator())
                .put("message", snapshot.getMessage())
                .put("objects", snapshot.getTotals().getObjects())
                .put("bytes", snapshot.getTotals().getBytes());
    }
}
