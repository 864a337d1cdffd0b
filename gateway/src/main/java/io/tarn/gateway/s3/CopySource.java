package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.metadata.Located;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteRange;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.ObjectStore;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The object that a copy reads, and the conditions on it. */
record CopySource(String bucket, String key, @Nullable String version, ReadConditions conditions) {
    static final String HEADER = "x-amz-copy-source";
    private static final String VERSION = "?versionId=";

    static CopySource of(S3Request request) {
        String source = request.amzHeaders().getOrDefault(HEADER, "");
        // Before decoding, because the key may hold an encoded question mark.
        int version = source.indexOf(VERSION);
        String path = UriCodec.decode(version < 0 ? source : source.substring(0, version));
        int start = path.startsWith("/") ? 1 : 0;
        int slash = path.indexOf('/', start);
        if (slash <= start || slash == path.length() - 1) {
            throw S3Error.InvalidArgument.because("The copy source must have the form BUCKET/KEY.");
        }
        return new CopySource(
                path.substring(start, slash),
                path.substring(slash + 1),
                version < 0 ? null : UriCodec.decode(source.substring(version + VERSION.length())),
                ReadConditions.ofCopySource(request));
    }

    StoredObject get(ObjectStore store, Call call) {
        return refusingMarkers(
                () -> new Target(store, call, bucket, key, version).locate(found -> check(store, call, found)));
    }

    ObjectReader read(ObjectStore store, Call call, Function<StoredObject, ByteRange> chooser) {
        call.ticket().copyFrom(bucket);
        ObjectReader reader = refusingMarkers(() -> new Target(store, call, bucket, key, version)
                .read(store.direct().with(Sse.sourceKey(call)), found -> chooser.apply(check(store, call, found))));
        return reader.pacedBy(call.ticket()::received);
    }

    private StoredObject check(ObjectStore store, Call call, Located found) {
        Sse.verify(store, found.object().getEncryption(), Sse.sourceKey(call));
        if (!conditions.wantBody(found.object())) {
            throw ReadConditions.failed();
        }
        Target.sendVersion(call, "x-amz-copy-source-version-id", found.bucket(), found.object());
        return found.object();
    }

    private static <T> T refusingMarkers(Supplier<T> lookup) {
        try {
            return lookup.get();
        } catch (S3Exception e) {
            throw e.error() == S3Error.MethodNotAllowed
                    ? S3Error.InvalidRequest.because("The source of a copy cannot be a delete marker.")
                    : e;
        }
    }
}
