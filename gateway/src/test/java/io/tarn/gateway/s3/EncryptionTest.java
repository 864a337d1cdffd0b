package io.tarn.gateway.s3;

import static io.tarn.gateway.testing.TestData.base64;
import static io.tarn.gateway.testing.TestData.bytes;
import static io.tarn.gateway.testing.TestData.digest;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static software.amazon.awssdk.core.sync.RequestBody.fromBytes;

import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.metadata.Blobs;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.Extent;
import io.tarn.metadata.proto.StoredObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.core.ResponseBytes;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ChecksumAlgorithm;
import software.amazon.awssdk.services.s3.model.ChecksumMode;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;
import software.amazon.awssdk.services.s3.model.ObjectAttributes;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Response;
import software.amazon.awssdk.services.s3.model.ServerSideEncryption;
import software.amazon.awssdk.services.s3.model.UploadPartResponse;

class EncryptionTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final String SSE = "x-amz-server-side-encryption";
    private static final int PART_BYTES = (5 << 20) + 7;

    enum Mode {
        PLAIN,
        S3,
        KMS,
        CUSTOMER,
        OTHER_CUSTOMER;

        byte[] key() {
            return digest("SHA-256", name().getBytes(ISO_8859_1));
        }

        Map<String, String> toRead(String prefix) {
            return this != CUSTOMER && this != OTHER_CUSTOMER
                    ? Map.of()
                    : Map.of(
                            prefix + "-customer-algorithm", "AES256",
                            prefix + "-customer-key", base64(key()),
                            prefix + "-customer-key-md5", base64(digest("MD5", key())));
        }

        Map<String, String> toRead() {
            return toRead(SSE);
        }

        Map<String, String> toCopyFrom() {
            return toRead("x-amz-copy-source-server-side-encryption");
        }

        Map<String, String> toWrite() {
            return switch (this) {
                case S3 -> Map.of(SSE, "AES256");
                case KMS -> Map.of(SSE, "aws:kms", SSE + "-aws-kms-key-id", "research");
                default -> toRead();
            };
        }

        /** A reply repeats all but the key. */
        void assertShownBy(S3Response reply) {
            assertThat(reply.sdkHttpResponse().headers().keySet())
                    .filteredOn(name -> name.startsWith(SSE))
                    .hasSameElementsAs(toWrite().keySet().stream()
                            .filter(name -> !name.endsWith("-key"))
                            .toList())
                    .allSatisfy(name -> assertThat(reply.sdkHttpResponse().firstMatchingHeader(name))
                            .contains(toWrite().get(name)));
        }
    }

    private final S3Client s3 = tarn.s3();

    @BeforeAll
    static void makeKey() {
        tarn.store().keyring().named().create("research");
    }

    private static AwsRequestOverrideConfiguration with(Map<String, String> headers) {
        return with(headers, Map.of());
    }

    private static AwsRequestOverrideConfiguration with(Map<String, String> headers, Map<String, String> more) {
        AwsRequestOverrideConfiguration.Builder request = AwsRequestOverrideConfiguration.builder();
        headers.forEach(request::putHeader);
        more.forEach(request::putHeader);
        return request.build();
    }

    private static RawReply send(RawRequest request, Map<String, String> headers) {
        headers.forEach(request::header);
        return request.send();
    }

    private String put(Mode mode, String key, byte[] content) {
        var reply = s3.putObject(
                put -> put.bucket(tarn.bucket())
                        .key(key)
                        .checksumAlgorithm(ChecksumAlgorithm.SHA256)
                        .overrideConfiguration(with(mode.toWrite())),
                fromBytes(content));
        mode.assertShownBy(reply);
        return reply.eTag();
    }

    /** The SDK compares the checksum, if one comes. */
    private ResponseBytes<GetObjectResponse> get(Mode mode, String key, Integer part) {
        var reply = s3.getObjectAsBytes(get -> get.bucket(tarn.bucket())
                .key(key)
                .partNumber(part)
                .checksumMode(ChecksumMode.ENABLED)
                .overrideConfiguration(with(mode.toRead())));
        mode.assertShownBy(reply.response());
        return reply;
    }

    private static void assertRange(Mode mode, String key, byte[] content, int from, int to) {
        for (RawRequest request : List.of(tarn.request("GET", "/" + key), tarn.cacheRequest("GET", "/" + key))) {
            assertThat(send(request.header("Range", "bytes=" + from + "-" + (to - 1)), mode.toRead())
                            .expect(206)
                            .body())
                    .isEqualTo(Arrays.copyOfRange(content, from, to));
        }
    }

    private static StoredObject stored(String key) {
        return tarn.store().namespace().keys().get(tarn.bucket(), key);
    }

    @ParameterizedTest
    @EnumSource(names = {"S3", "KMS", "CUSTOMER"})
    void objectsOfAnySizeReadBackWholeAndInRanges(Mode mode) {
        for (int size : new int[] {0, 1, 16_383, 16_384, 16_385, 128 << 10, 1_046_528, 2_500_000}) {
            byte[] content = bytes(size);
            String etag = put(mode, "k", content);
            assertThat(etag).matches("\"[0-9a-f]{32}\"");
            assertThat(etag.equals(TestData.etag(content))).isEqualTo(mode == Mode.S3);
            var whole = get(mode, "k", null);
            assertThat(whole.asByteArrayUnsafe()).isEqualTo(content);
            assertThat(whole.response().eTag()).isEqualTo(etag);
            assertThat(whole.response().checksumSHA256()).isEqualTo(base64(digest("SHA-256", content)));
            if (size > 0) {
                assertRange(mode, "k", content, size / 3, size / 2 + 1);
                assertRange(mode, "k", content, size / 2, size);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"S3, CUSTOMER", "KMS, PLAIN", "CUSTOMER, KMS", "PLAIN, S3"})
    void partsAreUploadedTwiceCopiedListedAndReadByNumber(Mode mode, Mode sourceMode) {
        byte[] content = bytes(PART_BYTES + 70_000);
        byte[] first = Arrays.copyOf(content, PART_BYTES);
        put(sourceMode, "source", Arrays.copyOfRange(content, PART_BYTES - 5, content.length));
        var started = s3.createMultipartUpload(start -> start.bucket(tarn.bucket())
                .key("k")
                .checksumAlgorithm(ChecksumAlgorithm.SHA256)
                .overrideConfiguration(with(mode.toWrite())));
        mode.assertShownBy(started);
        String id = started.uploadId();
        List<UploadPartResponse> attempts = Stream.of(bytes(9), first)
                .map(part -> s3.uploadPart(
                        upload -> upload.bucket(tarn.bucket())
                                .key("k")
                                .uploadId(id)
                                .partNumber(1)
                                .checksumAlgorithm(ChecksumAlgorithm.SHA256)
                                .overrideConfiguration(with(mode.toRead())),
                        fromBytes(part)))
                .toList();
        mode.assertShownBy(attempts.getLast());
        mode.assertShownBy(s3.uploadPartCopy(copy -> copy.sourceBucket(tarn.bucket())
                .sourceKey("source")
                .copySourceRange("bytes=5-70004")
                .destinationBucket(tarn.bucket())
                .destinationKey("k")
                .uploadId(id)
                .partNumber(2)
                .overrideConfiguration(with(mode.toRead(), sourceMode.toCopyFrom()))));
        List<CompletedPart> parts = s3
                .listParts(list ->
                        list.bucket(tarn.bucket()).key("k").uploadId(id).overrideConfiguration(with(mode.toRead())))
                .parts()
                .stream()
                .map(part -> CompletedPart.builder()
                        .partNumber(part.partNumber())
                        .eTag(part.eTag())
                        .checksumSHA256(part.checksumSHA256())
                        .build())
                .toList();
        assertThat(parts.getFirst().eTag()).isEqualTo(attempts.getLast().eTag());
        var completed = s3.completeMultipartUpload(end -> end.bucket(tarn.bucket())
                .key("k")
                .uploadId(id)
                .multipartUpload(list -> list.parts(parts))
                .overrideConfiguration(with(mode.toRead())));
        mode.assertShownBy(completed);

        byte[] second = Arrays.copyOfRange(content, PART_BYTES, content.length);
        assertThat(completed.checksumSHA256())
                .isEqualTo(base64(digest("SHA-256", digest("SHA-256", first), digest("SHA-256", second))) + "-2");
        assertThat(get(mode, "k", null).asByteArrayUnsafe()).isEqualTo(content);
        assertThat(get(mode, "k", 2).asByteArrayUnsafe()).isEqualTo(second);
        assertRange(mode, "k", content, PART_BYTES - 300_000, PART_BYTES + 20_000);
        var attributes = s3.getObjectAttributes(get -> get.bucket(tarn.bucket())
                .key("k")
                .objectAttributes(ObjectAttributes.OBJECT_PARTS)
                .overrideConfiguration(with(mode.toRead())));
        assertThat(attributes.objectParts().parts().getLast().checksumSHA256())
                .isEqualTo(base64(digest("SHA-256", second)));
    }

    @Test
    void partsNeedTheCustomersKeyButCompletionOnlyForChecksums() {
        Map<String, String> key = Mode.CUSTOMER.toRead();
        String upload = "/k?uploadId="
                + send(tarn.request("POST", "/k?uploads"), key).expect(200).one("UploadId");
        for (Mode wrong : List.of(Mode.PLAIN, Mode.S3, Mode.OTHER_CUSTOMER)) {
            send(tarn.request("PUT", upload + "&partNumber=3").body("text"), wrong.toWrite())
                    .expect(400);
        }
        String etag = send(tarn.request("PUT", upload + "&partNumber=3").body("text"), key)
                .expect(200)
                .header("ETag");
        String list = "<CompleteMultipartUpload><Part><PartNumber>3</PartNumber><ETag>" + etag
                + "</ETag></Part></CompleteMultipartUpload>";
        assertThat(tarn.get(upload).expect(200).one("ETag")).contains(etag.replace("\"", ""));
        send(tarn.request("POST", upload).body(list), Mode.OTHER_CUSTOMER.toRead())
                .expect(400, "InvalidArgument");
        tarn.request("POST", upload)
                .header("x-amz-checksum-crc64nvme", "AAAAAAAAAAA=")
                .body(list)
                .send()
                .expect(400, "InvalidArgument");
        assertThat(tarn.request("POST", upload).body(list).send().expect(200).text())
                .doesNotContain("Checksum");
        assertThat(get(Mode.CUSTOMER, "k", null).asUtf8String()).isEqualTo("text");
    }

    @ParameterizedTest
    @EnumSource
    void aCopyGoesToAnyModeAndMovesNoBytesIfTheKeyStays(Mode from) {
        byte[] content = bytes(40_000);
        put(from, "source", content);
        for (Mode to : Mode.values()) {
            for (ChecksumAlgorithm algorithm : Arrays.asList(null, ChecksumAlgorithm.SHA1)) {
                var copied = s3.copyObject(copy -> copy.sourceBucket(tarn.bucket())
                        .sourceKey("source")
                        .destinationBucket(tarn.bucket())
                        .destinationKey("copy")
                        .checksumAlgorithm(algorithm)
                        .overrideConfiguration(with(to.toWrite(), from.toCopyFrom())));
                to.assertShownBy(copied);
                assertThat(
                                algorithm == null
                                        ? copied.copyObjectResult().checksumSHA256()
                                        : copied.copyObjectResult().checksumSHA1())
                        .isEqualTo(base64(digest(algorithm == null ? "SHA-256" : "SHA-1", content)));
                assertThat(get(to, "copy", null).asByteArrayUnsafe()).isEqualTo(content);
                assertThat(stored("copy").getBlob() == stored("source").getBlob())
                        .isEqualTo(from == to);
            }
        }
    }

    @Test
    void noWayOfReadingGetsByWithoutTheCustomersKey() throws IOException {
        put(Mode.CUSTOMER, "k", tarOf("member", "text"));
        send(tarn.request("GET", "/k?member=member"), Mode.CUSTOMER.toRead()).expect(200);
        for (Mode wrong : List.of(Mode.PLAIN, Mode.OTHER_CUSTOMER)) {
            for (RawRequest request : List.of(
                    tarn.request("GET", "/k"),
                    tarn.request("HEAD", "/k"),
                    tarn.request("HEAD", "/k?member=member"),
                    tarn.request("GET", "/k?attributes").header("x-amz-object-attributes", "Checksum"),
                    tarn.cacheRequest("GET", "/k?member=member"),
                    tarn.cacheRequest("POST", "?batch").body("[\"k\"]"))) {
                send(request, wrong.toRead()).expect(400);
            }
            RawRequest copy = tarn.request("PUT", "/copy").header("x-amz-copy-source", tarn.bucket() + "/k");
            wrong.toRead().forEach(copy::header);
            send(copy, wrong.toCopyFrom()).expect(400, "InvalidArgument");
        }
        put(Mode.S3, "managed", bytes(1));
        send(tarn.request("GET", "/managed"), Mode.CUSTOMER.toRead()).expect(400, "InvalidRequest");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                  | aes:kms      | 400 | InvalidArgument
            ''                  | aws:kms:dsse | 501 | NotImplemented
            ''                  | AES256       | 400 | InvalidArgument
            -aws-kms-key-id     | research     | 400 | InvalidArgument
            -customer-algorithm | DES          | 400 | InvalidEncryptionAlgorithmError
            -customer-key       | c2hvcnQ=     | 400 | InvalidArgument
            -customer-key-md5   | not Base64   | 400 | InvalidArgument
            """)
    void headersThatDisagreeAreRefusedWithoutRepeatingTheKey(String suffix, String value, int status, String code) {
        Map<String, String> headers = new HashMap<>(Mode.CUSTOMER.toWrite());
        headers.put(SSE + suffix, value);
        assertThat(send(tarn.request("PUT", "/k").body("text"), headers)
                        .expect(status, code)
                        .text())
                .doesNotContain(headers.get(SSE + "-customer-key"));
        tarn.head("/k").expect(404);
    }

    @Test
    void aBucketsDefaultAppliesUnlessTheRequestChooses() {
        tarn.put("/old", "text");
        s3.putBucketEncryption(put -> put.bucket(tarn.bucket())
                .serverSideEncryptionConfiguration(all -> all.rules(rule -> rule.applyServerSideEncryptionByDefault(
                                use -> use.sseAlgorithm(ServerSideEncryption.AWS_KMS)
                                        .kmsMasterKeyID("arn:aws:kms:us-east-1:1:key/later"))
                        .blockedEncryptionTypes(blocked -> blocked.encryptionTypeWithStrings("SSE-C")))));
        assertThat(tarn.get("?encryption").one("KMSMasterKeyID")).endsWith("key/later");
        assertThat(tarn.request("PUT", "/k").body("text").send().expect(400).text())
                .contains("no key named later");
        tarn.store().keyring().named().create("later");
        assertThat(tarn.put("/k", "text").header(SSE + "-aws-kms-key-id")).isEqualTo("later");
        tarn.request("PUT", "/old")
                .header("x-amz-copy-source", tarn.bucket() + "/old")
                .send()
                .expect(200);
        assertThat(tarn.get("/old").header(SSE)).isEqualTo("aws:kms");
        put(Mode.S3, "k", bytes(1));
        assertThat(tarn.request("PUT", "/k")
                        .header(SSE, "aws:kms")
                        .body("")
                        .send()
                        .header(SSE + "-aws-kms-key-id"))
                .isEqualTo("aws/s3");
        assertThatThrownBy(() -> put(Mode.CUSTOMER, "k", bytes(1)))
                .isInstanceOf(S3Exception.class)
                .hasMessageContaining("blocked");

        s3.deleteBucketEncryption(delete -> delete.bucket(tarn.bucket()));
        tarn.get("?encryption").expect(404, "ServerSideEncryptionConfigurationNotFoundError");
        put(Mode.PLAIN, "k", bytes(1));
    }

    @Test
    void snapshotsAndVersionsOutliveARotation() {
        s3.putBucketVersioning(put -> put.bucket(tarn.bucket()).versioningConfiguration(to -> to.status("Enabled")));
        put(Mode.KMS, "k", bytes(50_000));
        String version = stored("k").getVersionId();
        tarn.raw("PUT", "/" + tarn.bucket() + "--snap-v1").send().expect(200);
        put(Mode.CUSTOMER, "k", bytes(7));
        tarn.store().backups().rotateMasterKey();
        tarn.store().settle();
        assertThat(tarn.get("/k?versionId=" + version).body()).isEqualTo(bytes(50_000));
        assertThat(tarn.raw("GET", "/" + tarn.bucket() + "--snap-v1/k").send().body())
                .isEqualTo(bytes(50_000));
    }

    private static byte[] tarOf(String name, String content) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes)) {
            TarArchiveEntry entry = new TarArchiveEntry(name);
            entry.setSize(content.length());
            tar.putArchiveEntry(entry);
            tar.write(content.getBytes(ISO_8859_1));
            tar.closeArchiveEntry();
        }
        return bytes.toByteArray();
    }

    /** The plain object shows that the search would find them. */
    @ParameterizedTest
    @EnumSource(names = {"PLAIN", "S3", "KMS", "CUSTOMER"})
    void noFileHoldsPlaintextOrAMembersName(Mode mode) throws IOException {
        String member = "a-member-under-" + mode;
        String line = "a line under " + mode + "\n";
        String text = line.repeat(70_000);
        byte[] tar = tarOf(member, text);
        put(mode, "k", tar);
        assertThat(tarn.store()
                        .cache()
                        .dataset(tarn.bucket(), "", null, () -> {})
                        .warm(true, tarn.store().cache().now(), _ -> {}))
                .isTrue();
        RawReply read = send(tarn.cacheRequest("GET", "/k?member=" + member), mode.toRead());
        assertThat(read.expect(200).header("x-tarn-cache")).isEqualTo("hit");
        assertThat(read.text()).isEqualTo(text);
        String batch = "[{\"key\": \"k\", \"member\": \"" + member + "\"}]";
        assertThat(BatchTest.members(send(tarn.cacheRequest("POST", "?batch").body(batch), mode.toRead()))
                        .getFirst()
                        .content())
                .isEqualTo(text);
        tarn.store().settle();

        assertThat(foldersHolding(line)).isEqualTo(mode == Mode.PLAIN ? List.of("cache", "nodes") : List.of());
        assertThat(foldersHolding(member)).isEqualTo(mode == Mode.PLAIN ? List.of("cache", "nodes") : List.of());
        if (mode == Mode.CUSTOMER) {
            for (byte[] telltale :
                    List.of(digest("MD5", tar), digest("SHA-256", tar), mode.key(), digest("MD5", mode.key()))) {
                assertThat(foldersHolding(new String(telltale, ISO_8859_1))).isEmpty();
            }
        } else {
            // A backup on the nodes shows it too, whenever zstd leaves its rows as they are.
            assertThat(foldersHolding(new String(digest("SHA-256", tar), ISO_8859_1)))
                    .contains("metadata")
                    .doesNotContain("cache");
        }
    }

    private static List<String> foldersHolding(String text) throws IOException {
        List<String> folders = new ArrayList<>();
        try (Stream<Path> files = Files.walk(tarn.dataFolder())) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                if (Files.readString(file, ISO_8859_1).contains(text)) {
                    folders.add(tarn.dataFolder().relativize(file).getName(0).toString());
                }
            }
        }
        return folders.stream().distinct().sorted().toList();
    }

    /** Each page's CRC still holds, so only the frames' own tags can tell. */
    @Test
    void framesInAnotherOrderAreNeverServed() {
        int frameBytes = 16_400;
        put(Mode.S3, "k", bytes(2 * 16_384));
        List<Extent> extents =
                tarn.store().namespace().blobs().extents(stored("k").getBlob());
        for (int first : new int[] {0, 1}) {
            List<Extent> arranged = new ArrayList<>(Blobs.slice(extents, (long) first * frameBytes, frameBytes));
            arranged.addAll(Blobs.slice(extents, (1L - first) * frameBytes, frameBytes));
            arranged.addAll(Blobs.slice(extents, 2L * frameBytes, 16));
            tarn.store()
                    .namespace()
                    .keys()
                    .put(tarn.bucket(), "from" + first, stored("k"), arranged, Condition.getDefaultInstance());
        }
        assertThat(tarn.get("/from0").body()).isEqualTo(bytes(2 * 16_384));
        assertThat(tarn.get("/from1").expect(500, "InternalError").text()).contains("altered, in frame 0");
        tarn.cacheRequest("GET", "/from1")
                .header("Range", "bytes=20000-20001")
                .send()
                .expect(500);
        // These share extents, as no real blobs do, and compaction could never move them.
        List.of("/from0", "/from1", "/k")
                .forEach(key -> tarn.request("DELETE", key).send().expect(204));
    }
}
