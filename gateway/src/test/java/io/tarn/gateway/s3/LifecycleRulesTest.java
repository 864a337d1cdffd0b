package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.XmlElement;
import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.metadata.proto.Lifecycle;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.s3.model.CreateMultipartUploadResponse;
import software.amazon.awssdk.services.s3.model.LifecycleRule;
import software.amazon.awssdk.services.s3.model.Tag;

class LifecycleRulesTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final String DAYS = "<Expiration><Days>1</Days></Expiration>";
    private static final String ABORT =
            "<AbortIncompleteMultipartUpload><DaysAfterInitiation>1</DaysAfterInitiation></AbortIncompleteMultipartUpload>";
    private static final String TAG = "<Tag><Key>a</Key><Value>b</Value></Tag>";

    @Test
    void rulesReadBackAndShowInHeaders() {
        Tag tag = Tag.builder().key("a").value("b").build();
        List<LifecycleRule> rules = List.of(
                LifecycleRule.builder()
                        .id("big \"ones\"")
                        .status("Enabled")
                        .filter(f -> f.and(a -> a.prefix("logs/")
                                .tags(tag)
                                .objectSizeGreaterThan(1L)
                                .objectSizeLessThan(9L)))
                        .expiration(e -> e.date(Instant.parse("2100-01-01T00:00:00Z")))
                        .noncurrentVersionExpiration(n -> n.noncurrentDays(3).newerNoncurrentVersions(2))
                        .build(),
                LifecycleRule.builder()
                        .id("tidy")
                        .status("Enabled")
                        .filter(_ -> {})
                        .expiration(e -> e.expiredObjectDeleteMarker(true))
                        .abortIncompleteMultipartUpload(a -> a.daysAfterInitiation(7))
                        .build(),
                LifecycleRule.builder()
                        .id("off")
                        .status("Disabled")
                        .filter(f -> f.tag(tag))
                        .expiration(e -> e.days(1))
                        .build());
        tarn.s3()
                .putBucketLifecycleConfiguration(
                        r -> r.bucket(tarn.bucket()).lifecycleConfiguration(c -> c.rules(rules)));
        assertThat(tarn.s3()
                        .getBucketLifecycleConfiguration(r -> r.bucket(tarn.bucket()))
                        .rules())
                .isEqualTo(rules);

        assertThat(tarn.request("PUT", "/logs/k")
                        .header("x-amz-tagging", "a=b")
                        .body("12")
                        .send()
                        .header("x-amz-expiration"))
                .isEqualTo("expiry-date=\"Fri, 01 Jan 2100 00:00:00 GMT\", rule-id=\"big%20%22ones%22\"")
                .isEqualTo(tarn.head("/logs/k").header("x-amz-expiration"));
        assertThat(tarn.put("/logs/untagged", "12").headers()).doesNotContainKey("x-amz-expiration");
        CreateMultipartUploadResponse upload =
                tarn.s3().createMultipartUpload(r -> r.bucket(tarn.bucket()).key("k"));
        assertThat(upload.abortRuleId()).isEqualTo("tidy");
        assertThat(Duration.between(Instant.now(), upload.abortDate()))
                .isBetween(Duration.ofDays(6), Duration.ofDays(8));

        tarn.s3().deleteBucketLifecycle(r -> r.bucket(tarn.bucket()));
        tarn.get("?lifecycle").expect(404, "NoSuchLifecycleConfiguration");
        assertThat(tarn.head("/logs/k").headers()).doesNotContainKey("x-amz-expiration");
    }

    @ParameterizedTest
    @CsvSource({
        "<Filter/>, InvalidRequest",
        DAYS + ", MalformedXML",
        "<Prefix/><Filter/>" + DAYS + ", MalformedXML",
        "<Filter><prefix>a</prefix></Filter>" + DAYS + ", MalformedXML",
        "<Filter>logs/</Filter>" + DAYS + ", MalformedXML",
        "<Filter><Prefix><And/></Prefix></Filter>" + DAYS + ", MalformedXML",
        "<Filter><Prefix>a</Prefix>" + TAG + "</Filter>" + DAYS + ", MalformedXML",
        "<Prefix/>" + TAG + DAYS + ", MalformedXML",
        "<Filter><ObjectSizeLessThan>0</ObjectSizeLessThan></Filter>" + DAYS + ", InvalidArgument",
        "<Filter>" + TAG + "</Filter>" + ABORT + ", InvalidRequest",
        "<Filter/><Expiration><Days>0</Days></Expiration>, InvalidArgument",
        "<Filter/><Expiration><Date>2030-01-01T01:00:00Z</Date></Expiration>, InvalidArgument",
        "<Filter/><Expiration><Days>1</Days><Date>2030-01-01T00:00:00Z</Date></Expiration>, MalformedXML",
        "<Filter/><NoncurrentVersionExpiration/>, MalformedXML",
        "<Filter/><Transition><Days>1</Days></Transition>" + DAYS + ", MalformedXML",
        "<Filter/><Transition><StorageClass>STANDARD_IA</StorageClass></Transition>, MalformedXML",
        "<Filter/><Transition><Days>1</Days><StorageClass>STANDARD</StorageClass></Transition>, InvalidStorageClass",
        "<Filter/><Transition><Days>1</Days><StorageClass>GLACIER_IR</StorageClass></Transition>, InvalidStorageClass"
    })
    void aRuleThatIsNotUnderstoodIsRefused(String rule, S3Error error) {
        tarn.request("PUT", "?lifecycle").body(document(rule)).send().expect(error.status(), error.name());
        tarn.get("?lifecycle").expect(404);
    }

    @Test
    void aDamagedDocumentIsReadOrRefused() {
        String whole = document(
                "<Filter><And><Prefix>p</Prefix>" + TAG + "<ObjectSizeLessThan>90</ObjectSizeLessThan></And></Filter>"
                        + "<Expiration><Date>2030-01-01T00:00:00Z</Date></Expiration>");
        Random random = new Random(1);
        Set<Boolean> accepted = new HashSet<>();
        for (int i = 0; i < 3000; i++) {
            try {
                Lifecycle parsed = LifecycleParser.parse(
                        XmlElement.parse(Mutations.mutate(whole, random).getBytes(UTF_8), "LifecycleConfiguration"));
                assertThat(parsed.getRules(0).hasDateSeconds()).isTrue();
                accepted.add(true);
            } catch (S3Exception e) {
                assertThat(e.error().status()).isEqualTo(400);
                accepted.add(false);
            }
        }
        assertThat(accepted).hasSize(2);
    }

    private static String document(String rule) {
        return "<LifecycleConfiguration><Rule><Status>Enabled</Status>" + rule + "</Rule></LifecycleConfiguration>";
    }
}
