package io.tarn.gateway.http;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.RawConnection;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.time.Instant;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.utils.http.SdkHttpUtils;

class HttpTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void aClientThatExpectsContinueIsInvitedOnlyAfterAuthentication() throws IOException {
        try (RawConnection connection = tarn.connect()) {
            connection.write(expecting("/k", "hello").head()).readHead().expect(100);
            connection.write("hello").read().expect(200);
            RawReply refusal =
                    connection.write(expecting("/k", "other").as(null).head()).read();
            assertThat(refusal.expect(403, "AccessDenied").header("connection")).isEqualTo("close");
            assertThat(connection.awaitClose()).isZero();
        }
        assertThat(tarn.get("/k").text()).isEqualTo("hello");
    }

    @Test
    void aMissingBucketIsReportedBeforeTheBodyIsInvited() throws IOException {
        try (RawConnection connection = tarn.connect()) {
            RawRequest request = tarn.raw("PUT", "/absent/k")
                    .unsignedHeader("Expect", "100-continue")
                    .body("hello");
            connection.write(request.head()).read().expect(404, "NoSuchBucket");
        }
    }

    @Test
    void anEmptyUploadIsInvitedTooAndLeavesTheConnectionUsable() throws IOException {
        try (RawConnection connection = tarn.connect()) {
            connection.write(expecting("/empty", "").head()).readHead().expect(100);
            connection.read().expect(200);
            connection.write(expecting("/empty", "").as(null).head()).readHead().expect(100);
            connection.read().expect(403);
            connection.send(tarn.request("PUT", "/next").body("x")).expect(200);
        }
    }

    @Test
    void aClientThatSendsAllOfARefusedBodyStillSeesTheError() {
        tarn.request("PUT", "/k").as(null).body(new byte[24 << 20]).send().expect(403, "AccessDenied");
    }

    @Test
    void theRestOfARefusedBodyIsNeverTakenForARequest() throws IOException {
        tarn.put("/k", "kept");
        String delete = tarn.request("DELETE", "/k").head();
        try (RawConnection connection = tarn.connect()) {
            connection
                    .write(tarn.request("PUT", "/x").as(null).body(delete).head())
                    .read()
                    .expect(403);
            assertThat(connection.write(delete).awaitClose()).isZero();
        }
        tarn.get("/k").expect(200);
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrder() throws IOException {
        StringBuilder all = new StringBuilder();
        for (int i = 0; i < 40; i++) {
            String content = (i + ",").repeat(i % 10 == 0 ? 300_000 : 1);
            all.append(tarn.request("PUT", "/k").body(content).head()).append(content);
            all.append(tarn.request("GET", "/k")
                    .header("Range", "bytes=0-" + ("" + i).length())
                    .head());
        }
        try (RawConnection connection = tarn.connect()) {
            connection.write(all.toString());
            for (int i = 0; i < 40; i++) {
                connection.read().expect(200);
                assertThat(connection.read().text()).isEqualTo(i + ",");
            }
        }
    }

    @Test
    void headRepliesHaveALengthAndADateButNoBody() throws IOException {
        tarn.put("/k", "hello");
        try (RawConnection connection = tarn.connect()) {
            RawReply head = connection.send(tarn.request("HEAD", "/k"));
            assertThat(head.header("content-length")).isEqualTo("5");
            assertThat(HttpDates.parse(head.header("date")))
                    .isAfter(Instant.now().minusSeconds(60));
            connection.send(tarn.request("HEAD", "/absent")).expect(404);
            assertThat(connection.send(tarn.request("GET", "/k")).text()).isEqualTo("hello");
        }
    }

    @Test
    void anOfferOfHttp2IsDeclined() {
        tarn.request("PUT", "/k")
                .unsignedHeader("Connection", "Upgrade, HTTP2-Settings")
                .unsignedHeader("Upgrade", "h2c")
                .unsignedHeader("HTTP2-Settings", "AAMAAABkAAQAAP__")
                .body("hello")
                .send()
                .expect(200);
    }

    @Test
    void theLongestKeysFitInOneRequestLine() {
        String key = "%C3%A9".repeat(512);
        tarn.request("GET", "?prefix=" + key + "&marker=" + key)
                .presigned(60)
                .send()
                .expect(200);
    }

    @Test
    void whatIsNotValidHttpGetsAnS3Error() throws IOException {
        tarn.get("?prefix=" + "a".repeat(20_000)).expect(400, "InvalidURI");
        tarn.request("GET", "/k")
                .header("x-big", "a".repeat(20_000))
                .send()
                .expect(400, "RequestHeaderSectionTooLarge");
        tarn.request("PUT", "/k").header("Content-Length", "-1").send().expect(400, "BadRequest");
        tarn.request("PUT", "/k")
                .header("Content-Length", "5")
                .header("Transfer-Encoding", "chunked")
                .send()
                .expect(400, "BadRequest");
        try (RawConnection connection = tarn.connect()) {
            connection.write("hello\r\n\r\n").read().expect(400, "BadRequest");
            assertThat(connection.awaitClose()).isZero();
        }
    }

    @Test
    void aRequestInAnUnknownVersionOfHttpLendsItsBodyToNoOther() throws IOException {
        try (RawConnection connection = tarn.connect()) {
            String next = tarn.request("PUT", "/k").body("right").head() + "right";
            connection
                    .write("PUT / HTTP/1.7\r\nContent-Length: 5\r\n\r\nwrong" + next)
                    .read()
                    .expect(501);
            connection.awaitClose();
        }
        assertThat(tarn.get("/k").text()).isNotEqualTo("wrong");
    }

    @Test
    void brokenHttpChunkingIsAnIncompleteBody() {
        tarn.request("POST", "?delete")
                .header("Transfer-Encoding", "chunked")
                .header("x-amz-checksum-crc32", "AAAAAA==")
                .body("3\r\nabc\r\nnonsense\r\n")
                .send()
                .expect(400, "IncompleteBody");
    }

    @Test
    void noSignedRequestHoweverOddIsTheServersFault() {
        tarn.put("/k", "hello");
        String source = "/" + tarn.bucket() + "/k";
        String[][] seeds = {
            {"GET", "?list-type=2&max-keys=1&continuation-token=aw&encoding-type=url&delimiter=/", "x-amz-meta-a", "b"},
            {"GET", "?uploads&max-uploads=1&key-marker=k&upload-id-marker=1", "x-amz-meta-a", "b"},
            {"GET", "/k?partNumber=1&response-expires=0", "If-Modified-Since", "Thu, 07 Aug 2025 14:37:13 GMT"},
            {"GET", "/k?attributes&x-amz-max-parts=1", "x-amz-object-attributes", "ETag,ObjectParts"},
            {
                "PUT",
                "/c?x-amz-meta-a=b&x-amz-metadata-directive=REPLACE",
                "x-amz-copy-source",
                source + "?versionId=null"
            },
            {"PUT", "/c?partNumber=1&uploadId=0000000000000001", "x-amz-checksum-crc32", "AAAAAA=="},
            {"POST", "/c?uploads&x-amz-checksum-type=FULL_OBJECT", "x-amz-checksum-algorithm", "CRC32"}
        };
        Random random = new Random(1);
        for (int i = 0; i < 700; i++) {
            String[] seed = seeds[i % seeds.length];
            String target = seed[1];
            String value = seed[3];
            if (random.nextBoolean()) {
                String query = Mutations.mutate(target.substring(target.indexOf('?') + 1), random);
                target = target.substring(0, target.indexOf('?') + 1)
                        + SdkHttpUtils.urlEncode(query).replace("%26", "&").replace("%3D", "=");
            } else {
                value = Mutations.mutate(value, random).replaceAll("\\p{Cntrl}", "");
            }
            RawReply reply =
                    tarn.request(seed[0], target).header(seed[2], value).send();
            assertThat(reply.status()).as("%s %s %s", seed[0], target, value).isNotEqualTo(500);
        }
    }

    private static RawRequest expecting(String target, String body) {
        return tarn.request("PUT", target)
                .unsignedHeader("Expect", "100-continue")
                .body(body);
    }
}
