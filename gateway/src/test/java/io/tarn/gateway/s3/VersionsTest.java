package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.tarn.gateway.testing.TestGateway;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.BucketVersioningStatus;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.CopyObjectResponse;
import software.amazon.awssdk.services.s3.model.DeleteMarkerEntry;
import software.amazon.awssdk.services.s3.model.DeleteObjectResponse;
import software.amazon.awssdk.services.s3.model.DeletedObject;
import software.amazon.awssdk.services.s3.model.ListObjectVersionsResponse;
import software.amazon.awssdk.services.s3.model.ObjectAttributes;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.ObjectVersion;
import software.amazon.awssdk.services.s3.model.UploadPartCopyResponse;

class VersionsTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final S3Client s3 = tarn.s3();

    @Test
    void aDeleteLeavesAMarkerAndRemovingItBringsTheObjectBack() {
        assertThat(put("k", "before")).isNull();
        assertThat(tarn.head("/k").headers()).doesNotContainKey("x-amz-version-id");
        set(BucketVersioningStatus.ENABLED);
        String id = put("k", "after");
        DeleteObjectResponse deleted =
                s3.deleteObject(r -> r.bucket(tarn.bucket()).key("k"));
        assertThat(deleted.deleteMarker()).isTrue();

        assertThat(tarn.get("/k").expect(404, "NoSuchKey").header("x-amz-delete-marker"))
                .isEqualTo("true");
        assertThat(tarn.head("/k?versionId=" + deleted.versionId()).expect(405).headers())
                .containsKeys("Last-Modified", "x-amz-delete-marker");
        assertThat(tarn.get("").all("Key")).isEmpty();
        assertThat(tarn.get("/k?versionId=null").text()).isEqualTo("before");
        assertThat(tarn.cacheRequest("GET", "/k?versionId=" + id).send().text()).isEqualTo("after");
        tarn.request("DELETE", "").send().expect(409, "BucketNotEmpty");

        assertThat(s3.deleteObject(r -> r.bucket(tarn.bucket()).key("k").versionId(deleted.versionId()))
                        .deleteMarker())
                .isTrue();
        assertThat(tarn.get("/k").expect(200).header("x-amz-version-id")).isEqualTo(id);
        tarn.get("/k?versionId=" + deleted.versionId()).expect(404, "NoSuchVersion");
        tarn.get("/other?versionId=" + id).expect(404, "NoSuchVersion");
        tarn.request("DELETE", "/k?versionId=").send().expect(400, "InvalidArgument");
    }

    @Test
    void whileSuspendedEachWriteOrDeleteReplacesTheNullVersion() {
        put("k", "first null");
        set(BucketVersioningStatus.ENABLED);
        String kept = put("k", "kept");
        set(BucketVersioningStatus.SUSPENDED);
        assertThat(put("k", "second null")).isNull();
        assertThat(list().versions()).extracting(ObjectVersion::versionId).containsExactly("null", kept);

        assertThat(s3.deleteObject(r -> r.bucket(tarn.bucket()).key("k")).versionId())
                .isEqualTo("null");
        assertThat(list().versions()).extracting(ObjectVersion::versionId).containsExactly(kept);
        assertThat(list().deleteMarkers())
                .extracting(DeleteMarkerEntry::versionId, DeleteMarkerEntry::isLatest)
                .containsExactly(tuple("null", true));
    }

    @Test
    void aBucketCanBeEmptiedPageByPage() {
        put("a", "");
        set(BucketVersioningStatus.ENABLED);
        put("a", "");
        set(BucketVersioningStatus.SUSPENDED);
        put("a", "");
        set(BucketVersioningStatus.ENABLED);
        List.of("a", "b c", "b c", "d/e").forEach(key -> put(key, ""));
        tarn.request("DELETE", "/b%20c").send().expect(204);
        List<DeletedObject> deleted = new ArrayList<>();
        for (ListObjectVersionsResponse page :
                s3.listObjectVersionsPaginator(r -> r.bucket(tarn.bucket()).maxKeys(2))) {
            List<ObjectIdentifier> ids = Stream.concat(
                            page.versions().stream()
                                    .map(it -> ObjectIdentifier.builder()
                                            .key(it.key())
                                            .versionId(it.versionId())
                                            .build()),
                            page.deleteMarkers().stream()
                                    .map(it -> ObjectIdentifier.builder()
                                            .key(it.key())
                                            .versionId(it.versionId())
                                            .build()))
                    .toList();
            deleted.addAll(s3.deleteObjects(r -> r.bucket(tarn.bucket()).delete(d -> d.objects(ids)))
                    .deleted());
        }
        assertThat(deleted)
                .hasSize(7)
                .filteredOn(it -> it.deleteMarkerVersionId() != null)
                .hasSize(1);
        tarn.request("DELETE", "").send().expect(204);
    }

    @Test
    void anOldVersionCanBeCopiedAndDescribed() {
        set(BucketVersioningStatus.ENABLED);
        String bucket = tarn.bucket();
        String old = put("k", "old");
        put("k", "newer");
        CopyObjectResponse copy = s3.copyObject(r -> r.sourceBucket(bucket)
                .sourceKey("k")
                .sourceVersionId(old)
                .destinationBucket(bucket)
                .destinationKey("k"));
        assertThat(copy.copySourceVersionId()).isEqualTo(old).isNotEqualTo(copy.versionId());
        assertThat(tarn.get("/k").text()).isEqualTo("old");
        put("k", "newest");
        assertThat(s3.getObjectAttributes(r ->
                                r.bucket(bucket).key("k").versionId(old).objectAttributes(ObjectAttributes.OBJECT_SIZE))
                        .objectSize())
                .isEqualTo(3);

        String upload = s3.createMultipartUpload(r -> r.bucket(bucket).key("m")).uploadId();
        UploadPartCopyResponse part = s3.uploadPartCopy(r -> r.sourceBucket(bucket)
                .sourceKey("k")
                .sourceVersionId(old)
                .destinationBucket(bucket)
                .destinationKey("m")
                .uploadId(upload)
                .partNumber(1));
        CompletedPart listed = CompletedPart.builder()
                .partNumber(1)
                .eTag(part.copyPartResult().eTag())
                .build();
        String made = s3.completeMultipartUpload(
                        r -> r.bucket(bucket).key("m").uploadId(upload).multipartUpload(m -> m.parts(listed)))
                .versionId();
        String marker = s3.deleteObject(r -> r.bucket(bucket).key("m")).versionId();
        assertThat(tarn.get("/m?versionId=" + made).text()).isEqualTo("old");
        tarn.request("PUT", "/n")
                .header("x-amz-copy-source", bucket + "/m?versionId=" + marker)
                .send()
                .expect(400, "InvalidRequest");
    }

    @Test
    void conditionsSeeADeletedKeyAsAbsent() {
        set(BucketVersioningStatus.ENABLED);
        String id = put("k", "1");
        tarn.request("DELETE", "/k").header("If-Match", "\"x\"").send().expect(412);
        tarn.request("DELETE", "/k?versionId=" + id)
                .header("x-amz-if-match-size", "2")
                .send()
                .expect(412);
        tarn.request("DELETE", "/k").header("If-Match", "*").send().expect(204);
        tarn.request("PUT", "/k").header("If-Match", "*").send().expect(404, "NoSuchKey");
        tarn.request("PUT", "/k").header("If-None-Match", "*").send().expect(200);
        assertThat(list().versions()).hasSize(2);
    }

    @Test
    void aSnapshotShowsOldVersionsAndACloneDoesNot() {
        set(BucketVersioningStatus.ENABLED);
        String old = put("k", "old");
        put("k", "new");
        String snapshot = "/" + tarn.bucket() + "--snap-a";
        tarn.raw("PUT", snapshot).send().expect(200);
        tarn.store().namespace().clones().create(tarn.bucket(), "clone");
        tarn.request("DELETE", "/k?versionId=" + old).send().expect(204);

        assertThat(tarn.raw("GET", snapshot + "/k?versionId=" + old).send().text())
                .isEqualTo("old");
        tarn.raw("DELETE", snapshot + "/k?versionId=" + old).send().expect(403);
        assertThat(tarn.raw("GET", "/clone?versions").send().all("VersionId")).containsExactly("null");
        tarn.raw("GET", "/clone/k?versionId=" + old).send().expect(404, "NoSuchVersion");
    }

    @Test
    void anOldVersionStillKeepsTheSnapshotThatItCites() {
        String data = tarn.newBucket() + "--snap-a";
        tarn.raw("PUT", "/" + data).send().expect(200);
        set(BucketVersioningStatus.ENABLED);
        String id = tarn.request("PUT", "/model")
                .header("x-amz-meta-tarn-inputs", data)
                .send()
                .header("x-amz-version-id");
        put("model", "retrained");
        assertThat(tarn.raw("DELETE", "/" + data).send().expect(409).text()).contains("/model?versionId=" + id);
        tarn.request("DELETE", "/model?versionId=" + id).send().expect(204);
        tarn.raw("DELETE", "/" + data).send().expect(204);
    }

    private void set(BucketVersioningStatus status) {
        s3.putBucketVersioning(r -> r.bucket(tarn.bucket()).versioningConfiguration(c -> c.status(status)));
        assertThat(s3.getBucketVersioning(r -> r.bucket(tarn.bucket())).status())
                .isEqualTo(status);
    }

    private String put(String key, String text) {
        return s3.putObject(r -> r.bucket(tarn.bucket()).key(key), RequestBody.fromString(text))
                .versionId();
    }

    private ListObjectVersionsResponse list() {
        return s3.listObjectVersions(r -> r.bucket(tarn.bucket()));
    }
}
