package io.tarn.gateway.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

class SigningTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void anyRegionIsAccepted() {
        tarn.request("HEAD", "").inRegion("eu-central-7").send().expect(200);
        tarn.request("HEAD", "").inRegion("auto").presigned(60).send().expect(200);
    }

    @Test
    void aSignedHeaderIsSignedAsItArrived() {
        tarn.request("PUT", "/k")
                .header("Content-Type", "text/plain;   charset=utf-8")
                .send()
                .expect(200);
        assertThat(tarn.head("/k").header("content-type")).isEqualTo("text/plain;   charset=utf-8");
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 60})
    void anUnsignedAmzHeaderIsRefused(long presignedSeconds) {
        tarn.put("/private", "secret");
        RawReply reply = tarn.request("PUT", "/k")
                .presigned(presignedSeconds)
                .unsignedHeader("X-Amz-Copy-Source", tarn.bucket() + "/private")
                .send();
        assertThat(reply.expect(403, "AccessDenied").one("HeadersNotSigned")).isEqualTo("x-amz-copy-source");
    }

    @Test
    void aSessionTokenIsRefusedByName() {
        tarn.request("GET", "").header("x-amz-security-token", "t").send().expect(400, "InvalidToken");
    }

    @Test
    void aLongLivedLinkOutlastsTheClockSkewLimit() {
        tarn.put("/k", "hello");
        Instant earlier = Instant.now().minusSeconds(1200);
        tarn.request("GET", "/k").signedAt(earlier).presigned(604_800).send().expect(200);
        tarn.request("GET", "/k").signedAt(earlier).presigned(600).send().expect(403, "AccessDenied");
        tarn.request("GET", "/k").signedAt(earlier).send().expect(403, "RequestTimeTooSkewed");
    }

    @Test
    void aLinkMayHoldSemicolonsAndSpaces() {
        tarn.put("/k", "hello");
        RawReply reply = tarn.request("GET", "/k?response-content-disposition=attachment;%20filename%3Da+b")
                .presigned(60)
                .send();
        assertThat(reply.expect(200).header("content-disposition")).isEqualTo("attachment; filename=a b");
    }

    @Test
    void aLinksMetadataIsStoredButItsChecksumIsNotCompared() {
        tarn.request(
                        "PUT",
                        "/k?x-amz-checksum-crc32=AAAAAA%3D%3D&x-amz-sdk-checksum-algorithm=CRC32&x-amz-meta-Owner=me")
                .presigned(60)
                .body("hello")
                .send()
                .expect(200);
        assertThat(tarn.head("/k").header("x-amz-meta-owner")).isEqualTo("me");
    }

    @Test
    void versionTwoLinksWorkUntilTheyExpireOrAreChanged() {
        long expires = Instant.now().getEpochSecond() + 600;
        String path = "/" + tarn.bucket() + "/a%20b";
        String upload = linkV2("PUT\n\ntext/plain\n" + expires + "\nx-amz-meta-a:b\n" + path, expires);
        tarn.raw("PUT", path + "?x-amz-meta-a=b&" + upload)
                .as(null)
                .header("Content-Type", "text/plain")
                .body("hello")
                .send()
                .expect(200);

        String link = linkV2("GET\n\n\n" + expires + "\n" + path + "?response-content-type=a/b", expires);
        RawReply reply = tarn.raw("GET", path + "?response-content-type=a%2Fb&" + link)
                .as(null)
                .send();
        assertThat(reply.text()).isEqualTo("hello");
        assertThat(reply.header("x-amz-meta-a")).isEqualTo("b");
        tarn.raw("GET", path + "?response-content-type=a%2Fc&" + link)
                .as(null)
                .send()
                .expect(403, "SignatureDoesNotMatch");
        tarn.raw("GET", path + "?" + linkV2("GET\n\n\n1000\n" + path, 1000))
                .as(null)
                .send()
                .expect(403, "AccessDenied");
    }

    private static String linkV2(String stringToSign, long expires) {
        byte[] signature =
                RawRequest.hmac("HmacSHA1", TestGateway.ROOT.secretKey().getBytes(UTF_8), stringToSign);
        return "AWSAccessKeyId=" + TestGateway.ROOT.accessKey() + "&Expires=" + expires + "&Signature="
                + SdkHttpUtils.urlEncode(TestData.base64(signature));
    }
}
