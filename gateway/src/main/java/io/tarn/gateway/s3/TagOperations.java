package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ObjectStore;

/** The tags of buckets and objects. */
record TagOperations(ObjectStore store) {
    void getBucketTagging(Call call) {
        new DefaultSettings(store).absent(S3Error.NoSuchTagSet, "tags").accept(call);
    }

    void putBucketTagging(Call call) {
        throw S3Exception.notImplemented("tags");
    }

    void deleteBucketTagging(Call call) {
        throw S3Exception.notImplemented("tags");
    }

    void getObjectTagging(Call call) {
        new DefaultSettings(store).getObjectTagging(call);
    }

    void putObjectTagging(Call call) {
        throw S3Exception.notImplemented("tags");
    }

    void deleteObjectTagging(Call call) {
        throw S3Exception.notImplemented("tags");
    }
}
