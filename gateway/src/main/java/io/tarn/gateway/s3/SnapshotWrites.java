package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Subresources;
import io.tarn.metadata.Names;
import io.tarn.metadata.proto.Condition;
import io.tarn.objects.ObjectStore;
import java.util.Collections;
import java.util.Set;

/** The namespace refuses every write to a snapshot. This asks it first, before a body is read or a feature is missed. */
record SnapshotWrites(ObjectStore store) {
    /** Some POSTs only read. */
    private static final Set<String> WRITING_POSTS = Set.of("delete", "uploads", "uploadId", "restore");

    void refuse(S3Request request) {
        if (Names.isSnapshot(request.bucket()) && changesContent(request)) {
            store.namespace().keys().checkWritable(request.bucket(), request.key(), Condition.getDefaultInstance());
        }
    }

    /** CreateBucket and DeleteBucket do not: they take the snapshot and drop it. */
    private static boolean changesContent(S3Request request) {
        Set<String> query = request.query().keySet();
        return switch (request.method()) {
            case "PUT", "DELETE" -> !request.key().isEmpty() || query.stream().anyMatch(Subresources::contains);
            case "POST" -> query.isEmpty() || !Collections.disjoint(query, WRITING_POSTS);
            default -> false;
        };
    }
}
