package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.TestGateway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.services.s3.model.Tag;

class TagTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final Tag TEAM = Tag.builder().key("team").value("é +1").build();

    @Test
    void tagsBelongToAVersionAndChangeInPlace() {
        tarn.store().namespace().buckets().setVersioning(tarn.bucket(), true);
        String old = tarn.request("PUT", "/k")
                .header("x-amz-tagging", "z=%C3%A9+%2B&a")
                .send()
                .expect(200)
                .header("x-amz-version-id");
        assertThat(tarn.head("/k").header("x-amz-tagging-count")).isEqualTo("2");
        tarn.put("/k", "");
        assertThat(tarn.get("/k?tagging").all("Key")).isEmpty();
        assertThat(tarn.get("/k?tagging&versionId=" + old).all("Key")).containsExactly("a", "z");

        assertThat(tarn.s3()
                        .putObjectTagging(r ->
                                r.bucket(tarn.bucket()).key("k").versionId(old).tagging(t -> t.tagSet(TEAM)))
                        .versionId())
                .isEqualTo(old);
        assertThat(tarn.s3()
                        .getObjectTagging(r -> r.bucket(tarn.bucket()).key("k").versionId(old))
                        .tagSet())
                .containsExactly(TEAM);
        tarn.s3().deleteObjectTagging(r -> r.bucket(tarn.bucket()).key("k").versionId(old));
        assertThat(tarn.head("/k?versionId=" + old).headers()).doesNotContainKey("x-amz-tagging-count");
        assertThat(tarn.get("?versions").all("VersionId")).hasSize(2);
    }

    @ParameterizedTest
    @CsvSource({"COPY, source", "REPLACE, own"})
    void aCopyFollowsItsDirective(String directive, String key) {
        tarn.request("PUT", "/k").header("x-amz-tagging", "source=1").send().expect(200);
        tarn.request("PUT", "/copy")
                .header("x-amz-copy-source", tarn.bucket() + "/k")
                .header("x-amz-tagging-directive", directive)
                .header("x-amz-tagging", "own=1")
                .send()
                .expect(200);
        assertThat(tarn.get("/copy?tagging").all("Key")).containsExactly(key);
    }

    @ParameterizedTest
    @CsvSource({
        "a=1&a=2, InvalidTag",
        "=1, InvalidTag",
        "aws:a=1, InvalidTag",
        "a=%3C, InvalidTag",
        "a&b&c&d&e&f&g&h&i&j&k, InvalidTag",
        "a=%ff, InvalidArgument"
    })
    void badTagsStopTheWrite(String header, String code) {
        tarn.request("PUT", "/k").header("x-amz-tagging", header).send().expect(400, code);
        tarn.head("/k").expect(404);
    }

    @Test
    void aBucketHasTagsToo() {
        tarn.s3().putBucketTagging(r -> r.bucket(tarn.bucket()).tagging(t -> t.tagSet(TEAM)));
        assertThat(tarn.s3().getBucketTagging(r -> r.bucket(tarn.bucket())).tagSet())
                .containsExactly(TEAM);
        tarn.s3().deleteBucketTagging(r -> r.bucket(tarn.bucket()));
        tarn.get("?tagging").expect(404, "NoSuchTagSet");
    }
}
