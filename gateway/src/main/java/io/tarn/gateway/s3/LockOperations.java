package io.tarn.gateway.s3;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ObjectStore;

/** Object Lock: a bucket's defaults, and a version's retention and legal hold. */
record LockOperations(ObjectStore store) {
    void getObjectLockConfiguration(Call call) {
        new DefaultSettings(store).absent(S3Error.ObjectLockConfigurationNotFoundError, "Object Lock configuration").accept(call);
    }

    void putObjectLockConfiguration(Call call) {
        throw S3Exception.notImplemented("Object Lock");
    }

    void getObjectRetention(Call call) {
        throw S3Exception.notImplemented("Object Lock");
    }

    void putObjectRetention(Call call) {
        throw S3Exception.notImplemented("Object Lock");
    }

    void getObjectLegalHold(Call call) {
        throw S3Exception.notImplemented("Object Lock");
    }

    void putObjectLegalHold(Call call) {
        throw S3Exception.notImplemented("Object Lock");
    }
}
