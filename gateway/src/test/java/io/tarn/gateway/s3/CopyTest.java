package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CopyTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @ParameterizedTest
    @ValueSource(
            strings = {"/B/d/a%20b%2B%3F%2525", "B/d/a+b%2B%3F%2525?versionId=null", "%2FB%2Fd%2Fa%20b%2B%3F%2525"})
    void theSourceIsDecodedOnce(String source) {
        tarn.put("/d/a%20b%2B%3F%2525", "hello");
        copy(source.replace("FB", "F" + tarn.bucket()).replace("B/", tarn.bucket() + "/"))
                .send()
                .expect(200);
        assertThat(tarn.get("/copy").text()).isEqualTo("hello");
    }

    @Test
    void aCopySharesItsSourcesBytesAndOutlivesIt() {
        String other = tarn.newBucket();
        String etag = tarn.raw("PUT", "/" + other + "/k").body("hello").send().header("etag");
        RawReply result = copy(other + "/k").send();
        assertThat(result.one("ETag")).isEqualTo(etag.replace("\"", "&quot;"));
        assertThat(result.one("LastModified")).matches("\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d\\.000Z");
        var keys = tarn.store().namespace().keys();
        assertThat(keys.get(tarn.bucket(), "copy").getBlob())
                .isEqualTo(keys.get(other, "k").getBlob());
        tarn.raw("DELETE", "/" + other + "/k").send().expect(204);
        tarn.store().settle();
        assertThat(tarn.get("/copy").text()).isEqualTo("hello");
    }

    @Test
    void headersAreCopiedUnlessReplaced() {
        tarn.request("PUT", "/k")
                .header("Content-Type", "a/b")
                .header("x-amz-meta-old", "1")
                .send()
                .expect(200);
        copy(tarn.bucket() + "/k").header("x-amz-meta-new", "2").send().expect(200);
        assertThat(tarn.head("/copy").headers())
                .containsEntry("content-type", "a/b")
                .containsKey("x-amz-meta-old")
                .doesNotContainKey("x-amz-meta-new");

        copy(tarn.bucket() + "/copy").send().expect(400, "InvalidRequest");
        copy(tarn.bucket() + "/copy")
                .header("x-amz-metadata-directive", "REPLACE")
                .header("x-amz-meta-new", "2")
                .send()
                .expect(200);
        assertThat(tarn.head("/copy").headers())
                .containsEntry("content-type", "binary/octet-stream")
                .containsKey("x-amz-meta-new")
                .doesNotContainKey("x-amz-meta-old");
    }

    @Test
    void aCopyCanHaveAnotherChecksum() {
        byte[] content = TestData.bytes(700_000);
        tarn.request("PUT", "/k").body(content).send().expect(200);
        assertThat(copy(tarn.bucket() + "/k")
                        .header("x-amz-checksum-algorithm", "SHA256")
                        .send()
                        .one("ChecksumSHA256"))
                .isEqualTo(TestData.base64(TestData.digest("SHA-256", content)));
    }

    @ParameterizedTest
    @CsvSource({
        "x-amz-copy-source-if-match, ETAG, 200",
        "x-amz-copy-source-if-match, other, 412",
        "x-amz-copy-source-if-none-match, ETAG, 412",
        "x-amz-copy-source-if-modified-since, 'Sat, 29 Oct 1994 19:43:31 GMT', 200",
        "x-amz-copy-source-if-unmodified-since, 'Sat, 29 Oct 1994 19:43:31 GMT', 412",
        "x-amz-metadata-directive, MERGE, 400"
    })
    void headersDecideWhetherItHappens(String name, String value, int status) {
        String etag = tarn.put("/k", "hello").header("etag");
        copy(tarn.bucket() + "/k")
                .header(name, value.replace("ETAG", etag))
                .send()
                .expect(status);
        tarn.head("/copy").expect(status == 200 ? 200 : 404);
    }

    @Test
    void aSourceThatCannotBeReadIsNamed() {
        copy(tarn.bucket() + "/absent").send().expect(404, "NoSuchKey");
        copy("absent/k").send().expect(404, "NoSuchBucket");
        copy(tarn.bucket()).send().expect(400, "InvalidArgument");
        copy(tarn.bucket() + "/k?versionId=V").send().expect(400, "InvalidArgument");
    }

    private static RawRequest copy(String source) {
        return tarn.request("PUT", "/copy").header("x-amz-copy-source", source);
    }
}
