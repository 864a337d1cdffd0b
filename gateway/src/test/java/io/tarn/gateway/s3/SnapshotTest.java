package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.testing.TestGateway;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.Bucket;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.ObjectAttributes;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.services.s3.model.Tag;

class SnapshotTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private S3Client s3;
    private String bucket;
    private String snapshot;

    @BeforeEach
    void takeASnapshotAndMoveOn() {
        s3 = tarn.s3();
        bucket = tarn.bucket();
        snapshot = bucket + "--snap-v1";
        put(bucket, "dir/k", "before");
        s3.createBucket(b -> b.bucket(snapshot));
        put(bucket, "dir/k", "afterwards");
        put(bucket, "new", "new");
    }

    @Test
    void everyReadSeesThePast() {
        assertThat(get(snapshot, "dir/k")).isEqualTo("before");
        assertThat(s3.getObjectAsBytes(b -> b.bucket(snapshot).key("dir/k").range("bytes=2-"))
                        .asUtf8String())
                .isEqualTo("fore");
        assertThat(s3.headObject(b -> b.bucket(snapshot).key("dir/k")).contentLength())
                .isEqualTo(6);
        assertThat(s3.getObjectAttributes(
                                b -> b.bucket(snapshot).key("dir/k").objectAttributes(ObjectAttributes.OBJECT_SIZE))
                        .objectSize())
                .isEqualTo(6);
        assertThat(s3.listObjects(b -> b.bucket(snapshot)).contents())
                .extracting(S3Object::key)
                .containsExactly("dir/k");
        assertThat(s3.listObjectsV2(b -> b.bucket(snapshot).delimiter("/")).keyCount())
                .isEqualTo(1);
        assertThat(s3.listObjectVersions(b -> b.bucket(snapshot)).versions()).hasSize(1);
        s3.createMultipartUpload(b -> b.bucket(bucket).key("unfinished"));
        assertThat(s3.listMultipartUploads(b -> b.bucket(snapshot)).uploads()).isEmpty();
        for (String target : List.of("?location", "?versioning", "?acl", "/dir/k?acl", "/dir/k?tagging")) {
            tarn.raw("GET", "/" + snapshot + target).send().expect(200);
        }
        s3.headBucket(b -> b.bucket(snapshot));
        expect(404, "key does not exist", () -> get(snapshot, "new"));
        assertThat(tarn.raw("GET", "/dir/k")
                        .header("Host", snapshot + ".localhost")
                        .send()
                        .text())
                .isEqualTo("before");
    }

    @Test
    void itIsACopySource() {
        s3.copyObject(b -> b.sourceBucket(snapshot)
                .sourceKey("dir/k")
                .destinationBucket(bucket)
                .destinationKey("copy"));
        String id = s3.createMultipartUpload(b -> b.bucket(bucket).key("parts")).uploadId();
        String etag = s3.uploadPartCopy(b -> b.sourceBucket(snapshot)
                        .sourceKey("dir/k")
                        .destinationBucket(bucket)
                        .destinationKey("parts")
                        .uploadId(id)
                        .partNumber(1))
                .copyPartResult()
                .eTag();
        CompletedPart part = CompletedPart.builder().partNumber(1).eTag(etag).build();
        s3.completeMultipartUpload(
                b -> b.bucket(bucket).key("parts").uploadId(id).multipartUpload(u -> u.parts(part)));
        s3.deleteBucket(b -> b.bucket(snapshot));
        tarn.store().settle();
        assertThat(get(bucket, "copy") + get(bucket, "parts")).isEqualTo("beforebefore");
    }

    @Test
    void everyWriteIsRefusedWithTheReason() {
        String id = s3.createMultipartUpload(b -> b.bucket(bucket).key("k")).uploadId();
        List<ThrowingCallable> writes = List.of(
                () -> put(snapshot, "k", "x"),
                () -> s3.copyObject(b -> b.sourceBucket(bucket)
                        .sourceKey("new")
                        .destinationBucket(snapshot)
                        .destinationKey("k")),
                () -> s3.deleteObject(b -> b.bucket(snapshot).key("dir/k")),
                () -> s3.deleteObjects(b -> b.bucket(snapshot)
                        .delete(d -> d.objects(
                                ObjectIdentifier.builder().key("dir/k").build()))),
                () -> s3.createMultipartUpload(b -> b.bucket(snapshot).key("k")),
                () -> s3.uploadPart(
                        b -> b.bucket(snapshot).key("k").uploadId(id).partNumber(1), RequestBody.fromString("x")),
                () -> s3.uploadPartCopy(b -> b.sourceBucket(bucket)
                        .sourceKey("new")
                        .destinationBucket(snapshot)
                        .destinationKey("k")
                        .uploadId(id)
                        .partNumber(1)),
                () -> s3.completeMultipartUpload(
                        b -> b.bucket(snapshot).key("k").uploadId(id)),
                () -> s3.abortMultipartUpload(b -> b.bucket(snapshot).key("k").uploadId(id)),
                () -> s3.deleteObjectTagging(b -> b.bucket(snapshot).key("dir/k")),
                () -> s3.deleteBucketPolicy(b -> b.bucket(snapshot)));
        writes.forEach(write -> expect(403, "snapshots are read-only", write));
        assertThat(get(snapshot, "dir/k")).isEqualTo("before");
    }

    @ParameterizedTest
    @CsvSource({
        "PUT, /k",
        "PUT, /k?uploadId=1&partNumber=1",
        "POST, ?delete",
        "POST, /k?uploadId=1",
        "PUT, ?policy",
        "POST, ''"
    })
    void theRefusalDoesNotWaitForTheBody(String method, String target) {
        tarn.raw(method, "/" + snapshot + target)
                .header("Content-Length", "1000000")
                .send()
                .expect(403, "AccessDenied");
    }

    @Test
    void namesAreCheckedAndListedOnlyOnRequest() {
        assertThat(tarn.store().namespace().snapshots().get(snapshot).getCreator())
                .isEqualTo("root");
        assertThat(s3.listBuckets().buckets()).extracting(Bucket::name).doesNotContain(snapshot);
        assertThat(s3.listBuckets(b -> b.prefix(bucket + "--snap-")).buckets())
                .extracting(Bucket::name)
                .containsExactly(snapshot);
        expect(409, "already exists", () -> s3.createBucket(b -> b.bucket(snapshot)));
        expect(404, "nowhere does not exist", () -> s3.createBucket(b -> b.bucket("nowhere--snap-v1")));
        expect(400, "clone it first", () -> s3.createBucket(b -> b.bucket(snapshot + "--snap-v2")));
        expect(404, "does not exist", () -> put(bucket + "--snap-none", "k", "x"));
    }

    @Test
    void theLongestBucketCanHaveTheLongestSnapshot() {
        String longest = "b".repeat(63);
        String name = longest + "--snap-" + "s".repeat(63);
        s3.createBucket(b -> b.bucket(longest));
        put(longest, "k", "x");
        // The Java SDK checks the length in CreateBucket alone.
        tarn.raw("PUT", "/" + name).send().expect(200);
        assertThat(get(name, "k")).isEqualTo("x");
        s3.deleteBucket(b -> b.bucket(name));
    }

    @Test
    void deleteBucketRespectsPinsAndCitations() {
        long pin = tarn.store()
                .namespace()
                .pins()
                .pin(snapshot, "someone", "audit", null)
                .getId();
        expect(403, "is pinned", () -> s3.deleteBucket(b -> b.bucket(snapshot)));
        tarn.store().namespace().pins().release(snapshot, pin, "someone", "done");
        s3.putObject(b -> b.bucket(bucket).key("model").metadata(Map.of("tarn-inputs", snapshot)), RequestBody.empty());
        expect(409, bucket + "/model", () -> s3.deleteBucket(b -> b.bucket(snapshot)));
        List.of("model", "new", "dir/k")
                .forEach(key -> s3.deleteObject(b -> b.bucket(bucket).key(key)));
        expect(409, "still has snapshots", () -> s3.deleteBucket(b -> b.bucket(bucket)));
        s3.deleteBucket(b -> b.bucket(snapshot));
        s3.deleteBucket(b -> b.bucket(bucket));
    }

    @Test
    void theTagMakesAClone() {
        cloneAs("of-snapshot", snapshot);
        cloneAs("of-bucket", bucket);
        put("of-bucket", "new", "mine");
        assertThat(List.of(get("of-snapshot", "dir/k"), get("of-bucket", "dir/k"), get(bucket, "new")))
                .containsExactly("before", "afterwards", "new");
        expect(404, "does not exist", () -> cloneAs("of-nothing", "nowhere"));
        expect(400, "kept for snapshots", () -> cloneAs(bucket + "--snap-v2", bucket));
        expect(409, "already exists", () -> cloneAs("of-bucket", snapshot));
    }

    /** Each writer counts up in one key and then the other, so at any one moment the first is ahead by 0 or 1. */
    @Test
    void aSnapshotIsOneMomentUnderConcurrentWriters() {
        List<String> writers = List.of("x", "y", "z");
        writers.forEach(writer -> count(writer, 0));
        AtomicBoolean stop = new AtomicBoolean();
        Map<String, String> seen = new HashMap<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<CompletableFuture<Void>> running = writers.stream()
                    .map(writer -> CompletableFuture.runAsync(
                            () -> {
                                for (int n = 1; !stop.get(); n++) {
                                    count(writer, n);
                                }
                            },
                            threads))
                    .toList();
            try {
                for (int i = 0; i < 20; i++) {
                    String name = bucket + "--snap-n" + i;
                    s3.createBucket(b -> b.bucket(name));
                    for (String writer : writers) {
                        seen.put(name + "/" + writer, get(name, writer + "1"));
                        assertThat(Integer.parseInt(get(name, writer + "1"))
                                        - Integer.parseInt(get(name, writer + "2")))
                                .isBetween(0, 1);
                    }
                }
            } finally {
                stop.set(true);
            }
            running.forEach(CompletableFuture::join);
        }
        assertThat(Set.copyOf(seen.values())).hasSizeGreaterThan(3);
        seen.forEach((path, value) ->
                assertThat(tarn.raw("GET", "/" + path + "1").send().text()).isEqualTo(value));
    }

    private void count(String writer, int value) {
        put(bucket, writer + "1", Integer.toString(value));
        put(bucket, writer + "2", Integer.toString(value));
    }

    private void cloneAs(String name, String source) {
        Tag tag = Tag.builder().key("tarn:clone-of").value(source).build();
        s3.createBucket(b -> b.bucket(name).createBucketConfiguration(c -> c.tags(tag)));
    }

    private void put(String name, String key, String content) {
        s3.putObject(b -> b.bucket(name).key(key), RequestBody.fromString(content));
    }

    private String get(String name, String key) {
        return s3.getObjectAsBytes(b -> b.bucket(name).key(key)).asUtf8String();
    }

    private static void expect(int status, String reason, ThrowingCallable call) {
        assertThatThrownBy(call)
                .hasMessageContaining(reason)
                .isInstanceOfSatisfying(
                        S3Exception.class, e -> assertThat(e.statusCode()).isEqualTo(status));
    }
}
