package io.tarn.gateway.s3;

import static io.tarn.gateway.testing.TestData.base64;
import static io.tarn.gateway.testing.TestGateway.ROOT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.minio.MinioClient;
import io.minio.PostPolicy;
import io.tarn.gateway.testing.Forms;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostUploadTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    /** With Signature V2, under a policy that lets these fields hold anything. */
    private static Map<String, String> signed(Map<String, String> fields, long mostBytes) {
        String conditions = fields.keySet().stream()
                .map("[\"starts-with\", \"$%s\", \"\"], "::formatted)
                .collect(Collectors.joining());
        String policy =
                base64("""
                {"expiration": "2999-01-01T00:00:00Z", "conditions": [%s{"bucket": "%s"}, ["content-length-range", 1, %d]]}
                """.formatted(conditions, tarn.bucket(), mostBytes).getBytes(UTF_8));
        Map<String, String> form = new HashMap<>(fields);
        form.put("policy", policy);
        form.put("AWSAccessKeyId", ROOT.accessKey());
        form.put(
                "signature", base64(RawRequest.hmac("HmacSHA1", ROOT.secretKey().getBytes(UTF_8), policy)));
        return form;
    }

    private static RawReply post(Map<String, String> fields, String content) {
        return tarn.request("POST", "")
                .as(null)
                .header("Content-Type", Forms.CONTENT_TYPE)
                .body(Forms.body(fields, "a b.txt", content))
                .send();
    }

    @Test
    void aFormThatMinioSignedStreamsWithNoLengthGiven() throws Exception {
        PostPolicy policy =
                new PostPolicy(tarn.bucket(), ZonedDateTime.now(ZoneOffset.UTC).plusHours(1));
        policy.addStartsWithCondition("key", "up/");
        Map<String, String> fields;
        try (MinioClient minio = MinioClient.builder()
                .endpoint(tarn.endpoint().toString())
                .region("us-east-1")
                .credentials(ROOT.accessKey(), ROOT.secretKey())
                .build()) {
            fields = new HashMap<>(minio.getPresignedPostFormData(policy));
        }
        fields.put("key", "up/${filename}");
        byte[] content = TestData.bytes(3_000_000);
        byte[] body = Forms.body(fields, "big", new String(content, ISO_8859_1)).getBytes(ISO_8859_1);
        try (HttpClient http =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()) {
            HttpResponse<String> reply = http.send(
                    HttpRequest.newBuilder(URI.create(tarn.endpoint() + "/" + tarn.bucket()))
                            .header("Content-Type", Forms.CONTENT_TYPE)
                            .POST(HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(body)))
                            .build(),
                    HttpResponse.BodyHandlers.ofString());
            assertThat(reply.statusCode()).as(reply.body()).isEqualTo(204);
            assertThat(reply.headers().firstValue("ETag")).contains(TestData.etag(content));
        }
        assertThat(tarn.get("/up/big").body()).isEqualTo(content);
        fields.put("key", "elsewhere");
        post(fields, "text").expect(403, "AccessDenied");
    }

    @Test
    void fieldsActAsHeaders() {
        String content = "x".repeat(1_200_000);
        String sha256 = base64(TestData.digest("SHA-256", content.getBytes(UTF_8)));
        Map<String, String> fields = Map.of(
                "key", "${filename}",
                "acl", "private",
                "Content-Type", "text/csv",
                "x-amz-meta-note", "two\r\nlines",
                "tagging", "<Tagging><TagSet><Tag><Key>a b</Key><Value>c=+</Value></Tag></TagSet></Tagging>",
                "x-amz-checksum-sha256", sha256,
                "x-amz-server-side-encryption", "AES256",
                "success_action_status", "201");
        RawReply reply = post(signed(fields, content.length()), content).expect(201);
        assertThat(reply.one("Location")).endsWith("/" + tarn.bucket() + "/a%20b.txt");
        RawReply stored = tarn.request("GET", "/a%20b.txt")
                .header("x-amz-checksum-mode", "ENABLED")
                .send();
        assertThat(stored.text()).isEqualTo(content);
        assertThat(stored.header("Content-Type")).isEqualTo("text/csv");
        assertThat(stored.header("x-amz-meta-note")).isEqualTo("=?UTF-8?B?dHdvDQpsaW5lcw==?=");
        assertThat(stored.header("x-amz-checksum-sha256")).isEqualTo(sha256);
        assertThat(stored.header("x-amz-server-side-encryption")).isEqualTo("AES256");
        assertThat(tarn.get("/a%20b.txt?tagging").one("Tag")).isEqualTo("<Key>a b</Key><Value>c=+</Value>");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            https://app.test/done     | 303 | https://app.test/done?QUERY
            http://app.test/?a=1#top  | 303 | http://app.test/?a=1&QUERY#top
            javascript:alert(1)       | 204 |
            'http://app.test/\\r\\na: b' | 204 |
            """)
    void onlyAWebAddressIsRedirectedTo(String address, int status, String location) {
        RawReply reply =
                post(signed(Map.of("key", "a&b", "success_action_redirect", address.translateEscapes()), 9), "text");
        reply.expect(status);
        if (location != null) {
            String etag = TestData.etag("text".getBytes(UTF_8)).replace("\"", "%22");
            assertThat(reply.header("Location"))
                    .isEqualTo(location.replace("QUERY", "bucket=" + tarn.bucket() + "&key=a%26b&etag=" + etag));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            x-amz-meta-a         | b          | ''         | 400 | EntityTooSmall
            x-amz-meta-a         | b          | 0123456789 | 400 | EntityTooLarge
            x-amz-checksum-crc32 | AAAAAA==   | text       | 400 | BadDigest
            Content-Type         | a\\nb: c    | text       | 400 | InvalidArgument
            x-amz-meta-a b       | c          | text       | 400 | InvalidArgument
            tagging              | <Tagging>  | text       | 400 | MalformedXML
            x-amz-copy-source    | bucket/key | text       | 501 | NotImplemented
            """)
    void aRefusedFormLeavesNoObject(String field, String value, String content, int status, String code) {
        post(signed(Map.of("key", "k", field, value.translateEscapes()), 9), content)
                .expect(status, code);
        tarn.head("/k").expect(404);
    }

    @Test
    void aFormHasTheRightsOfItsSigner() {
        Map<String, String> form = signed(Map.of("key", "k"), 9);
        form.put("signature", base64(new byte[20]));
        post(form, "text").expect(403, "SignatureDoesNotMatch");
        post(Map.of("key", "k", "policy", form.get("policy")), "text").expect(400, "InvalidArgument");
        post(Map.of("key", "open/k"), "text").expect(403, "AccessDenied");
        tarn.s3().deletePublicAccessBlock(delete -> delete.bucket(tarn.bucket()));
        tarn.s3().putBucketPolicy(put -> put.bucket(tarn.bucket()).policy("""
                {"Version": "2012-10-17", "Statement": {"Effect": "Allow", "Principal": "*",
                 "Action": "s3:PutObject", "Resource": "arn:aws:s3:::%s/open/*"}}""".formatted(tarn.bucket())));
        post(Map.of("key", "open/k"), "text").expect(204);
        post(Map.of("key", "k"), "text").expect(403, "AccessDenied");
        tarn.head("/k").expect(404);
    }
}
