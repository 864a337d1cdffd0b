package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.metadata.proto.Part;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.s3.S3Client;

class MultipartTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final byte[] FIRST = TestData.bytes(5 << 20);
    private static final byte[] LAST = TestData.bytes(1000);
    private static final byte[] WHOLE = Arrays.copyOf(FIRST, FIRST.length + LAST.length);

    static {
        System.arraycopy(LAST, 0, WHOLE, FIRST.length, LAST.length);
    }

    @Test
    void partsBecomeOneObjectThatCanStillBeReadByPart() {
        String upload = start("Content-Encoding", "aws-chunked,gzip", "x-amz-meta-a", "b");
        part(upload, 7, new byte[3]);
        String parts = part(upload, 3, FIRST) + part(upload, 7, LAST);
        part(upload, 9, new byte[1]);
        tarn.head("/k").expect(404);
        complete(upload, parts).send().expect(200);

        RawReply whole = tarn.get("/k");
        assertThat(whole.body()).isEqualTo(WHOLE);
        byte[] md5 = TestData.digest("MD5", TestData.digest("MD5", FIRST), TestData.digest("MD5", LAST));
        assertThat(whole.header("etag")).isEqualTo('"' + HexFormat.of().formatHex(md5) + "-2\"");
        assertThat(whole.headers())
                .containsEntry("content-encoding", "gzip")
                .containsEntry("x-amz-meta-a", "b")
                .doesNotContainKey("x-amz-mp-parts-count");

        RawReply second = tarn.get("/k?partNumber=2").expect(206);
        assertThat(second.body()).isEqualTo(LAST);
        assertThat(second.header("content-range")).isEqualTo("bytes 5242880-5243879/5243880");
        assertThat(tarn.head("/k?partNumber=1").header("x-amz-mp-parts-count")).isEqualTo("2");
        tarn.get("/k?partNumber=3").expect(416, "InvalidPartNumber");
        assertThat(tarn.request("GET", "/k")
                        .header("Range", "bytes=5242878-5242881")
                        .send()
                        .body())
                .isEqualTo(Arrays.copyOfRange(WHOLE, 5242878, 5242882));
    }

    @ParameterizedTest
    @CsvSource({"CRC64NVME,", "CRC32, FULL_OBJECT", "CRC32C, FULL_OBJECT", ","})
    void aFullObjectChecksumEqualsThatOfASinglePut(ChecksumAlgorithm named, String type) {
        ChecksumAlgorithm algorithm = named == null ? ChecksumAlgorithm.CRC64NVME : named;
        String expected = algorithm.of(ByteString.copyFrom(WHOLE)).base64();
        String upload =
                start("x-amz-checksum-algorithm", named == null ? null : named.name(), "x-amz-checksum-type", type);
        String parts = part(upload, 1, FIRST) + part(upload, 2, LAST);
        complete(upload, parts)
                .header(algorithm.header(), algorithm.of(ByteString.EMPTY).base64())
                .send()
                .expect(400, "BadDigest");
        complete(upload, parts)
                .header("x-amz-checksum-type", "COMPOSITE")
                .send()
                .expect(400, "BadDigest");
        assertThat(complete(upload, parts)
                        .header(algorithm.header(), expected)
                        .send()
                        .one(algorithm.element()))
                .isEqualTo(expected);
        assertThat(headWithChecksum("/k").headers())
                .containsEntry(algorithm.header(), expected)
                .containsEntry("x-amz-checksum-type", "FULL_OBJECT");
        assertThat(headWithChecksum("/k?partNumber=2").header(algorithm.header()))
                .isEqualTo(algorithm.of(ByteString.copyFrom(LAST)).base64());
    }

    @Test
    void aCompositeChecksumHashesThePartsChecksums() {
        String upload = start("x-amz-checksum-algorithm", "SHA256");
        byte[] second = TestData.digest("SHA-256", LAST);
        String expected = TestData.base64(TestData.digest("SHA-256", TestData.digest("SHA-256", FIRST), second));
        complete(upload, part(upload, 1, FIRST) + part(upload, 2, LAST))
                .header("x-amz-checksum-sha256", expected + "-2")
                .send()
                .expect(200);

        assertThat(headWithChecksum("/k").headers())
                .containsEntry("x-amz-checksum-sha256", expected + "-2")
                .containsEntry("x-amz-checksum-type", "COMPOSITE");
        assertThat(headWithChecksum("/k?partNumber=2").header("x-amz-checksum-sha256"))
                .isEqualTo(TestData.base64(second));
        RawReply attributes = tarn.request("GET", "/k?attributes")
                .header("x-amz-object-attributes", "Checksum, ObjectParts")
                .header("x-amz-part-number-marker", "1")
                .send();
        assertThat(attributes.all("ChecksumSHA256")).containsExactly(expected, TestData.base64(second));
    }

    @Test
    void aCompositeChecksumAgreesWithOneCapturedFromAws() {
        List<Part> parts = Stream.of(
                        "lcKa6Boe7a167tUCN5C4OaFygGSYD8MBnBARTrdL+1w=",
                        "gHjhbUT4oo2tSCtSZJdlKi+jeNXJT+VImqdPXsXvkOc=",
                        "4l9PQ3zOPZ0oGFvknFX+J4zZwE4WMzO+l3r8XrbWOeM=")
                .map(value -> Part.newBuilder()
                        .setChecksum(Checksums.stored(ChecksumAlgorithm.SHA256.parse(value)))
                        .build())
                .toList();
        var composite =
                Checksums.draft(ChecksumAlgorithm.SHA256).setComposite(true).build();
        assertThat(Checksums.value(MultipartCompletion.combine(composite, parts))
                        .base64())
                .isEqualTo("rVWtNbadtsaKXJAcgWPWjifHzJaXde/iV4jaJAOdivc=");
    }

    @ParameterizedTest
    @CsvSource({
        "CRC64NVME, COMPOSITE",
        "SHA256, FULL_OBJECT",
        "XXHASH3, FULL_OBJECT",
        "CRC32, OTHER",
        ", FULL_OBJECT",
        "ADLER,"
    })
    void someChecksumsCannotBeAskedFor(String algorithm, String type) {
        create("x-amz-checksum-algorithm", algorithm, "x-amz-checksum-type", type)
                .expect(400, "InvalidRequest");
    }

    @Test
    void partsOfACompositeUploadMustAgreeWithIt() {
        RawReply created = create("x-amz-checksum-algorithm", "crc32");
        assertThat(created.header("x-amz-checksum-type")).isEqualTo("COMPOSITE");
        String upload = "/k?uploadId=" + created.one("UploadId");
        tarn.request("PUT", upload + "&partNumber=1")
                .header("x-amz-checksum-crc32c", "AAAAAA==")
                .send()
                .expect(400, "InvalidRequest");
        complete(upload, part(upload, 2, LAST)).send().expect(400, "InvalidPartOrder");
        String wrong = part(upload, 1, LAST).replace("</Part>", "<ChecksumCRC32>AAAAAA==</ChecksumCRC32></Part>");
        complete(upload, wrong).send().expect(400, "InvalidPart");
    }

    @Test
    void anUploadThatNamedNoChecksumToleratesOnlyTheOlderOnes() {
        String upload = start();
        String parts = part(upload, 1, LAST);
        complete(upload, parts)
                .header("x-amz-checksum-xxhash64", "AAAAAAAAAAA=")
                .send()
                .expect(400, "InvalidRequest");
        complete(upload, parts)
                .header("x-amz-checksum-crc32", "AAAAAA==")
                .send()
                .expect(200);
    }

    @Test
    void aRefusedCompletionCanBeCorrected() {
        String upload = start();
        String first = part(upload, 1, LAST);
        String second = part(upload, 2, LAST);
        complete(upload, "").send().expect(400, "MalformedXML");
        complete(upload, second + first).send().expect(400, "InvalidPartOrder");
        complete(upload, first + first).send().expect(400, "InvalidPartOrder");
        complete(upload, first + second).send().expect(400, "EntityTooSmall");
        complete(upload, first.replace(">1<", ">4294967297<")).send().expect(400, "InvalidPart");
        complete(upload, first.replace(TestData.etag(LAST), "other")).send().expect(400, "InvalidPart");
        complete(upload, first).header("x-amz-mp-object-size", "999").send().expect(400, "InvalidRequest");
        tarn.put("/k", "taken");
        complete(upload, first).header("If-None-Match", "*").send().expect(412, "PreconditionFailed");
        complete(upload, first).header("x-amz-mp-object-size", "1000").send().expect(200);
        assertThat(tarn.get("/k").body()).isEqualTo(LAST);
    }

    @Test
    void aRepeatedCompletionSucceeds() {
        String upload = start();
        String parts = part(upload, 1, new byte[0]);
        String result = complete(upload, parts)
                .header("If-None-Match", "*")
                .send()
                .expect(200)
                .text();
        assertThat(complete(upload, parts).header("If-None-Match", "*").send().text())
                .isEqualTo(result);
        complete(upload, parts.replace("d41d", "0000")).send().expect(404, "NoSuchUpload");
        assertThat(tarn.get("/k").expect(200).body()).isEmpty();
    }

    @Test
    void anAbortedUploadIsGone() {
        String upload = start();
        String parts = part(upload, 1, LAST);
        tarn.request("DELETE", upload).send().expect(204);
        tarn.request("DELETE", upload).send().expect(404, "NoSuchUpload");
        tarn.request("PUT", upload + "&partNumber=1").send().expect(404, "NoSuchUpload");
        complete(upload, parts).send().expect(404, "NoSuchUpload");
        assertThat(tarn.get("?uploads").all("Upload")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "&partNumber=0", "&partNumber=10001", "&partNumber=one"})
    void aPartNeedsANumberInRange(String parameter) {
        tarn.request("PUT", start() + parameter).send().expect(400, "InvalidArgument");
    }

    @Test
    void partsCanBeCopiedFromRanges() {
        tarn.request("PUT", "/source").body(WHOLE).send().expect(200);
        String upload = start();
        copyPart(upload, 1, "bytes=0-5243880").expect(400, "InvalidArgument");
        copyPart(upload, 1, "bytes=5-").expect(400, "InvalidArgument");
        String parts = listed(1, copyPart(upload, 1, "bytes=0-5242879").one("ETag"))
                + listed(2, copyPart(upload, 2, "bytes=5242880-5243879").one("ETag"));
        tarn.request("DELETE", "/source").send().expect(204);
        RawReply result = complete(upload, parts).send();
        assertThat(result.one("ChecksumCRC64NVME"))
                .isEqualTo(ChecksumAlgorithm.CRC64NVME
                        .of(ByteString.copyFrom(WHOLE))
                        .base64());
        assertThat(tarn.get("/k").body()).isEqualTo(WHOLE);
    }

    @Test
    void uploadsAndPartsAreListedPageByPage() {
        S3Client s3 = tarn.s3();
        List<String> ids = Stream.of("a", "a", "b/1", "b/2", "c")
                .map(key -> s3.createMultipartUpload(
                                create -> create.bucket(tarn.bucket()).key(key))
                        .uploadId())
                .toList();
        var uploads = s3.listMultipartUploadsPaginator(
                list -> list.bucket(tarn.bucket()).delimiter("/").maxUploads(1));
        assertThat(uploads.uploads())
                .map(upload -> upload.uploadId())
                .containsExactly(ids.get(0), ids.get(1), ids.get(4));
        assertThat(uploads.commonPrefixes()).map(prefix -> prefix.prefix()).containsExactly("b/");

        List.of(10_000, 2, 300).forEach(number -> part("/c?uploadId=" + ids.get(4), number, LAST));
        assertThat(s3.listPartsPaginator(list -> list.bucket(tarn.bucket())
                                .key("c")
                                .uploadId(ids.get(4))
                                .maxParts(2))
                        .parts())
                .allMatch(part -> part.size() == 1000 && part.eTag().equals(TestData.etag(LAST)))
                .map(part -> part.partNumber())
                .containsExactly(2, 300, 10_000);
    }

    /** Takes names and values of headers, and leaves out those with no value. */
    private static RawReply create(String... headers) {
        RawRequest request = tarn.request("POST", "/k?uploads");
        for (int i = 0; i < headers.length; i += 2) {
            if (headers[i + 1] != null) {
                request.header(headers[i], headers[i + 1]);
            }
        }
        return request.send();
    }

    private static String start(String... headers) {
        return "/k?uploadId=" + create(headers).one("UploadId");
    }

    private static String part(String upload, int number, byte[] content) {
        String etag = tarn.request("PUT", upload + "&partNumber=" + number)
                .body(content)
                .send()
                .expect(200)
                .header("etag");
        assertThat(etag).isEqualTo(TestData.etag(content));
        return listed(number, etag);
    }

    private static RawReply copyPart(String upload, int number, String range) {
        return tarn.request("PUT", upload + "&partNumber=" + number)
                .header("x-amz-copy-source", tarn.bucket() + "/source")
                .header("x-amz-copy-source-range", range)
                .send();
    }

    private static String listed(int number, String etag) {
        return "<Part><PartNumber>" + number + "</PartNumber><ETag>" + etag + "</ETag></Part>";
    }

    private static RawRequest complete(String upload, String parts) {
        return tarn.request("POST", upload).body("<CompleteMultipartUpload>" + parts + "</CompleteMultipartUpload>");
    }

    private static RawReply headWithChecksum(String target) {
        return tarn.request("HEAD", target)
                .header("x-amz-checksum-mode", "ENABLED")
                .send();
    }
}
