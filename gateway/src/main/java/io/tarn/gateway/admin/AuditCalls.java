package io.tarn.gateway.admin;

import io.tarn.gateway.audit.AuditSettings;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.Names;
import io.tarn.objects.ObjectStore;

/** Where the audit log goes, and whether it has data access. */
record AuditCalls(ObjectStore store) {
    Json get(Json request, Caller caller) {
        return describe(AuditSettings.read(store.namespace().documents()));
    }

    Json set(Json request, Caller caller) {
        String bucket = request.text("bucket", "");
        if (Names.isSnapshot(bucket)) {
            throw S3Error.InvalidArgument.because("The audit log cannot go to a snapshot.");
        }
        long bucketId =
                request.has("bucket") ? store.namespace().buckets().get(bucket).getId() : 0;
        AuditSettings settings = new AuditSettings(bucket, bucketId, request.flag("dataAccess"));
        settings.write(store.namespace().documents());
        return describe(settings);
    }

    private static Json describe(AuditSettings settings) {
        return new Json()
                .put("bucket", settings.bucket().isEmpty() ? null : settings.bucket())
                .put("dataAccess", settings.dataAccess());
    }
}
