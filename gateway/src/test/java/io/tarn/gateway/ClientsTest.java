package io.tarn.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.minio.BucketExistsArgs;
import io.minio.CopyObjectArgs;
import io.minio.GetObjectArgs;
import io.minio.ListObjectsArgs;
import io.minio.MakeBucketArgs;
import io.minio.MinioClient;
import io.minio.PutObjectArgs;
import io.minio.RemoveBucketArgs;
import io.minio.RemoveObjectsArgs;
import io.minio.SourceObject;
import io.minio.StatObjectArgs;
import io.minio.messages.DeleteRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3Configuration;
import software.amazon.awssdk.services.s3.model.ChecksumMode;
import software.amazon.awssdk.services.s3.model.CompletedPart;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;
import software.amazon.awssdk.services.s3.model.ObjectAttributes;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.presigner.S3Presigner;

class ClientsTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final String KEY = "year=2022/a b+c%é😀.bin";

    @ParameterizedTest
    @CsvSource({
        "false, 0, CRC32",
        "false, 1, CRC32C",
        "false, 300000, SHA1",
        "false, 9000001, SHA256",
        "true, 0, CRC32",
        "true, 5, SHA256",
        "true, 9000001, CRC32C"
    })
    void theAwsSdkStoresAndReads(boolean secure, int size, String algorithm) throws Exception {
        S3Client s3 = secure ? tarn.secureS3() : tarn.s3();
        String bucket = tarn.bucket();
        byte[] content = TestData.bytes(size);
        var stored = s3.putObject(
                put -> put.bucket(bucket).key(KEY).checksumAlgorithm(algorithm).metadata(Map.of("a", "b")),
                RequestBody.fromBytes(content));
        assertThat(stored.eTag()).isEqualTo(TestData.etag(content));

        s3.copyObject(copy -> copy.sourceBucket(bucket)
                .sourceKey(KEY)
                .destinationBucket(bucket)
                .destinationKey("copy"));
        var read = s3.getObjectAsBytes(get -> get.bucket(bucket).key("copy").checksumMode(ChecksumMode.ENABLED));
        assertThat(read.asByteArray()).isEqualTo(content);
        assertThat(read.response().metadata()).isEqualTo(Map.of("a", "b"));
        assertThat(read.response().getValueForField("Checksum" + algorithm, String.class))
                .isPresent();

        var objects = s3.listObjectsV2(list -> list.bucket(bucket)).contents().stream()
                .map(object -> ObjectIdentifier.builder().key(object.key()).build())
                .toList();
        assertThat(s3.deleteObjects(delete -> delete.bucket(bucket).delete(all -> all.objects(objects)))
                        .deleted())
                .map(deleted -> deleted.key())
                .containsExactly("copy", KEY);
        assertThatThrownBy(() -> s3.headObject(head -> head.bucket(bucket).key(KEY)))
                .isInstanceOf(NoSuchKeyException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theAwsSdkUploadsInParts(boolean secure) throws Exception {
        S3Client s3 = secure ? tarn.secureS3() : tarn.s3();
        String bucket = tarn.bucket();
        byte[] content = TestData.bytes(6 << 20);
        String id = s3.createMultipartUpload(create -> create.bucket(bucket).key(KEY))
                .uploadId();
        List<CompletedPart> parts = new ArrayList<>();
        for (byte[] piece : List.of(Arrays.copyOf(content, 5 << 20), Arrays.copyOfRange(content, 5 << 20, 6 << 20))) {
            int number = parts.size() + 1;
            var part = s3.uploadPart(
                    upload -> upload.bucket(bucket).key(KEY).uploadId(id).partNumber(number),
                    RequestBody.fromBytes(piece));
            parts.add(CompletedPart.builder()
                    .partNumber(number)
                    .eTag(part.eTag())
                    .checksumCRC32(part.checksumCRC32())
                    .build());
        }
        s3.completeMultipartUpload(
                complete -> complete.bucket(bucket).key(KEY).uploadId(id).multipartUpload(all -> all.parts(parts)));
        assertThat(s3.getObjectAsBytes(get -> get.bucket(bucket).key(KEY)).asByteArray())
                .isEqualTo(content);
        var attributes = s3.getObjectAttributes(
                get -> get.bucket(bucket).key(KEY).objectAttributes(ObjectAttributes.knownValues()));
        assertThat(attributes.objectSize()).isEqualTo(content.length);
        assertThat(attributes.objectParts().totalPartsCount()).isEqualTo(2);
    }

    @Test
    void theAwsSdksLinksWorkInAPlainHttpClient() throws Exception {
        try (S3Presigner presigner = S3Presigner.builder()
                        .endpointOverride(tarn.endpoint())
                        .region(Region.EU_WEST_1)
                        .credentialsProvider(TestGateway.SDK_ROOT)
                        .serviceConfiguration(S3Configuration.builder()
                                .pathStyleAccessEnabled(true)
                                .build())
                        .build();
                HttpClient http = HttpClient.newHttpClient()) {
            Duration lifetime = Duration.ofMinutes(5);
            var upload = presigner.presignPutObject(link -> link.signatureDuration(lifetime)
                    .putObjectRequest(put -> put.bucket(tarn.bucket()).key(KEY)));
            var download = presigner.presignGetObject(link -> link.signatureDuration(lifetime)
                    .getObjectRequest(get -> get.bucket(tarn.bucket()).key(KEY)));
            http.send(
                    HttpRequest.newBuilder(upload.url().toURI())
                            .PUT(HttpRequest.BodyPublishers.ofString("hello"))
                            .build(),
                    HttpResponse.BodyHandlers.discarding());
            assertThat(http.send(
                                    HttpRequest.newBuilder(download.url().toURI())
                                            .build(),
                                    HttpResponse.BodyHandlers.ofString())
                            .body())
                    .isEqualTo("hello");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1000, 11 << 20})
    void theMinioClientStoresAndReads(int size) throws Exception {
        try (MinioClient minio = MinioClient.builder()
                .endpoint(tarn.endpoint().toString())
                .credentials(TestGateway.ROOT.accessKey(), TestGateway.ROOT.secretKey())
                .build()) {
            String bucket = "minio-" + size;
            byte[] content = TestData.bytes(size);
            minio.makeBucket(MakeBucketArgs.builder().bucket(bucket).build());
            assertThat(minio.listBuckets()).anyMatch(listed -> listed.name().equals(bucket));
            minio.putObject(PutObjectArgs.builder().bucket(bucket).object(KEY).stream(
                            new ByteArrayInputStream(content), (long) size, 5L << 20)
                    .build());
            minio.copyObject(CopyObjectArgs.builder()
                    .bucket(bucket)
                    .object("copy")
                    .source(SourceObject.builder().bucket(bucket).object(KEY).build())
                    .build());
            assertThat(minio.statObject(StatObjectArgs.builder()
                                    .bucket(bucket)
                                    .object(KEY)
                                    .build())
                            .size())
                    .isEqualTo(size);
            try (InputStream read = minio.getObject(
                    GetObjectArgs.builder().bucket(bucket).object("copy").build())) {
                assertThat(read.readAllBytes()).isEqualTo(content);
            }
            List<DeleteRequest.Object> objects = new ArrayList<>();
            for (var item : minio.listObjects(
                    ListObjectsArgs.builder().bucket(bucket).recursive(true).build())) {
                objects.add(new DeleteRequest.Object(item.get().objectName()));
            }
            assertThat(minio.removeObjects(RemoveObjectsArgs.builder()
                            .bucket(bucket)
                            .objects(objects)
                            .build()))
                    .isEmpty();
            minio.removeBucket(RemoveBucketArgs.builder().bucket(bucket).build());
            assertThat(minio.bucketExists(
                            BucketExistsArgs.builder().bucket(bucket).build()))
                    .isFalse();
        }
    }
}
