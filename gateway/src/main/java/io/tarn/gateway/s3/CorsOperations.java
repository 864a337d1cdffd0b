package io.tarn.gateway.s3;

import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.objects.ObjectStore;

/** A bucket's CORS rules, and the headers that they add to replies. */
record CorsOperations(ObjectStore store) {
    void getBucketCors(Call call) {
        new DefaultSettings(store).absent(S3Error.NoSuchCORSConfiguration, "CORS configuration").accept(call);
    }

    void putBucketCors(Call call) {
        throw S3Exception.notImplemented("CORS");
    }

    void deleteBucketCors(Call call) {
        throw S3Exception.notImplemented("CORS");
    }

    void preflight(Call call) {
        throw S3Exception.notImplemented("CORS");
    }

    /** Runs before every S3 request, and again before its error is sent. It must not throw for a missing bucket. */
    void addHeaders(S3Request request, Exchange exchange) {}
}
