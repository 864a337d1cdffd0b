package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ObjectStore;

/** A bucket's default encryption. */
record EncryptionOperations(ObjectStore store) {
    void getBucketEncryption(Call call) {
        throw S3Exception.notImplemented("encryption");
    }

    void putBucketEncryption(Call call) {
        throw S3Exception.notImplemented("encryption");
    }

    void deleteBucketEncryption(Call call) {
        throw S3Exception.notImplemented("encryption");
    }
}
