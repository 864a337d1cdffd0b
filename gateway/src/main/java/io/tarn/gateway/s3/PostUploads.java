package io.tarn.gateway.s3;

import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ObjectStore;

/** Uploads from a browser's form. */
record PostUploads(ObjectStore store, Authenticator authenticator) {
    void postObject(Call call) {
        throw S3Exception.notImplemented("browser uploads");
    }
}
