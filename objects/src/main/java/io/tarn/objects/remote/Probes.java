package io.tarn.objects.remote;

import static io.tarn.objects.Refusals.invalid;
import static io.tarn.objects.Refusals.orElse;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Listing;
import io.tarn.metadata.Namespace;
import java.net.UnknownHostException;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.S3Client;

/** Tries a remote out, and says what is wrong with it. */
final class Probes {
    private static final Pattern CODE = Pattern.compile("[\\w.]{1,64}");
    private static final int MOST_CHARACTERS = 200;

    private Probes() {}

    static void requireAnswer(Remote remote, Remotes.Keys keys) {
        try (S3Client s3 = Clients.open(remote, keys)) {
            s3.listBuckets(list -> list.maxBuckets(1));
        } catch (SdkException e) {
            // Keys that are good for one bucket only are known, but may not list the others.
            if (!(e instanceof AwsServiceException refusal && codeOf(refusal).equals("AccessDenied"))) {
                throw refusal("Cannot use " + remote.url(), e);
            }
        }
    }

    /** Starts an upload and aborts it, which unlike an object leaves no version behind and cannot be locked. */
    static void requireWritable(String name, S3Client s3, String bucket, String prefix, Namespace local) {
        String key = prefix + ".tarn-probe-" + UUID.randomUUID();
        boolean isLocal;
        try {
            String id = s3.createMultipartUpload(start -> start.bucket(bucket).key(key))
                    .uploadId();
            try {
                isLocal = hasUpload(local, bucket, key);
            } finally {
                s3.abortMultipartUpload(abort -> abort.bucket(bucket).key(key).uploadId(id));
            }
        } catch (SdkException e) {
            throw refusal("Cannot write to " + name + "/" + bucket + "/" + prefix, e);
        }
        if (isLocal) {
            throw invalid("The remote " + name + " is this very store. Name another service.");
        }
    }

    private static boolean hasUpload(Namespace local, String bucket, String key) {
        Listing.Query query = new Listing.Query(key, "", "", 1);
        return orElse(
                Reason.NO_SUCH_BUCKET,
                false,
                () -> !local.uploads().list(bucket, query, "").entries().isEmpty());
    }

    static void requireReadable(String name, S3Client s3, String bucket, String prefix) {
        try {
            s3.listObjectsV2(list -> list.bucket(bucket)
                            .prefix(prefix)
                            .encodingType("url")
                            .maxKeys(1))
                    .contents()
                    .forEach(first -> requireTagsReadable(s3, bucket, first.key()));
        } catch (SdkException e) {
            throw refusal("Cannot read " + name + "/" + bucket + "/" + prefix, e);
        }
    }

    /** To keys that may not read tags, every object looks as if it had none. */
    private static void requireTagsReadable(S3Client s3, String bucket, String key) {
        try {
            s3.getObjectTagging(get -> get.bucket(bucket).key(key));
        } catch (AwsServiceException e) {
            if (codeOf(e).equals("AccessDenied")) {
                throw invalid("The remote's keys lack s3:GetObjectTagging on " + bucket + ".");
            }
        }
    }

    private static StoreException refusal(String what, SdkException cause) {
        return invalid(what + ": " + reason(cause) + ".");
    }

    /** Of a remote's answer it takes only the code, as the message may repeat the request's signature or key. */
    static String reason(RuntimeException failure) {
        if (failure instanceof StoreException) {
            return String.valueOf(failure.getMessage());
        }
        if (failure instanceof AwsServiceException answer) {
            return "the remote answered " + (answer.statusCode() + " " + codeOf(answer)).strip();
        }
        Throwable cause = failure;
        while (!(cause instanceof StoreException) && cause.getCause() != null) {
            cause = cause.getCause();
        }
        String text = cause instanceof UnknownHostException
                ? "its host name is unknown"
                : Objects.requireNonNullElse(
                        cause.getMessage(), cause.getClass().getSimpleName());
        return text.substring(0, Math.min(text.length(), MOST_CHARACTERS)).replaceAll("\\P{Print}", " ");
    }

    private static String codeOf(AwsServiceException answer) {
        String code = answer.awsErrorDetails() == null
                ? null
                : answer.awsErrorDetails().errorCode();
        return code != null && CODE.matcher(code).matches() ? code : "";
    }
}
