package io.tarn.gateway.admin;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.metadata.Namespace;
import io.tarn.metadata.Usage;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.Quota;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.zstd.Compression;
import java.util.List;

/** What buckets hold, and the limits on it. */
record QuotaCalls(ObjectStore store) {
    private static final String GET_USAGE = "tarn:GetBucketUsage";

    List<Route> routes() {
        return List.of(
                Route.filtered("bucket-usage", GET_USAGE, this::usage, "bucket").on(Scopes.oneOrEach("bucket")),
                Route.single("set-quota", "tarn:PutQuota", this::set, "bucket", "maxBytes", "maxObjects")
                        .on(Scopes::bucket),
                Route.single("remove-quota", "tarn:DeleteQuota", this::remove, "bucket")
                        .on(Scopes::bucket));
    }

    private Json set(Json request, Caller caller) {
        if (!request.has("maxBytes") && !request.has("maxObjects")) {
            throw S3Error.InvalidArgument.because("A quota needs maxBytes, maxObjects or both.");
        }
        Quota.Builder quota = Quota.newBuilder();
        if (request.has("maxBytes")) {
            quota.setBytes(request.number("maxBytes"));
        }
        if (request.has("maxObjects")) {
            quota.setObjects(request.number("maxObjects"));
        }
        store.namespace().quotas().set(request.text("bucket"), quota.build());
        return request;
    }

    private Json remove(Json request, Caller caller) {
        store.namespace().quotas().set(request.text("bucket"), Quota.getDefaultInstance());
        return request;
    }

    private Json usage(Json request, JsonLines lines, Guard guard) {
        Namespace namespace = store.namespace();
        String name = request.text("bucket", "");
        if (!name.isEmpty()) {
            lines.send(describe(namespace, namespace.buckets().get(name)));
            return new Json().put("buckets", 1);
        }
        int count = 0;
        for (Bucket bucket : StatusCalls.buckets(namespace).toList()) {
            try {
                if (guard.may(Need.bucket(GET_USAGE, bucket.getName()))) {
                    lines.send(describe(namespace, bucket));
                    count++;
                }
            } catch (StoreException e) {
                // It may have been deleted since it was listed.
                if (e.reason() != StoreException.Reason.NO_SUCH_BUCKET) {
                    throw e;
                }
            }
        }
        return new Json().put("buckets", count);
    }

    private static Json describe(Namespace namespace, Bucket bucket) {
        Usage usage = namespace.quotas().usage(bucket.getName());
        Json line = Json.line("usage")
                .put("bucket", bucket.getName())
                .put("bytes", usage.bytes())
                .put("objects", usage.objects())
                .put("currentBytes", usage.totals().getBytes())
                .put("currentObjects", usage.totals().getObjects())
                .put("versionBytes", usage.totals().getVersionBytes())
                .put("versions", usage.totals().getVersions())
                .put("uploadBytes", usage.uploadBytes())
                .put("savedBytes", usage.totals().getSavedBytes())
                .put("compression", Compression.isOn(namespace, bucket.getName()));
        if (bucket.getQuota().hasBytes()) {
            line.put("maxBytes", bucket.getQuota().getBytes());
        }
        if (bucket.getQuota().hasObjects()) {
            line.put("maxObjects", bucket.getQuota().getObjects());
        }
        return line;
    }
}
