package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestGateway;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.DeleteObjectsResponse;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.ObjectLockConfiguration;
import software.amazon.awssdk.services.s3.model.ObjectLockLegalHoldStatus;
import software.amazon.awssdk.services.s3.model.ObjectLockMode;
import software.amazon.awssdk.services.s3.model.ObjectLockRetentionMode;

class LockTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Instant tomorrow = Instant.now().plus(Duration.ofDays(1)).truncatedTo(ChronoUnit.SECONDS);

    private final S3Client s3 = tarn.s3();
    private String bucket;

    @BeforeEach
    void createLockedBucket() {
        bucket = tarn.bucket() + "-locked";
        s3.createBucket(r -> r.bucket(bucket).objectLockEnabledForBucket(true));
    }

    @Test
    void governanceGivesWayToTheHeaderButALegalHoldDoesNot() {
        String id = put(ObjectLockMode.GOVERNANCE);
        delete(id).send().expect(403, "AccessDenied");
        s3.putObjectLegalHold(r -> r.bucket(bucket).key("k").legalHold(h -> h.status(ObjectLockLegalHoldStatus.ON)));
        assertThat(s3.getObjectLegalHold(r -> r.bucket(bucket).key("k"))
                        .legalHold()
                        .status())
                .isEqualTo(ObjectLockLegalHoldStatus.ON);
        bypass(delete(id)).expect(403, "AccessDenied");
        s3.putObjectLegalHold(r -> r.bucket(bucket).key("k").legalHold(h -> h.status(ObjectLockLegalHoldStatus.OFF)));
        bypass(delete(id)).expect(204);
    }

    @ParameterizedTest
    @CsvSource({
        "GOVERNANCE, GOVERNANCE, 1, false, 200",
        "GOVERNANCE, GOVERNANCE, -1, false, 403",
        "GOVERNANCE, GOVERNANCE, -1, true, 200",
        "GOVERNANCE, COMPLIANCE, 0, true, 200",
        "COMPLIANCE, COMPLIANCE, 1, false, 200",
        "COMPLIANCE, COMPLIANCE, -1, true, 403",
        "COMPLIANCE, GOVERNANCE, 1, true, 403",
        "GOVERNANCE, GOVERNANCE, -48, true, 400",
        "GOVERNANCE, COMPLIANCE, 900000, true, 400"
    })
    void aRetentionCanOnlyGrow(ObjectLockMode from, String to, int hoursLater, boolean bypass, int status) {
        put(from);
        Instant until = tomorrow.plus(Duration.ofHours(hoursLater));
        tarn.raw("PUT", "/" + bucket + "/k?retention")
                .header("x-amz-bypass-governance-retention", Boolean.toString(bypass))
                .body("<Retention><Mode>" + to + "</Mode><RetainUntilDate>" + until + "</RetainUntilDate></Retention>")
                .send()
                .expect(status);
        assertThat(s3.getObjectRetention(r -> r.bucket(bucket).key("k"))
                        .retention()
                        .retainUntilDate())
                .isEqualTo(status == 200 ? until : tomorrow);
    }

    @Test
    void locksProtectVersionsAndNeverMarkers() {
        String id = put(ObjectLockMode.COMPLIANCE);
        String marker = s3.deleteObject(r -> r.bucket(bucket).key("k")).versionId();
        List<ObjectIdentifier> both = Stream.of(id, marker)
                .map(it -> ObjectIdentifier.builder().key("k").versionId(it).build())
                .toList();
        DeleteObjectsResponse reply = s3.deleteObjects(
                r -> r.bucket(bucket).bypassGovernanceRetention(true).delete(d -> d.objects(both)));
        assertThat(reply.errors())
                .extracting(error -> error.versionId() + error.code())
                .containsExactly(id + "AccessDenied");
        assertThat(s3.headObject(r -> r.bucket(bucket).key("k")).versionId()).isEqualTo(id);
    }

    @Test
    void theDefaultIsFixedWhenAVersionIsWritten() {
        ObjectLockConfiguration configuration = ObjectLockConfiguration.builder()
                .objectLockEnabled("Enabled")
                .rule(rule -> rule.defaultRetention(
                        d -> d.mode(ObjectLockRetentionMode.COMPLIANCE).days(3)))
                .build();
        s3.putObjectLockConfiguration(r -> r.bucket(bucket).objectLockConfiguration(configuration));
        assertThat(s3.getObjectLockConfiguration(r -> r.bucket(bucket)).objectLockConfiguration())
                .isEqualTo(configuration);
        put(ObjectLockMode.GOVERNANCE);
        s3.copyObject(r ->
                r.sourceBucket(bucket).sourceKey("k").destinationBucket(bucket).destinationKey("copy"));
        s3.putObjectLockConfiguration(
                r -> r.bucket(bucket).objectLockConfiguration(c -> c.objectLockEnabled("Enabled")));

        HeadObjectResponse copy = s3.headObject(r -> r.bucket(bucket).key("copy"));
        assertThat(copy.objectLockMode()).isEqualTo(ObjectLockMode.COMPLIANCE);
        assertThat(copy.objectLockRetainUntilDate().truncatedTo(ChronoUnit.SECONDS))
                .isEqualTo(copy.lastModified().plus(Duration.ofDays(3)));
        assertThat(s3.headObject(r -> r.bucket(bucket).key("k")).objectLockRetainUntilDate())
                .isEqualTo(tomorrow);
    }

    @Test
    void anUploadPassesItsLocksAndTagsToTheObject() {
        String upload = s3.createMultipartUpload(r -> r.bucket(bucket)
                        .key("k")
                        .tagging("a=b")
                        .objectLockLegalHoldStatus("ON")
                        .objectLockMode("GOVERNANCE")
                        .objectLockRetainUntilDate(tomorrow))
                .uploadId();
        String etag = s3.uploadPart(
                        r -> r.bucket(bucket).key("k").uploadId(upload).partNumber(1), RequestBody.fromString("x"))
                .eTag();
        s3.completeMultipartUpload(r -> r.bucket(bucket)
                .key("k")
                .uploadId(upload)
                .multipartUpload(m ->
                        m.parts(CompletedPart.builder().partNumber(1).eTag(etag).build())));
        assertThat(tarn.raw("HEAD", "/" + bucket + "/k").send().headers())
                .containsEntry("x-amz-tagging-count", "1")
                .containsEntry("x-amz-object-lock-legal-hold", "ON")
                .containsEntry("x-amz-object-lock-mode", "GOVERNANCE");
    }

    @Test
    void lockNeedsVersioningAndAPlainBucketTakesNoLocks() {
        tarn.raw("PUT", "/" + bucket + "?versioning")
                .body("<VersioningConfiguration><Status>Suspended</Status></VersioningConfiguration>")
                .send()
                .expect(409, "InvalidBucketState");
        tarn.request("PUT", "?object-lock")
                .body(
                        "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled></ObjectLockConfiguration>")
                .send()
                .expect(409, "InvalidBucketState");
        tarn.request("PUT", "/k")
                .header("x-amz-object-lock-legal-hold", "ON")
                .send()
                .expect(400, "InvalidRequest");
        tarn.head("/k").expect(404);
    }

    private String put(ObjectLockMode mode) {
        return s3.putObject(
                        r -> r.bucket(bucket).key("k").objectLockMode(mode).objectLockRetainUntilDate(tomorrow),
                        RequestBody.fromString("x"))
                .versionId();
    }

    private RawRequest delete(String version) {
        return tarn.raw("DELETE", "/" + bucket + "/k?versionId=" + version);
    }

    private static RawReply bypass(RawRequest request) {
        return request.header("x-amz-bypass-governance-retention", "true").send();
    }
}
