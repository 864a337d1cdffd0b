package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.metadata.proto.StoredObject;

/** The object that a copy reads, and the conditions on it. */
record CopySource(String bucket, String key, ReadConditions conditions) {
    static final String HEADER = "x-amz-copy-source";
    private static final String VERSION = "?versionId=";

    static CopySource of(S3Request request) {
        String source = request.amzHeaders().getOrDefault(HEADER, "");
        // Before decoding, because the key may hold an encoded question mark.
        int version = source.indexOf(VERSION);
        if (version >= 0) {
            MissingFeatures.refuseVersion(source.substring(version + VERSION.length()));
        }
        String path = UriCodec.decode(version < 0 ? source : source.substring(0, version));
        int start = path.startsWith("/") ? 1 : 0;
        int slash = path.indexOf('/', start);
        if (slash <= start || slash == path.length() - 1) {
            throw S3Error.InvalidArgument.because("The copy source must have the form BUCKET/KEY.");
        }
        return new CopySource(
                path.substring(start, slash), path.substring(slash + 1), ReadConditions.ofCopySource(request));
    }

    StoredObject check(StoredObject object) {
        if (!conditions.wantBody(object)) {
            throw ReadConditions.failed();
        }
        return object;
    }
}
