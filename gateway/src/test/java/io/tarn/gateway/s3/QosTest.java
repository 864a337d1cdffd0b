package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.RawConnection;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.gateway.testing.TestUsers;
import io.tarn.objects.qos.Qos;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Under a ceiling of a byte a second, whatever is paced waits for good. So nothing here needs timing. */
@Timeout(120)
class QosTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static final byte[] LARGE = TestData.bytes(3 << 20);

    private String bucket = "";

    @BeforeEach
    void putLarge() {
        bucket = "\"bucket\":\"" + tarn.bucket() + "\"";
        tarn.request("PUT", "/large").body(LARGE).send().expect(200);
    }

    @Test
    void downloadsArePacedOnBothEndpointsAndInSnapshots() {
        tarn.raw("PUT", "/" + tarn.bucket() + "--snap-v1").send().expect(200);
        for (RawRequest get : List.of(
                tarn.request("GET", "/large"),
                tarn.cacheRequest("GET", "/large"),
                tarn.cacheRequest("GET", "--snap-v1/large"))) {
            assertThat(heldUntilFreed(bucket, get)).isEqualTo(LARGE);
        }
    }

    @Test
    void uploadsArePaced() {
        heldUntilFreed(bucket, tarn.request("PUT", "/new").body(LARGE));
        assertThat(tarn.get("/new").body()).isEqualTo(LARGE);
    }

    @Test
    void aCopyIsPacedByItsTargetAndByItsSource() {
        String target = tarn.newBucket();
        String id = tarn.raw("POST", "/" + target + "/copy?uploads").send().one("UploadId");
        for (String subject : List.of(bucket, "\"bucket\":\"" + target + "\"")) {
            heldUntilFreed(
                    subject,
                    tarn.raw("PUT", "/" + target + "/copy?partNumber=1&uploadId=" + id)
                            .header("x-amz-copy-source", tarn.bucket() + "/large"));
        }
    }

    @Test
    void aBatchIsPacedByItsBytesAndByItsSamples() {
        assertThat(heldUntilFreed(bucket, tarn.request("POST", "?batch").body("[\"large\"]")))
                .hasSizeGreaterThan(LARGE.length);
        tarn.put("/k", "v");
        String keys = "[" + String.join(",", Collections.nCopies(5000, "\"k\"")) + "]";
        heldUntilFreed(bucket, "\"maxIops\":1", tarn.request("POST", "?batch").body(keys));
    }

    @Test
    void listingsCannotRunUpADebtForOthersToPay() {
        for (int i = 0; i < 40; i++) {
            tarn.put("/" + "k".repeat(1000) + i, "");
        }
        admin("set-qos", bucket + ",\"maxBandwidth\":1");
        CompletableFuture<Void> listings = CompletableFuture.runAsync(
                () -> IntStream.range(0, 30)
                        .forEach(_ -> tarn.request("GET", "").send().expect(200)),
                Thread::startVirtualThread);
        await(() -> listings.isDone() || stats().waitingAtCeilings() == 1);
        assertThat(listings).isNotDone();
        admin("remove-qos", bucket);
        listings.join();
    }

    @Test
    void aUsersCeilingHoldsNobodyElse() {
        Credentials user = new TestUsers(tarn).create("slow", TestUsers.allow("s3:GetObject", "*"));
        admin("set-qos", "\"user\":\"slow\",\"maxBandwidth\":1");
        assertThat(tarn.get("/large").body()).isEqualTo(LARGE);
        heldUntilFreed("\"user\":\"slow\"", tarn.request("GET", "/large").as(user));
    }

    @Test
    void refusedRequestsSpendNothing() {
        Credentials stranger = new TestUsers(tarn).create("stranger", TestUsers.allow("s3:GetObject", "*/other"));
        admin("set-qos", bucket + ",\"maxIops\":1");
        long waited = stats().ceilingWaitNanos();
        for (int i = 0; i < 10; i++) {
            tarn.request("GET", "/large").as(null).send().expect(403);
            tarn.request("GET", "/large").as(stranger).send().expect(403);
            tarn.request("POST", "?batch")
                    .body("[\"large\"]")
                    .as(stranger)
                    .send()
                    .expect(403);
            tarn.request("GET", "/large")
                    .as(new Credentials(TestGateway.ROOT.accessKey(), "not-the-secret"))
                    .send()
                    .expect(403);
        }
        tarn.head("/large").expect(200);
        assertThat(stats().ceilingWaitNanos()).isEqualTo(waited);
    }

    @Test
    void aPacedRequestOutlastsTheStallTimeoutAndEndsWithItsClient() throws Exception {
        Duration timeout = Duration.ofMillis(500);
        InetSocketAddress impatient =
                tarn.startAnother(new GatewayConfig(TestGateway.ANY_PORT, TestGateway.ROOT, null, List.of(), timeout));
        admin("set-qos", bucket + ",\"maxBandwidth\":1");
        spendAllowance();
        try (RawConnection get = new RawConnection(impatient)
                        .write(tarn.request("GET", "/large").head());
                RawConnection put = new RawConnection(impatient)) {
            put.write(tarn.request("PUT", "/new").body(LARGE).head()).write(new byte[1000]);
            await(() -> stats().waitingAtCeilings() == 2);
            Thread.sleep(timeout.multipliedBy(3));
            assertThat(stats().waitingAtCeilings()).isEqualTo(2);
            assertThat(get.hasReply()).isFalse();
        }
        await(() -> stats().waitingAtCeilings() == 0);
    }

    @Test
    void stalledClientsWithAFloorHoldNobodyBack() throws IOException {
        admin("set-qos", bucket + ",\"minIops\":1000000");
        String other = "/" + tarn.newBucket() + "/k";
        try (RawConnection get = tarn.connect();
                RawConnection put = tarn.connect()) {
            get.write(tarn.request("GET", "/large").head()).readHead().expect(200);
            put.write(tarn.request("PUT", "/new").body(LARGE).head()).write(new byte[1 << 20]);
            tarn.raw("PUT", other).body(LARGE).send().expect(200);
            // Neither has a turn, or their tenant would never count as idle.
            await(() -> stats().activeTenants() == 0);
            assertThat(IntStream.range(0, 8)
                            .parallel()
                            .mapToObj(_ -> tarn.raw("GET", other).send().body()))
                    .allMatch(body -> body.length == LARGE.length);
        }
    }

    @Test
    void backgroundWorkRestsForClientsButNotForThoseWhoWatch() {
        tarn.store().settle();
        long rested = stats().backgroundRestNanos();
        admin("status", "");
        admin("list-qos", "");
        tarn.store().settle();
        assertThat(stats().backgroundRestNanos()).isEqualTo(rested);
        tarn.request("HEAD", "").send().expect(200);
        tarn.store().settle();
        await(() -> stats().backgroundRestNanos() > rested);
    }

    private void spendAllowance() {
        tarn.request("GET", "/large").header("Range", "bytes=0-99999").send().expect(206);
    }

    private static byte[] heldUntilFreed(String subject, RawRequest request) {
        return heldUntilFreed(subject, "\"maxBandwidth\":1", request);
    }

    private static byte[] heldUntilFreed(String subject, String ceiling, RawRequest request) {
        admin("set-qos", subject + "," + ceiling);
        CompletableFuture<byte[]> reply =
                CompletableFuture.supplyAsync(() -> request.send().expect(200).body(), Thread::startVirtualThread);
        await(() -> reply.isDone() || stats().waitingAtCeilings() == 1);
        assertThat(reply).isNotDone();
        admin("remove-qos", subject);
        return reply.join();
    }

    private static void admin(String call, String fields) {
        tarn.raw("POST", "/_tarn/v1/" + call)
                .hashedBody("{" + fields + "}")
                .send()
                .expect(200);
    }

    private static Qos.Stats stats() {
        return tarn.store().qos().stats();
    }

    private static void await(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            try {
                Thread.sleep(10);
            } catch (InterruptedException e) {
                throw new AssertionError("still waiting, with " + stats(), e);
            }
        }
    }
}
