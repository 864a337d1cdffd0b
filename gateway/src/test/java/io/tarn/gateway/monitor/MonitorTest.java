package io.tarn.gateway.monitor;

import static io.tarn.gateway.testing.TestGateway.ANY_PORT;
import static io.tarn.gateway.testing.TestGateway.ROOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.Member;
import io.tarn.gateway.Gateway;
import io.tarn.gateway.GatewayConfig;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

@Timeout(60)
class MonitorTest {
    private static final String TOKEN = "a-token-of-some-length";

    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private final Monitor monitor = new Monitor("", TOKEN);
    private Gateway gateway;
    private InetSocketAddress endpoint;
    private InetSocketAddress ownPort;

    @BeforeEach
    void start() throws IOException {
        ownPort = new InetSocketAddress(ANY_PORT.getAddress(), monitor.listen(ANY_PORT));
        gateway = Gateway.start(
                new GatewayConfig(ANY_PORT, ROOT), tarn.store(), tarn.store().cached(), monitor);
        endpoint = new InetSocketAddress(ANY_PORT.getAddress(), gateway.port());
    }

    @AfterEach
    void stop() {
        gateway.close();
        monitor.close();
    }

    @Test
    void readinessFollowsTheLifeOfTheProcessWhileLivenessHolds() throws InterruptedException {
        assertProbes(503, "starting");
        assertThat(scrape()).contains("\ntarn_ready 0").doesNotContain("tarn_nodes");
        monitor.started(tarn.store());
        awaitScrape("\ntarn_ready 1");
        assertProbes(200, "");
        monitor.stopping();
        assertProbes(503, "stopping");
        signed("PUT", "/" + tarn.bucket() + "/still-served").body("x").send().expect(200);
    }

    private void assertProbes(int readyStatus, String cause) {
        for (InetSocketAddress port : List.of(endpoint, ownPort)) {
            unsigned(port, "/_tarn/health/live").send().expect(200);
            assertThat(unsigned(port, "/_tarn/health/ready")
                            .send()
                            .expect(readyStatus)
                            .text())
                    .contains(cause);
        }
    }

    @Test
    void aScrapeNeedsTheTokenOrTheRight() {
        for (InetSocketAddress port : List.of(endpoint, ownPort)) {
            unsigned(port, Monitor.METRICS_PATH).send().expect(403);
            bearing(port, Monitor.METRICS_PATH, TOKEN + "x").send().expect(403);
            bearing(port, Monitor.METRICS_PATH, TOKEN).send().expect(200);
        }
        signed("GET", Monitor.METRICS_PATH).send().expect(200);
        signed("PUT", Monitor.METRICS_PATH).send().expect(405);
        bearing(endpoint, "/" + tarn.bucket(), TOKEN).send().expect(400);
        bearing(ownPort, "/" + tarn.bucket(), TOKEN).send().expect(404);
        // This gateway has no token.
        tarn.raw("GET", Monitor.METRICS_PATH)
                .as(null)
                .header("Authorization", "Bearer " + TOKEN)
                .send()
                .expect(403);

        Json user = admin("add-user", "{\"name\":\"ann\",\"as\":\"trainer\",\"buckets\":[\"" + tarn.bucket() + "\"]}");
        signed("GET", Monitor.METRICS_PATH)
                .as(new Credentials(user.text("accessKey"), user.text("secretKey")))
                .send()
                .expect(403, "AccessDenied");
        assertThatThrownBy(() -> new Monitor("", "short")).hasMessageContaining("TARN_METRICS_TOKEN");
    }

    @Test
    void requestsAreCountedByOperationAndTenant() throws InterruptedException {
        monitor.started(tarn.store());
        String bucket = tarn.bucket();
        signed("PUT", "/" + bucket + "/k").body("12345").send().expect(200);
        signed("PUT", "/" + bucket + "--snap-a").send().expect(200);
        signed("GET", "/" + bucket + "/k").send().expect(200);
        signed("GET", "/" + bucket + "--snap-a/k")
                .header("Range", "bytes=0-1")
                .send()
                .expect(206);
        signed("GET", "/" + bucket + "/missing").send().expect(404);
        awaitScrape(
                "tarn_request_duration_seconds_count{operation=\"GetObject\"} 3\n",
                "tarn_request_duration_seconds_bucket{operation=\"PutObject\",le=\"120.0\"} 1\n",
                "tarn_errors_total{code=\"NoSuchKey\",status=\"404\"} 1.0\n",
                "tarn_bucket_requests_total{bucket=\"" + bucket + "\"} 4.0\n",
                "tarn_bucket_received_bytes_total{bucket=\"" + bucket + "\"} 5.0\n",
                "tarn_bucket_sent_bytes_total{bucket=\"" + bucket + "\"} 7.0\n",
                "tarn_identity_sent_bytes_total{identity=\"arn:aws:iam::000000000000:root\"} 7.0\n",
                "tarn_nodes{state=\"up\"} 6.0\n",
                "tarn_metadata_failures_survivable{manager=\"namespace\"} 0.0\n");

        Json totals = admin("metrics", "{}");
        assertThat(totals.number("requests")).isEqualTo(5);
        assertThat(totals.number("errors")).isZero();
        assertThat(totals.number("receivedBytes")).isEqualTo(5);
        assertThat(totals.number("cacheHits") + totals.number("cacheMisses")).isEqualTo(2);
        assertThat(totals.objects("latency").stream().map(bound -> bound.number("count")))
                .isSorted()
                .endsWith(5L);
    }

