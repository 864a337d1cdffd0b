package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ReadTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void rangesReturnExactlyTheirBytes() {
        byte[] content = TestData.bytes(3_000_001);
        tarn.request("PUT", "/k").body(content).send().expect(200);
        Random random = new Random(1);
        for (int i = 0; i < 20; i++) {
            int first = random.nextInt(content.length);
            int last = first + random.nextInt(content.length - first);
            RawReply reply = tarn.request("GET", "/k")
                    .header("Range", "bytes=" + first + "-" + last)
                    .send()
                    .expect(206);
            assertThat(reply.header("content-range")).isEqualTo("bytes " + first + "-" + last + "/3000001");
            assertThat(reply.body()).isEqualTo(Arrays.copyOfRange(content, first, last + 1));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET", "HEAD"})
    void aRangeDoesNotCarryTheWholeObjectsChecksum(String method) {
        tarn.put("/k", "0123456789");
        RawReply reply = tarn.request(method, "/k")
                .header("Range", "bytes=4-7")
                .header("x-amz-checksum-mode", "ENABLED")
                .send();
        assertThat(reply.expect(206).header("content-length")).isEqualTo("4");
        assertThat(reply.headers().keySet()).noneMatch(name -> name.startsWith("x-amz-checksum"));
    }

    @Test
    void anEmptyObjectCanBeFetchedTheWayTheCrtDoesIt() {
        tarn.put("/empty", "");
        RawReply refusal = tarn.request("GET", "/empty")
                .header("Range", "bytes=0-9")
                .send()
                .expect(416, "InvalidRange");
        assertThat(refusal.header("content-type")).isEqualTo("application/xml");
        assertThat(refusal.one("ActualObjectSize")).isEqualTo("0");
        assertThat(refusal.one("RangeRequested")).isEqualTo("bytes=0-9");
        assertThat(tarn.get("/empty?partNumber=1").expect(200).header("content-range"))
                .isNull();
    }

    @Test
    void anObjectPutWholeIsItsOwnFirstPart() {
        tarn.put("/k", "hello");
        RawReply reply = tarn.get("/k?partNumber=1").expect(206);
        assertThat(reply.header("content-range")).isEqualTo("bytes 0-4/5");
        assertThat(reply.header("x-amz-mp-parts-count")).isNull();
        tarn.get("/k?partNumber=2").expect(416, "InvalidPartNumber");
        tarn.get("/k?partNumber=0").expect(400, "InvalidArgument");
        tarn.request("GET", "/k?partNumber=1")
                .header("Range", "bytes=0-1")
                .send()
                .expect(400, "InvalidRequest");
    }

    @ParameterizedTest
    @CsvSource({
        "If-Match: ETAG, 200",
        "'If-Match: \"x\", ETAG', 200",
        "If-Match: *, 200",
        "If-Match: \"x\", 412",
        "If-Match: W/ETAG, 412",
        "If-None-Match: ETAG, 304",
        "If-None-Match: W/ETAG, 304",
        "If-None-Match: \"x\", 200",
        "If-Modified-Since: MODIFIED, 304",
        "If-Modified-Since: PAST, 200",
        "If-Modified-Since: nonsense, 200",
        "If-Unmodified-Since: MODIFIED, 200",
        "If-Unmodified-Since: PAST, 412",
        "If-Match: ETAG|If-Unmodified-Since: PAST, 200",
        "If-None-Match: ETAG|If-Modified-Since: PAST, 304",
        "If-None-Match: \"x\"|If-Modified-Since: MODIFIED, 200",
        "Range: bytes=0-1|If-Match: ETAG, 206",
        "Range: bytes=0-1|If-Range: ETAG, 206",
        "Range: bytes=0-1|If-Range: MODIFIED, 206",
        "Range: bytes=0-1|If-Range: \"x\", 200"
    })
    void conditionsDecideTheStatus(String headers, int status) {
        String etag = tarn.put("/k", "hello").header("etag");
        String modified = tarn.head("/k").header("last-modified");
        RawRequest request = tarn.request("GET", "/k");
        for (String line : headers.split("\\|", 0)) {
            String[] header = line.split(": ", 2);
            request.header(
                    header[0],
                    header[1]
                            .replace("ETAG", etag)
                            .replace("MODIFIED", modified)
                            .replace("PAST", "Sat, 29 Oct 1994 19:43:31 GMT"));
        }
        assertThat(request.send().expect(status).header("etag")).isEqualTo(status == 412 ? null : etag);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cache-control",
                "content-disposition",
                "content-encoding",
                "content-language",
                "content-type",
                "expires"
            })
    void contentHeadersAreKeptAndCanBeOverridden(String name) {
        tarn.request("PUT", "/k").header(name, "stored").send().expect(200);
        assertThat(tarn.get("/k").header(name)).isEqualTo("stored");
        assertThat(tarn.get("/k?response-" + name + "=%C3%A9").header(name)).isEqualTo("\u00c3\u00a9");
        RawReply refusal =
                tarn.get("/k?response-" + name + "=a%0D%0Ax-injected:1").expect(400, "InvalidArgument");
        assertThat(refusal.headers()).doesNotContainKeys("x-injected", "etag");
    }

    @Test
    void aMissingKeyAndAMissingBucketAreToldApart() {
        assertThat(tarn.get("/absent").expect(404, "NoSuchKey").text()).contains("<Error><Code>", "<Message>");
        tarn.raw("GET", "/absent/k").send().expect(404, "NoSuchBucket");
    }
}
