package io.tarn.objects.remote;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.TrustManager;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.core.checksums.RequestChecksumCalculation;
import software.amazon.awssdk.core.checksums.ResponseChecksumValidation;
import software.amazon.awssdk.core.retry.RetryMode;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.http.apache5.ProxyConfiguration;
import software.amazon.awssdk.profiles.ProfileFile;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.utils.AttributeMap;

/**
 * Builds the SDK's clients. Whatever the SDK would look for in the environment, in profile files or in an instance's
 * metadata is set here, so a client talks to its remote's URL alone, with its keys alone.
 */
final class Clients {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);
    private static final Duration SILENCE_TIMEOUT = Duration.ofSeconds(30);
    private static final long SLOWEST_BYTES_A_SECOND = 32 << 10;
    /** More than all mirrors together use, so that a client's read of the cold tier never waits for one. */
    private static final int MOST_CONNECTIONS = 2048;

    static {
        // The SDK parses the user's profile files even when it is given its own, and only these keep it from that.
        System.setProperty("aws.configFile", "/dev/null");
        System.setProperty("aws.sharedCredentialsFile", "/dev/null");
    }

    private Clients() {}

    static S3Client open(Remote remote, Remotes.Keys keys) {
        Apache5HttpClient.Builder http = Apache5HttpClient.builder()
                .connectionTimeout(CONNECT_TIMEOUT)
                .socketTimeout(SILENCE_TIMEOUT)
                .maxConnections(MOST_CONNECTIONS)
                .proxyConfiguration(ProxyConfiguration.builder()
                        .useSystemPropertyValues(false)
                        .useEnvironmentVariableValues(false)
                        .build());
        if (!remote.ca().isEmpty()) {
            TrustManager[] trust = Certificates.trusting(remote.ca());
            http.tlsTrustManagersProvider(() -> trust);
        }
        ProfileFile noProfiles = ProfileFile.aggregator().build();
        // Given as a builder, the SDK closes it with the client.
        SdkHttpClient.Builder<?> bounded = new BoundedBuilder(http);
        return S3Client.builder()
                .endpointOverride(remote.url())
                .region(Region.of(remote.region()))
                .credentialsProvider(StaticCredentialsProvider.create(
                        AwsBasicCredentials.create(keys.accessKey(), keys.secretKey())))
                .defaultsMode(DefaultsMode.LEGACY)
                .dualstackEnabled(false)
                .fipsEnabled(false)
                .disableS3ExpressSessionAuth(true)
                // Many services know neither the newer checksums nor the chunks that carry them.
                .requestChecksumCalculation(RequestChecksumCalculation.WHEN_REQUIRED)
                .responseChecksumValidation(ResponseChecksumValidation.WHEN_REQUIRED)
                .serviceConfiguration(s3 -> s3.pathStyleAccessEnabled(true)
                        .chunkedEncodingEnabled(false)
                        .expectContinueThresholdInBytes(1L << 20)
                        .profileFile(noProfiles))
                .overrideConfiguration(
                        config -> config.defaultProfileFile(noProfiles).retryStrategy(RetryMode.STANDARD))
                .httpClientBuilder(bounded)
                .build();
    }

    private record BoundedBuilder(Apache5HttpClient.Builder http) implements SdkHttpClient.Builder<BoundedBuilder> {
        @Override
        public SdkHttpClient buildWithDefaults(AttributeMap defaults) {
            return new Bounded(http.buildWithDefaults(defaults));
        }
    }

    /**
     * Ends a request that a remote has stopped reading, which no socket timeout does. The SDK's own deadlines interrupt
     * the thread, and that would close the shard file that it is reading.
     */
    private record Bounded(SdkHttpClient http) implements SdkHttpClient {
        @Override
        public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
            long bytes = Long.parseLong(
                    request.httpRequest().firstMatchingHeader("Content-Length").orElse("0"));
            long seconds = 2 * SILENCE_TIMEOUT.toSeconds() + bytes / SLOWEST_BYTES_A_SECOND;
            ExecutableHttpRequest prepared = http.prepareRequest(request);
            return new ExecutableHttpRequest() {
                @Override
                public HttpExecuteResponse call() throws IOException {
                    CompletableFuture<Boolean> answered = new CompletableFuture<>();
                    var _ = answered.completeOnTimeout(false, seconds, TimeUnit.SECONDS)
                            .thenAccept(inTime -> {
                                if (!inTime) {
                                    abort();
                                }
                            });
                    try {
                        return prepared.call();
                    } finally {
                        answered.complete(true);
                    }
                }

                @Override
                public void abort() {
                    prepared.abort();
                }
            };
        }

        @Override
        public void close() {
            http.close();
        }
    }
}
