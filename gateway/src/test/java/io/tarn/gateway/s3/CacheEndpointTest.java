package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.Gateway;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.http.apache5.Apache5HttpClient;
import software.amazon.awssdk.services.s3.S3Client;

class CacheEndpointTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final String HEADER = "x-tarn-cache";

    @Test
    void copiesSnapshotsAndClonesShareWhatOneReadFetched() {
        S3Client s3 = tarn.newS3(tarn.cacheEndpoint(), Apache5HttpClient.builder());
        byte[] content = TestData.bytes(700_000);
        String bucket = tarn.bucket();
        s3.putObject(put -> put.bucket(bucket).key("k"), RequestBody.fromBytes(content));
        assertThat(tarn.get("/k").expect(200).header(HEADER)).isNull();
        assertThat(read(s3, bucket, "k", content)).isEqualTo("miss");

        s3.copyObject(copy -> copy.sourceBucket(bucket)
                .sourceKey("k")
                .destinationBucket(bucket)
                .destinationKey("copy"));
        s3.createBucket(create -> create.bucket(bucket + "--snap-a"));
        s3.createBucket(create -> create.bucket("clone")
                .createBucketConfiguration(
                        c -> c.tags(tag -> tag.key("tarn:clone-of").value(bucket))));
        long fetched = fetchedBytes();
        assertThat(read(s3, bucket, "copy", content)).isEqualTo("hit");
        assertThat(read(s3, bucket + "--snap-a", "k", content)).isEqualTo("hit");
        assertThat(read(s3, "clone", "k", content)).isEqualTo("hit");
        assertThat(fetchedBytes()).isEqualTo(fetched);
    }

    private static String read(S3Client s3, String bucket, String key, byte[] expected) {
        var reply = s3.getObjectAsBytes(get -> get.bucket(bucket).key(key));
        assertThat(reply.asByteArray()).isEqualTo(expected);
        return reply.response().sdkHttpResponse().firstMatchingHeader(HEADER).orElseThrow();
    }

    @Test
    void aLoneRangeFetchesItsChunkAndARangeThatIsPartlyCachedIsAMiss() {
        byte[] content = TestData.bytes(3 << 20);
        tarn.request("PUT", "/k").body(content).send().expect(200);
        long before = fetchedBytes();
        RawReply first = range("bytes=10-19");
        assertThat(first.body()).isEqualTo(Arrays.copyOfRange(content, 10, 20));
        assertThat(first.header(HEADER)).isEqualTo("miss");
        assertThat(range("bytes=0-262143").header(HEADER)).isEqualTo("hit");
        assertThat(fetchedBytes() - before).isEqualTo(256 << 10);
        assertThat(range("bytes=0-262144").header(HEADER)).isEqualTo("miss");
    }

    private static RawReply range(String range) {
        return tarn.cacheRequest("GET", "/k").header("Range", range).send().expect(206);
    }

    @Test
    void concurrentMissesFetchEachByteOnce() throws Exception {
        byte[] content = TestData.bytes(2_000_000);
        tarn.request("PUT", "/k").body(content).send().expect(200);
        long before = fetchedBytes();
        runTogether(Collections.nCopies(
                16,
                () -> assertThat(tarn.cacheRequest("GET", "/k").send().body()).isEqualTo(content)));
        assertThat(fetchedBytes() - before).isEqualTo(content.length);
    }

    /** Every third version is a deletion. A reader must see one between the last acknowledged and the last begun. */
    @Test
    void noReadIsStale() throws Exception {
        int versions = 150;
        AtomicInteger acknowledged = new AtomicInteger();
        AtomicInteger begun = new AtomicInteger();
        AtomicInteger hits = new AtomicInteger();
        Callable<Object> read = () -> {
            int oldest = acknowledged.get();
            RawReply reply = tarn.cacheRequest("GET", "/k").send();
            int newest = begun.get();
            if (reply.status() == 404) {
                return assertThat(newest - newest % 3).isGreaterThanOrEqualTo(oldest);
            }
            int seen = ByteBuffer.wrap(reply.expect(200).body()).getInt();
            hits.addAndGet(reply.header(HEADER).equals("hit") ? 1 : 0);
            assertThat(seen).isBetween(oldest, newest);
            return assertThat(reply.body()).isEqualTo(version(seen));
        };
        List<Callable<Object>> tasks = new ArrayList<>(Collections.nCopies(3, () -> {
            while (begun.get() < versions) {
                read.call();
            }
            return null;
        }));
        tasks.add(() -> {
            try {
                for (int n = begun.incrementAndGet(); n < versions; n = begun.incrementAndGet()) {
                    String method = n % 3 == 0 ? "DELETE" : "PUT";
                    (n % 2 == 0 ? tarn.request(method, "/k") : tarn.cacheRequest(method, "/k"))
                            .body(n % 3 == 0 ? new byte[0] : version(n))
                            .send()
                            .expect(n % 3 == 0 ? 204 : 200);
                    acknowledged.set(n);
                    read.call();
                }
                return null;
            } finally {
                begun.set(versions);
            }
        });
        runTogether(tasks);
        assertThat(hits).hasPositiveValue();
    }

    private static byte[] version(int number) {
        return ByteBuffer.wrap(TestData.bytes((number % 10 == 1 ? 300_000 : 4000) + number))
                .putInt(number)
                .array();
    }

    @Test
    void theDefaultPortIsTheNextOneOrElseAFreeOne() throws Exception {
        var host = TestGateway.ANY_PORT.getAddress();
        int port = firstOfTwoFreePorts();
        GatewayConfig config = new GatewayConfig(new InetSocketAddress(host, port), TestGateway.ROOT);
        try (Gateway gateway = Gateway.start(config, tarn.store())) {
            assertThatThrownBy(() -> gateway.listenForCache(config.listen())).hasMessageContaining("port of its own");
            assertThat(gateway.listenForCacheNearby()).isEqualTo(port + 1);
        }
        try (var _ = new ServerSocket(port + 1, 1, host);
                Gateway gateway = Gateway.start(config, tarn.store())) {
            assertThat(gateway.listenForCacheNearby()).isNotIn(0, port, port + 1);
        }
    }

    /** Below those that the kernel hands to clients, which could take one meanwhile. */
    private static int firstOfTwoFreePorts() throws IOException {
        for (int port = ThreadLocalRandom.current().nextInt(20_000, 30_000); ; port++) {
            try (var _ = new ServerSocket(port, 1, TestGateway.ANY_PORT.getAddress());
                    var _ = new ServerSocket(port + 1, 1, TestGateway.ANY_PORT.getAddress())) {
                return port;
            } catch (BindException _) {
                // Try the next pair.
            }
        }
    }

    private static long fetchedBytes() {
        return tarn.store().cache().totals().fetchedBytes();
    }

    private static void runTogether(List<Callable<Object>> tasks) throws Exception {
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            for (Future<Object> task : threads.invokeAll(tasks)) {
                task.get();
            }
        }
    }
}
