package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UploadTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final String HELLO_CRC32 = "x-amz-checksum-crc32:NhCmhg==";
    private static final String HELLO_CHUNKS = "5\r\nhello\r\n0\r\n" + HELLO_CRC32 + "\r\n\r\n";

    @Test
    void chunkFramingIsNotStoredEvenWithoutAContentEncoding() {
        tarn.request("PUT", "/k").signedChunks(HELLO_CRC32, "hello").send().expect(200);
        RawReply reply = tarn.get("/k");
        assertThat(reply.text()).isEqualTo("hello");
        assertThat(reply.header("etag")).isEqualTo(TestData.etag(reply.body()));
    }

    @Test
    void anUnsignedTrailerIsVerifiedAndEchoed() {
        assertThat(unsignedChunks().body(HELLO_CHUNKS).send().expect(200).header("x-amz-checksum-crc32"))
                .isEqualTo("NhCmhg==");
    }

    @Test
    void awsChunksMayBeNestedInHttpChunksWithNoContentLength() {
        String nested = HELLO_CHUNKS.replaceAll("(?s)(.)", "1\r\n$1\r\n") + "0\r\n\r\n";
        unsignedChunks()
                .header("Transfer-Encoding", "chunked")
                .body(nested)
                .send()
                .expect(200);
        assertThat(tarn.get("/k").text()).isEqualTo("hello");
    }

    @Test
    void aStreamWithNoDataChunksIsAnEmptyObject() {
        tarn.request("PUT", "/dir/").signedChunks(null).send().expect(200);
        assertThat(tarn.get("/dir/").expect(200).header("content-length")).isEqualTo("0");
    }

    @ParameterizedTest
    @CsvSource({
        "'gzip,aws-chunked', gzip",
        "'aws-chunked, gzip', gzip",
        "aws-chunked,",
        "'deflate, gzip', 'deflate, gzip'"
    })
    void awsChunkedIsNotAStoredEncoding(String sent, String stored) {
        unsignedChunks()
                .header("Content-Encoding", sent)
                .body(HELLO_CHUNKS)
                .send()
                .expect(200);
        assertThat(tarn.head("/k").header("content-encoding")).isEqualTo(stored);
    }

    @Test
    void badFramingIsTheClientsFaultAndStoresNothing() {
        unsignedChunks().body("5\r\nhello\r\n0\r\n\r\n").send().expect(400, "MalformedTrailerError");
        unsignedChunks().body("5\r\nhel").send().expect(400, "IncompleteBody");
        unsignedChunks().body("3\r\nhel\r\n2\r\nlo\r\n0\r\n\r\n").send().expect(403, "InvalidChunkSizeError");
        RawRequest signed = tarn.request("PUT", "/k").signedChunks(null, "hello");
        signed.body(new String(signed.body(), ISO_8859_1).replace("hello", "jello"))
                .send()
                .expect(403, "SignatureDoesNotMatch");
        tarn.head("/k").expect(404);
    }

    @ParameterizedTest
    @CsvSource({
        "Content-MD5, AAAAAAAAAAAAAAAAAAAAAA==, 400, BadDigest",
        "Content-MD5, AAAA, 400, InvalidDigest",
        "x-amz-checksum-crc32, AAAAAA==, 400, BadDigest",
        "x-amz-checksum-sha256, AAAAAA==, 400, InvalidRequest",
        "x-amz-sdk-checksum-algorithm, CRC32, 400, InvalidRequest",
        "x-amz-trailer, x-amz-checksum-crc32, 400, InvalidRequest",
        "x-amz-content-sha256, e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855, 400, XAmzContentSHA256Mismatch",
        "x-amz-content-sha256, nonsense, 400, InvalidArgument",
        "x-amz-content-sha256, STREAMING-AWS4-ECDSA-P256-SHA256-PAYLOAD, 501, NotImplemented",
        "x-amz-content-sha256, STREAMING-UNSIGNED-PAYLOAD-TRAILER, 411, MissingContentLength",
        "Transfer-Encoding, chunked, 411, MissingContentLength",
        "Content-Length, 5368709121, 400, EntityTooLarge"
    })
    void aRefusedUploadLeavesTheOldObject(String header, String value, int status, String code) {
        tarn.put("/k", "old");
        tarn.request("PUT", "/k").header(header, value).body("new").send().expect(status, code);
        assertThat(tarn.get("/k").text()).isEqualTo("old");
    }

    @Test
    void anObjectWithNoChecksumGetsCrc64Nvme() {
        tarn.put("/k", "123456789");
        RawReply reply = tarn.request("HEAD", "/k")
                .header("x-amz-checksum-mode", "ENABLED")
                .send();
        assertThat(reply.header("x-amz-checksum-crc64nvme")).isEqualTo("rosUhgp5mIg=");
        assertThat(reply.header("x-amz-checksum-type")).isEqualTo("FULL_OBJECT");
        assertThat(tarn.head("/k").header("x-amz-checksum-crc64nvme")).isNull();
    }

    /** Values from Python's hashlib and the AWS Common Runtime. */
    @ParameterizedTest
    @CsvSource({
        "crc32, BraC9Q==",
        "crc32c, Y4cQOA==",
        "crc64nvme, 79JwQ69lS4c=",
        "sha1, ASA+kcohp4xog4fiZSJPfL90dGM=",
        "sha256, Nw5xVBA2uGLuTnuYXikjZiUMWGsAvA8uuY+IBne6/Dw=",
        "sha512, DqT8b5eK5q+whTGt/2IC5WbmLz06Nw75yY940d/LQGQT1gYdkfcawulyf6bk6IXMnepRCfN0J+n3oPzE0Rcm0A==",
        "md5, cDdr+BkArLDWAkupk8Kcew==",
        "xxhash64, Bxx8AUg9hZ0=",
        "xxhash3, qaXgGWGTC0s=",
        "xxhash128, KDViNIfLF76ppeAZYZMLSw=="
    })
    void everyChecksumAlgorithmIsVerifiedAndKept(String algorithm, String value) {
        String header = "x-amz-checksum-" + algorithm;
        String content = "0123456789".repeat(2000);
        tarn.request("PUT", "/k")
                .header(header, value)
                .body(content + "!")
                .send()
                .expect(400, "BadDigest");
        tarn.request("PUT", "/k")
                .signedChunks(header + ":" + value, content)
                .send()
                .expect(200);
        assertThat(tarn.request("GET", "/k")
                        .header("x-amz-checksum-mode", "ENABLED")
                        .send()
                        .header(header))
                .isEqualTo(value);
    }

    @Test
    void metadataComesBackInLowerCaseAndAscii() {
        tarn.request("PUT", "/k?x-amz-meta-line=a%0D%0Ab:%20%C3%A9")
                .header("X-Amz-Meta-SHA256", "v")
                .header("x-amz-meta-twice", "1")
                .header("x-amz-meta-twice", "2")
                .header("x-amz-meta-empty", "")
                .header("x-amz-meta-raw", "\u00c3\u00a9")
                .send()
                .expect(200);
        assertThat(tarn.head("/k").headers())
                .containsEntry("x-amz-meta-sha256", "v")
                .containsEntry("x-amz-meta-twice", "1,2")
                .containsEntry("x-amz-meta-empty", "")
                .containsEntry("x-amz-meta-raw", "=?UTF-8?B?w4PCqQ==?=")
                .containsEntry("x-amz-meta-line", "=?UTF-8?B?YQ0KYjogw6k=?=");
    }

    @Test
    void metadataHasAwsLimits() {
        tarn.request("PUT", "/k")
                .header("x-amz-meta-a", "v".repeat(2047))
                .send()
                .expect(200);
        tarn.request("PUT", "/k")
                .header("x-amz-meta-a", "v".repeat(2048))
                .send()
                .expect(400, "MetadataTooLarge");
        tarn.request("PUT", "/k?x-amz-meta-a%0Ab=c").send().expect(400, "InvalidArgument");
    }

    @Test
    void aFormContentTypeIsOnlyALabel() {
        tarn.request("PUT", "/k")
                .header("Content-Type", "application/x-www-form-urlencoded")
                .body("a=%zz&b")
                .send()
                .expect(200);
        assertThat(tarn.get("/k").text()).isEqualTo("a=%zz&b");
    }

    private static RawRequest unsignedChunks() {
        return tarn.request("PUT", "/k")
                .header("x-amz-content-sha256", "STREAMING-UNSIGNED-PAYLOAD-TRAILER")
                .header("x-amz-trailer", "x-amz-checksum-crc32")
                .header("x-amz-decoded-content-length", "5");
    }
}
