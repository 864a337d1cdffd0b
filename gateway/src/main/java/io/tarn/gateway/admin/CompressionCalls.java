package io.tarn.gateway.admin;

import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.zstd.Compression;
import java.util.List;

/** Turning a bucket's compression on and off. {@code bucket-usage} shows it. */
record CompressionCalls(ObjectStore store) {
    List<Route> routes() {
        return List.of(Route.single("set-compression", "tarn:PutCompression", this::set, "bucket", "compression")
                .on(Scopes::bucket));
    }

    private Json set(Json request, Caller caller) {
        if (!request.has("compression")) {
            throw S3Error.InvalidArgument.because("The field 'compression' is missing.");
        }
        Compression.set(store.namespace(), request.text("bucket"), request.flag("compression"));
        return request;
    }
}
