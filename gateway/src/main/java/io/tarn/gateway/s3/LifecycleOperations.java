package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ObjectStore;

/** A bucket's lifecycle rules. */
record LifecycleOperations(ObjectStore store) {
    void getBucketLifecycleConfiguration(Call call) {
        new DefaultSettings(store).absent(S3Error.NoSuchLifecycleConfiguration, "lifecycle configuration").accept(call);
    }

    void putBucketLifecycleConfiguration(Call call) {
        throw S3Exception.notImplemented("lifecycle rules");
    }

    void deleteBucketLifecycle(Call call) {
        throw S3Exception.notImplemented("lifecycle rules");
    }
}