    @Test
    void aStrangerNamesNoLabel() throws InterruptedException {
        unsigned(endpoint, "/chosen/key").send().expect(404);
        unsigned(endpoint, "/_tarn/v1/chosen").send();
        unsigned(endpoint, "/?Action=chosen").send();
        new RawRequest(endpoint, new Credentials("chosen", "chosen-secret"), "chosen", "/chosen").send();
        new RawRequest(endpoint, null, "OPTIONS", "/chosen/key")
                .header("Origin", "http://a")
                .send();
        signed("GET", "/chosen/key").send().expect(404);
        assertThat(awaitScrape("code=\"NoSuchBucket\"", "count{operation=\"other\"}", "count{operation=\"admin\"}"))
                .doesNotContain("chosen", "tarn_bucket_", "tarn_identity_");
    }

    @Test
    void tenantsPastTheBoundShareALabelUntilOthersGoIdle() {
        Tenants tenants = new Tenants("bucket");
        IntStream.range(0, 2 * Tenants.MOST).parallel().forEach(i -> tenants.count("b" + i, 1, 0));
        assertThat(requestLines(tenants, 0))
                .hasSize(Tenants.MOST + 1)
                .contains("tarn_bucket_requests_total{bucket=\"(other)\"} 200.0");
        tenants.count("late", 1, 0);
        assertThat(requestLines(tenants, 2 * Tenants.IDLE.toNanos())).noneMatch(line -> line.contains("late"));
        tenants.count("late", 1, 0);
        assertThat(requestLines(tenants, 2 * Tenants.IDLE.toNanos()))
                .containsExactly(
                        "tarn_bucket_requests_total{bucket=\"(other)\"} 201.0",
                        "tarn_bucket_requests_total{bucket=\"late\"} 1.0");
    }

    private static List<String> requestLines(Tenants tenants, long nowNanos) {
        Samples samples = new Samples();
        tenants.addTo(samples, nowNanos);
        return samples.text()
                .lines()
                .filter(line -> line.startsWith("tarn_bucket_requests_total"))
                .toList();
    }

    @Test
    void aQuestionThatHangsIsAskedOnceAndHoldsUpNobody() {
        CompletableFuture<String> leader = new CompletableFuture<>();
        AtomicInteger asked = new AtomicInteger();
        Inquiry<String> inquiry = new Inquiry<>(() -> asked.incrementAndGet() + leader.join());
        assertThat(Inquiry.await(inquiry.ask(), System.nanoTime())).isEmpty();
        CompletableFuture<String> second = inquiry.ask();
        leader.complete("st");
        assertThat(second.join()).isEqualTo("1st");
    }

    @Test
    void onlyItsOwnMembersMustHaveCaughtUp() {
        List<Member> members = List.of(
                new Member("1", "leader", true, true, 0),
                new Member("2", "behind", false, true, 5000),
                new Member("3", "unheard", false, false, 0));
        assertThat(List.of("leader", "behind", "unheard", "gateway"))
                .filteredOn(address -> Readiness.keepsUp(members, address))
                .containsExactly("leader", "gateway");
    }

    /** A request is counted just after its reply has left. */
    private String awaitScrape(String... lines) throws InterruptedException {
        String text = scrape();
        for (int i = 0; i < 200 && !List.of(lines).stream().allMatch(text::contains); i++) {
            Thread.sleep(50);
            text = scrape();
        }
        assertThat(text).contains(lines);
        return text;
    }

    private String scrape() {
        return bearing(ownPort, Monitor.METRICS_PATH, TOKEN).send().expect(200).text();
    }

    private Json admin(String call, String body) {
        return Json.parse(signed("POST", "/_tarn/v1/" + call)
                .hashedBody(body)
                .send()
                .expect(200)
                .text());
    }

    private RawRequest signed(String method, String target) {
        return new RawRequest(endpoint, ROOT, method, target);
    }

    private static RawRequest unsigned(InetSocketAddress port, String target) {
        return new RawRequest(port, null, "GET", target);
    }

    private static RawRequest bearing(InetSocketAddress port, String target, String token) {
        return unsigned(port, target).header("Authorization", "Bearer " + token);
    }
}
