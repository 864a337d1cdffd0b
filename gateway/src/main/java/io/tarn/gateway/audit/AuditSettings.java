package io.tarn.gateway.audit;

import com.google.protobuf.ByteString;
import io.tarn.gateway.admin.Json;
import io.tarn.metadata.Documents;
import java.util.List;

/**
 * What every gateway of a store is to do with its audit log.
 *
 * @param bucket where lines are delivered; empty for nowhere
 * @param bucketId tells it from a later bucket of the same name, which may be someone else's
 */
public record AuditSettings(String bucket, long bucketId, boolean dataAccess) {
    public static final AuditSettings DEFAULT = new AuditSettings("", 0, false);

    private static final String KIND = "audit";
    private static final String NAME = "settings";
    private static final int VERSION = 1;

    public static AuditSettings read(Documents documents) {
        ByteString stored = documents.get(KIND, NAME);
        if (stored == null) {
            return DEFAULT;
        }
        Json json = Json.parse(stored.toStringUtf8());
        if (json.number("version") != VERSION) {
            throw new IllegalStateException("the audit settings have the unknown version " + json.number("version"));
        }
        return new AuditSettings(json.text("bucket"), json.number("bucketId"), json.flag("dataAccess"));
    }

    public void write(Documents documents) {
        Json json = new Json()
                .put("version", VERSION)
                .put("bucket", bucket)
                .put("bucketId", bucketId)
                .put("dataAccess", dataAccess);
        documents.change(List.of(
                new Documents.Change(KIND, NAME, documents.get(KIND, NAME), ByteString.copyFromUtf8(json.toString()))));
    }
}
