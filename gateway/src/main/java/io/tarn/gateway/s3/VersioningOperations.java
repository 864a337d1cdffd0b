package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ObjectStore;

/** Turning a bucket's versioning on and off. */
record VersioningOperations(ObjectStore store) {
    void getBucketVersioning(Call call) {
        new DefaultSettings(store).emptyDocument("VersioningConfiguration").accept(call);
    }

    void putBucketVersioning(Call call) {
        throw S3Exception.notImplemented("versioning");
    }
}
