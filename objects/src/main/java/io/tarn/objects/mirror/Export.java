package io.tarn.objects.mirror;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.metadata.Diffs.Change;
import io.tarn.metadata.Listing;
import io.tarn.metadata.proto.Header;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteRange;
import io.tarn.objects.ObjectText;
import io.tarn.objects.Pages;
import io.tarn.objects.ReadPath;
import io.tarn.objects.crypto.Protection;
import io.tarn.objects.proto.Mirror;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.Tag;

/** Makes a remote's bucket follow what differs between two snapshots. Every request with bytes carries their MD5. */
final class Export implements Transfer {
    private static final long PART_BYTES = 16 << 20;
    private static final int MOST_PARTS = 10_000;
    private static final int PARTS_AT_ONCE = 8;
    private static final int PAGE = 1000;
    private static final Pattern NOT_ASCII = Pattern.compile("\\P{Print}");
    private static final Pattern BAD_NAME = Pattern.compile("KeyTooLongError|InvalidURI|XMinioInvalid\\w+Name");

    private final Workplace at;
    private final Mirror mirror;
    private final Brake brake;
    private final ReadPath reads;
    private final String snapshot;
    private final String bucket;
    private final ExecutorService partThreads = Crew.threads(PARTS_AT_ONCE);

    Export(Workplace at, Mirror mirror, Brake brake) {
        this.at = at;
        this.mirror = mirror;
        this.brake = brake;
        this.reads = at.store().direct().unnoticed();
        this.snapshot = mirror.getPass().getSnapshot();
        this.bucket = mirror.getRemoteBucket();
    }

    @Override
    public Stream<Task> tasks(String afterKey) {
        return Pages.after(afterKey, this::changesAfter, Change::key)
                .map(change -> new Task(change.key(), () -> apply(change)));
    }

    private List<Change> changesAfter(String key) {
        if (mirror.hasLast()) {
            return at.namespace().diffs().page(mirror.getLast().getSnapshot(), snapshot, key);
        }
        return at.namespace().keys().list(snapshot, new Listing.Query("", "", key, PAGE)).entries().stream()
                .map(entry -> new Change(entry.key(), null, entry.value()))
                .toList();
    }

    @Override
    public Outcome retry(String key) {
        StoredObject latest = at.namespace().keys().find(snapshot, key, null);
        return apply(new Change(key, null, latest == null || latest.getDeleteMarker() ? null : latest));
    }

    @Override
    public void requireWorking() {
        at.remotes().requireWritable(mirror.getRemote(), bucket, mirror.getPrefix());
    }

    private Outcome apply(Change change) {
        String key = change.key();
        StoredObject object = change.after();
        // MinIO drops the slash, and would overwrite or delete another object.
        boolean ambiguous = there(key).startsWith("/");
        if (object == null) {
            return mirror.getDeletes() && !ambiguous ? delete(key) : Outcome.NOTHING;
        }
        if (ambiguous) {
            return Outcome.ofFailure("its key starts with '/', which some services drop: mirror into a folder");
        }
        if (Protection.of(object.getEncryption()).needsCustomerKey()) {
            return Outcome.ofFailure("it is encrypted with a customer's key (SSE-C), which Tarn does not have");
        }
        if (change.isOfTagsOnly() && !at.ledger().isUncopied(mirror, key) && setTags(key, object)) {
            return Outcome.ofCopy(0);
        }
        if (object.getSize() <= PART_BYTES) {
            put(key, object);
        } else {
            putParts(key, object);
        }
        return Outcome.ofCopy(object.getSize());
    }

    private Outcome delete(String key) {
        try {
            brake.paced(() -> s3().deleteObject(delete -> delete.bucket(bucket).key(there(key))));
            return Outcome.DELETED;
        } catch (S3Exception e) {
            // A name that it would not store, it will not delete either.
            if (e.awsErrorDetails() != null
                    && BAD_NAME.matcher(String.valueOf(e.awsErrorDetails().errorCode()))
                            .matches()) {
                return Outcome.NOTHING;
            }
            throw e;
        }
    }

    /** False if the remote has lost the object, or will not change its tags in place. */
    private boolean setTags(String key, StoredObject object) {
        List<Tag> tags = object.getTagsList().stream()
                .map(tag ->
                        Tag.builder().key(tag.getKey()).value(tag.getValue()).build())
                .toList();
        try {
            brake.paced(() -> tags.isEmpty()
                    ? s3().deleteObjectTagging(delete -> delete.bucket(bucket).key(there(key)))
                    : s3().putObjectTagging(
                                    put -> put.bucket(bucket).key(there(key)).tagging(set -> set.tagSet(tags))));
            return true;
        } catch (S3Exception _) {
            return false;
        }
    }

