package io.tarn.clients;

import static io.tarn.clients.Target.AWKWARD_NAMES;
import static io.tarn.clients.Target.BUCKET;
import static io.tarn.clients.Target.MIB;
import static io.tarn.clients.Target.randomBytes;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3BaseClientBuilder;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.DeleteObjectsResponse;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.transfer.s3.S3TransferManager;

class AwsSdkTest {
    @Test
    void writesListsReadsAndDeletesAwkwardKeys() {
        List<String> keys = AWKWARD_NAMES.stream().map(name -> "sdk/" + name).toList();
        try (S3Client s3 = connect(S3Client.builder())) {
            keys.forEach(key -> s3.putObject(put -> put.bucket(BUCKET).key(key), RequestBody.fromString(key)));
            assertThat(list(s3)).isEqualTo(keys);
            for (String key : keys) {
                assertThat(s3.getObjectAsBytes(get -> get.bucket(BUCKET).key(key))
                                .asString(UTF_8))
                        .isEqualTo(key);
            }

            List<ObjectIdentifier> all = keys.stream()
                    .map(key -> ObjectIdentifier.builder().key(key).build())
                    .toList();
            DeleteObjectsResponse deleted =
                    s3.deleteObjects(request -> request.bucket(BUCKET).delete(delete -> delete.objects(all)));
            assertThat(deleted.errors()).isEmpty();
            assertThat(list(s3)).isEmpty();
        }
    }

    @Test
    void transferManagerUploadsCopiesAndDownloadsInParts(@TempDir Path folder) throws Exception {
        Path up = Files.write(folder.resolve("up"), randomBytes(17 * MIB));
        Path down = folder.resolve("down");
        try (S3AsyncClient s3 = connect(S3AsyncClient.builder().multipartEnabled(true));
                S3TransferManager transfers =
                        S3TransferManager.builder().s3Client(s3).build()) {
            transfers
                    .uploadFile(upload -> upload.source(up)
                            .putObjectRequest(put -> put.bucket(BUCKET).key("transfers/big")))
                    .completionFuture()
                    .join();
            s3.copyObject(copy -> copy.sourceBucket(BUCKET)
                            .sourceKey("transfers/big")
                            .destinationBucket(BUCKET)
                            .destinationKey("transfers/copy"))
                    .join();
            String etag = transfers
                    .downloadFile(download -> download.destination(down)
                            .getObjectRequest(get -> get.bucket(BUCKET).key("transfers/copy")))
                    .completionFuture()
                    .join()
                    .response()
                    .eTag();
            assertThat(etag).endsWith("-3\"");
        }
        assertThat(Files.mismatch(up, down)).isEqualTo(-1);
    }

    private static <B extends S3BaseClientBuilder<B, C>, C> C connect(B builder) {
        return builder.endpointOverride(URI.create(Target.ENDPOINT))
                .forcePathStyle(true)
                .region(Region.US_EAST_1)
                .credentialsProvider(EnvironmentVariableCredentialsProvider.create())
                .overrideConfiguration(settings -> settings.retryStrategy(AwsRetryStrategy.doNotRetry()))
                .build();
    }

    private static List<String> list(S3Client s3) {
        return s3
                .listObjectsV2Paginator(
                        list -> list.bucket(BUCKET).prefix("sdk/").maxKeys(3))
                .contents()
                .stream()
                .map(S3Object::key)
                .toList();
    }
}
