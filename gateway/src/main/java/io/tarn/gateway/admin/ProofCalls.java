package io.tarn.gateway.admin;

import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.manifest.Manifest;
import io.tarn.gateway.manifest.ManifestWriter;
import io.tarn.gateway.manifest.SigningKey;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.proto.Snapshot;
import io.tarn.objects.ObjectStore;

/** Manifests, and what it takes to check one. */
record ProofCalls(ObjectStore store) {
    Json manifest(Json request, JsonLines lines) {
        Snapshot snapshot = snapshot(request);
        Manifest.Header header = new Manifest.Header(
                snapshot.getName(),
                Long.toString(snapshot.getId()),
                Times.of(snapshot.getCreatedMillis()).toString(),
                store.namespace().storeId().toString());
        SigningKey key = signingKey();
        ManifestWriter writer =
                new ManifestWriter(header, text -> lines.send(Json.line("line").put("text", text)));
        long readBytes = hasher(snapshot, SnapshotHasher.Mode.REUSE, lines).run(object -> {
            if (object.sha256() == null) {
                throw S3Error.InternalError.because(
                        "The bytes of " + object.key() + " cannot be read: see 'tarn status'.");
            }
            writer.add(new Manifest.Entry(object.key(), object.size(), object.sha256()));
        });
        writer.finish(key);
        return new Json().put("bytesRead", readBytes);
    }

    Json hashSnapshot(Json request, JsonLines lines) {
        Snapshot snapshot = snapshot(request);
        long readBytes = hasher(snapshot, SnapshotHasher.Mode.REREAD, lines)
                .run(object -> lines.send(Json.line("object")
                        .put("key", object.key())
                        .put("size", object.size())
                        .put("sha256", object.sha256())));
        return new Json()
                .put("store", store.namespace().storeId())
                .put("snapshotId", snapshot.getId())
                .put("bytesRead", readBytes);
    }

    Json publicKey(Json request, Caller caller) {
        return new Json()
                .put("store", store.namespace().storeId())
                .put("publicKey", signingKey().publicKey());
    }

    private SnapshotHasher hasher(Snapshot snapshot, SnapshotHasher.Mode mode, JsonLines lines) {
        SnapshotHasher hasher = new SnapshotHasher(store, snapshot, mode, lines::checkClient);
        lines.reportProgress(hasher::progress);
        return hasher;
    }

    private Snapshot snapshot(Json request) {
        return store.namespace().snapshots().get(SnapshotCalls.snapshotName(request));
    }

    private SigningKey signingKey() {
        return SigningKey.of(store);
    }
}
