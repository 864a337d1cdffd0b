package io.tarn.objects.tier;

import io.tarn.objects.remote.Remotes;
import io.tarn.placement.ColdStore;
import io.tarn.placement.stored.ColdTarget;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.Supplier;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** The cold tier in a remote's bucket. */
record S3ColdStore(Remotes remotes) implements ColdStore {
    /** What a reader waits, retries included, and another second for each MiB. */
    private static final Duration PATIENCE = Duration.ofSeconds(4);

    private static final int NOT_FOUND = 404;
    private static final int PAST_THE_END = 416;

    @Override
    public void put(ColdTarget target, String name, long length, Supplier<InputStream> bytes) throws IOException {
        call(
                target,
                s3 -> s3.putObject(
                        put -> put.bucket(target.getBucket()).key(target.getPrefix() + name),
                        RequestBody.fromContentProvider(bytes::get, length, "application/octet-stream")));
    }

    @Override
    public byte[] get(ColdTarget target, String name, long position, int length) throws IOException {
        GetObjectRequest get = GetObjectRequest.builder()
                .bucket(target.getBucket())
                .key(target.getPrefix() + name)
                .range("bytes=" + position + "-" + (position + length - 1))
                .overrideConfiguration(config -> config.apiCallTimeout(PATIENCE.plusSeconds(length >> 20)))
                .build();
        return call(target, s3 -> {
            try {
                return s3.getObject(get, (reply, body) -> readRange(reply, body, length));
            } catch (S3Exception e) {
                // A missing bucket is an outage, and says nothing of the object.
                if (e instanceof NoSuchKeyException || e.statusCode() == PAST_THE_END) {
                    return new byte[0];
                }
                throw e;
            }
        });
    }

    /** A reply that is cut off must not pass for a short object. */
    private static byte[] readRange(GetObjectResponse reply, AbortableInputStream body, int most) throws IOException {
        Long length = reply.contentLength();
        if (length == null || length > most) {
            body.abort();
            throw new IOException("the remote did not answer with the range that it was asked for");
        }
        byte[] bytes = new byte[length.intValue()];
        if (body.readNBytes(bytes, 0, bytes.length) < bytes.length) {
            throw new IOException("the remote's answer was cut off");
        }
        return bytes;
    }

    @Override
    public long length(ColdTarget target, String name) throws IOException {
        try {
            return call(
                    target,
                    s3 -> s3.headObject(head -> head.bucket(target.getBucket())
                                    .key(target.getPrefix() + name)
                                    .overrideConfiguration(config -> config.apiCallTimeout(PATIENCE)))
                            .contentLength());
        } catch (IOException e) {
            // Only a GET says whether it is the object or the bucket that is missing.
            if (e.getCause() instanceof S3Exception refusal
                    && refusal.statusCode() == NOT_FOUND
                    && get(target, name, 0, 1).length == 0) {
                return -1;
            }
            throw e;
        }
    }

    @Override
    public void delete(ColdTarget target, String name) throws IOException {
        call(
                target,
                s3 -> s3.deleteObject(
                        delete -> delete.bucket(target.getBucket()).key(target.getPrefix() + name)));
    }

    private <T> T call(ColdTarget target, Function<S3Client, T> request) throws IOException {
        try {
            return request.apply(remotes.client(target.getRemote()));
        } catch (RuntimeException e) {
            throw new IOException(Remotes.reason(e), e);
        }
    }
}