    private void put(String key, StoredObject object) {
        send(
                key,
                new ByteRange(0, object.getSize()),
                (md5, body) -> s3().putObject(
                                put -> put.bucket(bucket)
                                        .key(there(key))
                                        .contentMD5(md5)
                                        .overrideConfiguration(headersOf(object)),
                                body));
    }

    private void putParts(String key, StoredObject object) {
        abortEarlierUploads(key);
        String id = s3().createMultipartUpload(
                        start -> start.bucket(bucket).key(there(key)).overrideConfiguration(headersOf(object)))
                .uploadId();
        try {
            List<CompletedPart> parts = sendParts(key, id, object.getSize());
            s3().completeMultipartUpload(complete -> complete.bucket(bucket)
                    .key(there(key))
                    .uploadId(id)
                    .multipartUpload(upload -> upload.parts(parts)));
        } catch (RuntimeException e) {
            try {
                abort(key, id);
            } catch (SdkException alsoFailed) {
                e.addSuppressed(alsoFailed);
            }
            throw e;
        }
    }

    private List<CompletedPart> sendParts(String key, String id, long size) {
        long partBytes = Math.max(PART_BYTES, Math.ceilDiv(size, MOST_PARTS));
        List<CompletableFuture<CompletedPart>> parts = new ArrayList<>();
        try {
            for (long offset = 0; offset < size; offset += partBytes) {
                int number = parts.size() + 1;
                if (number > PARTS_AT_ONCE) {
                    parts.get(number - 1 - PARTS_AT_ONCE).join();
                }
                ByteRange range = new ByteRange(offset, Math.min(partBytes, size - offset));
                parts.add(CompletableFuture.supplyAsync(() -> sendPart(key, id, number, range), partThreads));
            }
        } finally {
            // Also after a failure, or a part might arrive after the abort.
            CompletableFuture.allOf(parts.toArray(CompletableFuture<?>[]::new)).join();
        }
        return parts.stream().map(CompletableFuture::join).toList();
    }

    private CompletedPart sendPart(String key, String id, int number, ByteRange range) {
        String etag = send(
                        key,
                        range,
                        (md5, body) -> s3().uploadPart(
                                        part -> part.bucket(bucket)
                                                .key(there(key))
                                                .uploadId(id)
                                                .partNumber(number)
                                                .contentMD5(md5),
                                        body))
                .eTag();
        return CompletedPart.builder().partNumber(number).eTag(etag).build();
    }

    /** What an attempt left when either side died, and the remote would charge for. */
    private void abortEarlierUploads(String key) {
        try {
            s3()
                    .listMultipartUploads(
                            list -> list.bucket(bucket).prefix(there(key)).encodingType("url"))
                    .uploads()
                    .stream()
                    .filter(upload -> upload.key().equals(there(key)))
                    .forEach(upload -> abort(key, upload.uploadId()));
        } catch (S3Exception _) {
            // The keys may lack the right to list uploads, which copying does not need.
        }
    }

    private void abort(String key, String id) {
        s3().abortMultipartUpload(abort -> abort.bucket(bucket).key(there(key)).uploadId(id));
    }

    private <T> T send(String key, ByteRange range, BiFunction<String, RequestBody, T> request) {
        return brake.paced(() -> {
            try (ObjectBody body = new ObjectBody(() -> reads.read(snapshot, key, _ -> range), brake)) {
                return request.apply(
                        Base64.getEncoder().encodeToString(body.md5()),
                        RequestBody.fromContentProvider(body, range.length(), "binary/octet-stream"));
            }
        });
    }

    private static AwsRequestOverrideConfiguration headersOf(StoredObject object) {
        AwsRequestOverrideConfiguration.Builder request = AwsRequestOverrideConfiguration.builder();
        object.getHeadersList().forEach(header -> request.putHeader(header.getName(), asAscii(header)));
        if (object.getTagsCount() > 0) {
            request.putHeader(
                    "x-amz-tagging",
                    object.getTagsList().stream()
                            .map(tag -> encode(tag.getKey()) + "=" + encode(tag.getValue()))
                            .collect(Collectors.joining("&")));
        }
        return request.build();
    }

    /** The SDK can sign nothing else. A content header is kept as bytes, and no client would parse it as one word. */
    private static String asAscii(Header header) {
        return header.getName().startsWith(ObjectText.USER_PREFIX)
                ? ObjectText.asAscii(header.getValue())
                : NOT_ASCII
                        .matcher(header.getValue().replace('\t', ' '))
                        .replaceAll(one -> URLEncoder.encode(one.group(), ISO_8859_1));
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    private String there(String key) {
        return mirror.getPrefix() + key;
    }

    private S3Client s3() {
        return at.remotes().client(mirror.getRemote());
    }

    @Override
    public void close() {
        partThreads.close();
    }
}
