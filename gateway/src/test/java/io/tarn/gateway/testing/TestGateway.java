package io.tarn.gateway.testing;

import io.tarn.gateway.Gateway;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.access.MirrorRights;
import io.tarn.gateway.audit.AuditLog;
import io.tarn.gateway.auth.Credentials;
import io.tarn.objects.ObjectStore;
import io.tarn.objects.StoreConfig;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;

/**
 * A real store and gateway for one test class, with a fresh bucket for each test.
 *
 * <pre>{@code @RegisterExtension static final TestGateway tarn = new TestGateway();}</pre>
 */
public final class TestGateway implements BeforeAllCallback, BeforeEachCallback, AfterAllCallback {
    public static final Credentials ROOT = new Credentials("tarn-test", "tarn-test-secret");
    public static final AwsCredentialsProvider SDK_ROOT =
            StaticCredentialsProvider.create(AwsBasicCredentials.create(ROOT.accessKey(), ROOT.secretKey()));
    public static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0);

    /** Nothing is tidied until a test calls {@link ObjectStore#settle}, and then files go at once. */
    private static final StoreConfig.Upkeep UPKEEP =
            new StoreConfig.Upkeep(256L << 20, Duration.ofHours(1), Duration.ZERO, 0.2);

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private Path folder;
    private ObjectStore store;
    private InetSocketAddress address;
    private InetSocketAddress cacheAddress;
    private S3Client s3;
    private S3Client secureS3;
    private int bucketCount;
    private String bucket;

    @Override
    public void beforeAll(ExtensionContext context) throws Exception {
        folder = Files.createTempDirectory("tarn-gateway");
        store = closeAtEnd(ObjectStore.open(
                StoreConfig.in(dataFolder()).with(UPKEEP).withCache(List.of(), OptionalLong.of(64 << 20))));
        MirrorRights.startMirrors(store);
        Gateway gateway = closeAtEnd(Gateway.start(audited(auditFile()), store));
        address = new InetSocketAddress(ANY_PORT.getAddress(), gateway.port());
        cacheAddress = new InetSocketAddress(ANY_PORT.getAddress(), gateway.listenForCacheNearby());
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        bucket = newBucket();
    }

    @Override
    public void afterAll(ExtensionContext context) throws Exception {
        while (!opened.isEmpty()) {
            opened.pop().close();
        }
        try (Stream<Path> files = Files.walk(folder)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }

    public static GatewayConfig audited(Path file) {
        return new GatewayConfig(
                ANY_PORT,
                ROOT,
                null,
                List.of(),
                GatewayConfig.DEFAULT_STALL_TIMEOUT,
                new AuditLog.Config(file, "test"));
    }

    public Path auditFile() {
        return folder.resolve("audit.log");
    }

    public ObjectStore store() {
        return store;
    }

    public Path dataFolder() {
        return folder.resolve("data");
    }

    /** Starts one more gateway on the same store, until the class ends. */
    public InetSocketAddress startAnother(GatewayConfig config) throws IOException {
        int port = closeAtEnd(Gateway.start(config, store)).port();
        return new InetSocketAddress(config.listen().getAddress(), port);
    }

    public URI endpoint() {
        return URI.create("http://127.0.0.1:" + address.getPort());
    }

    /** This test's bucket. */
    public String bucket() {
        return bucket;
    }

    public String newBucket() {
        String name = "bucket-" + ++bucketCount;
        raw("PUT", "/" + name).send().expect(200);
        return name;
    }

    /** The AWS SDK over HTTP, where it signs each chunk. It never retries, so no failure is hidden. */
    public S3Client s3() {
        if (s3 == null) {
            s3 = newS3(endpoint(), Apache5HttpClient.builder());
        }
        return s3;
    }

    /** The AWS SDK over HTTPS, where it sends unsigned chunks. */
    public S3Client secureS3() throws Exception {
        if (secureS3 == null) {
            GatewayConfig.Tls tls = TestCertificate.writePem(folder);
            int port = startAnother(
                            new GatewayConfig(ANY_PORT, ROOT, tls, List.of(), GatewayConfig.DEFAULT_STALL_TIMEOUT))
                    .getPort();
            secureS3 = newS3(
                    URI.create("https://127.0.0.1:" + port),
                    Apache5HttpClient.builder().tlsTrustManagersProvider(TestCertificate::trustManagers));
        }
        return secureS3;
    }

    public S3Client newS3(URI endpoint, Apache5HttpClient.Builder http) {
        return closeAtEnd(S3Client.builder()
                .endpointOverride(endpoint)
                .forcePathStyle(true)
                .region(Region.US_EAST_1)
                .credentialsProvider(SDK_ROOT)
                .httpClientBuilder(http.connectionTimeout(Duration.ofSeconds(30)))
                .overrideConfiguration(config -> config.retryStrategy(AwsRetryStrategy.doNotRetry()))
                .build());
    }

    public RawConnection connect() throws IOException {
        return new RawConnection(address);
    }

    public RawRequest raw(String method, String target) {
        return new RawRequest(address, ROOT, method, target);
    }

    /** A request within this test's bucket: the target is {@code /KEY}, {@code ?QUERY} or both. */
    public RawRequest request(String method, String target) {
        return raw(method, "/" + bucket + target);
    }

    public URI cacheEndpoint() {
        return URI.create("http://127.0.0.1:" + cacheAddress.getPort());
    }

    /** As {@link #request}, to the cache endpoint. */
    public RawRequest cacheRequest(String method, String target) {
        return new RawRequest(cacheAddress, ROOT, method, "/" + bucket + target);
    }

    public RawReply put(String target, String content) {
        return request("PUT", target).body(content).send().expect(200);
    }

    public RawReply get(String target) {
        return request("GET", target).send();
    }

    public RawReply head(String target) {
        return request("HEAD", target).send();
    }

    private <T extends AutoCloseable> T closeAtEnd(T resource) {
        opened.push(resource);
        return resource;
    }
}
