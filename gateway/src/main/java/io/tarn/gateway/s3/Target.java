package io.tarn.gateway.s3;

import io.tarn.cluster.StoreException;
import io.tarn.gateway.http.HttpDates;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.metadata.Keys;
import io.tarn.metadata.Located;
import io.tarn.metadata.proto.Bucket;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.Versioning;
import io.tarn.objects.ByteRange;
import io.tarn.objects.ObjectReader;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.ReadPath;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The object that a request names.
 *
 * @param version null for the latest
 */
record Target(
        ObjectStore store,
        Call call,
        String bucket,
        String key,
        @Nullable String version) {
    static final String VERSION_HEADER = "x-amz-version-id";
    static final String MARKER_HEADER = "x-amz-delete-marker";

    /** A change starts again if the object changes under it. After this many tries the client is told to. */
    private static final int ATTEMPTS = 10;

    Target {
        checkVersion(version);
    }

    static Target of(ObjectStore store, Call call) {
        return new Target(store, call, call.bucket(), call.key(), call.request().query("versionId"));
    }

    static void checkVersion(@Nullable String version) {
        if (version != null && !Keys.isVersionId(version)) {
            throw S3Error.InvalidArgument.because("Invalid version id specified.")
                    .with("ArgumentValue", version);
        }
    }

    static <T> T untilUnchanged(Supplier<T> attempt) {
        for (int attempts = 1; ; attempts++) {
            try {
                return attempt.get();
            } catch (StoreException e) {
                if (e.reason() != StoreException.Reason.CONFLICT || attempts == ATTEMPTS) {
                    throw e;
                }
            }
        }
    }

    /** Sends the id of the version that was found, unless its bucket never had versioning. */
    static void sendVersion(Call call, String header, Bucket bucket, StoredObject object) {
        if (bucket.getVersioning() != Versioning.UNVERSIONED) {
            call.exchange().header(header, Keys.versionOf(object));
        }
    }

    /** The reader gets only an object that the caller has a right to. */
    <T> T locate(Function<Located, T> reader) {
        try {
            return store.namespace().keys().locate(bucket, key, version, found -> reader.apply(confirm(found)));
        } catch (StoreException e) {
            throw explain(e);
        }
    }

    ObjectReader read(ReadPath path, Function<Located, ByteRange> chooser) {
        try {
            return path.read(bucket, key, version, found -> chooser.apply(confirm(found)));
        } catch (StoreException e) {
            throw explain(e);
        }
    }

    /** For a request about the object's tags, locks or ACL. */
    StoredObject describe() {
        return locate(found -> {
            sendVersion(call, VERSION_HEADER, found.bucket(), found.object());
            return found.object();
        });
    }

    /** Runs a change that fails with {@code CONFLICT} unless the object is still the one it is given. */
    void amend(UnaryOperator<StoredObject> change) {
        untilUnchanged(() -> change.apply(describe()));
    }

    private Located confirm(Located found) {
        call.confirm(found.object());
        return found;
    }

    /** Tells a missing key from a missing version and from a delete marker. */
    private RuntimeException explain(StoreException failure) {
        if (failure.reason() != StoreException.Reason.NO_SUCH_KEY
                || (version == null
                        && store.namespace().buckets().get(bucket).getVersioning() == Versioning.UNVERSIONED)) {
            return failure;
        }
        StoredObject marker = store.namespace().keys().find(bucket, key, version);
        if (marker == null || !marker.getDeleteMarker()) {
            return version == null
                    ? failure
                    : S3Error.NoSuchVersion.because("The specified version does not exist.")
                            .with("VersionId", version);
        }
        S3Exception refusal = version == null
                ? S3Error.NoSuchKey.because("The specified key does not exist.")
                : S3Error.MethodNotAllowed.because("The specified version is a delete marker.")
                        .withHeader("Allow", "DELETE")
                        .withHeader("Last-Modified", HttpDates.format(marker.getModifiedSeconds()));
        return refusal.withHeader(MARKER_HEADER, "true").withHeader(VERSION_HEADER, Keys.versionOf(marker));
    }
}
