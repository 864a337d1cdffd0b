package io.tarn.gateway.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.http.HttpServers;
import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.metadata.Buckets;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdminApiTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void everyRouteNeedsASignatureAndIsDocumented() throws IOException {
        StringBuilder docs = new StringBuilder();
        try (DirectoryStream<Path> pages = Files.newDirectoryStream(Path.of("../docs"), "*.md")) {
            for (Path page : pages) {
                docs.append(Files.readString(page));
            }
        }
        for (Route route : Routes.of(tarn.store())) {
            expect(call(route.name()).hashedBody("{}").as(null), 403, "AccessDenied");
            expect(call(route.name()).hashedBody("{\"surprise\":1}"), 400, "'surprise' is not a field");
            assertThat(docs.indexOf("`" + route.name() + "` | `" + route.action() + "`"))
                    .as("the row of " + route.name())
                    .isNotNegative();
        }
    }

    @Test
    void theSignatureMustCoverTheBody() {
        String body = "{\"snapshot\":\"" + tarn.bucket() + "--snap-v1\"}";
        expect(call("create-snapshot").body(body), 400, "InvalidRequest");
        expect(call("create-snapshot").hashedBody(body).presigned(60), 400, "InvalidRequest");
        expect(call("create-snapshot").hashedBody("{}").body(body), 400, "XAmzContentSHA256Mismatch");
        assertThat(tarn.store().namespace().snapshots().list(tarn.bucket())).isEmpty();
        call("create-snapshot").hashedBody(body).send().expect(200);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            delete-snapshot | ``                                      | 400 | one JSON object
            delete-snapshot | []                                      | 400 | one JSON object
            delete-snapshot | {} {}                                   | 400 | one JSON object
            delete-snapshot | {"snapshot":                            | 400 | Not valid JSON
            delete-snapshot | {}                                      | 400 | 'snapshot' is missing
            delete-snapshot | {"snapshot":1}                          | 400 | must be a string
            delete-snapshot | {"snapshot":"a","snapshot":"b"}         | 400 | Duplicate
            delete-snapshot | {"snapshot":"a--snap-b","force":"no"}   | 400 | true or false
            delete-snapshot | {"snapshot":"\\ud800"}                  | 400 | surrogate
            delete-snapshot | {"snapshot":"ÿ"}                        | 400 | not UTF-8
            set-schedule    | {"bucket":"b","everySeconds":1.5}       | 400 | whole number
            set-schedule    | {"everySeconds":99999999999999999999}   | 400 | out of range
            diff            | {"from":"nowhere"}                      | 400 | 'to' is missing
            diff            | {"from":"nowhere","to":"nowhere"}       | 404 | NoSuchBucket
            list-snapshots  | {"bucket":"nowhere"}                    | 404 | NoSuchBucket
            nonsense        | {}                                      | 501 | NotImplemented
            """)
    void mistakesAreExplainedInJson(String route, String body, int status, String reason) {
        expect(call(route).hashedBody(body), status, reason);
    }

    @Test
    void allSnapshotsCanBeListedWhileBucketsAreDeleted() {
        Buckets buckets = tarn.store().namespace().buckets();
        List<String> names = IntStream.range(0, 200).mapToObj(i -> "brief" + i).toList();
        names.forEach(buckets::create);
        CompletableFuture<Void> deleting = CompletableFuture.runAsync(
                () -> names.stream().sorted().toList().reversed().forEach(buckets::delete));
        do {
            call("list-snapshots").hashedBody("{}").send().expect(200);
        } while (!deleting.isDone());
        deleting.join();
    }

    @Test
    void limitsAreKept() {
        expect(tarn.raw("GET", "/_tarn/v1/status"), 405, "POST");
        expect(call("status").hashedBody("").header("Content-Length", "2000000"), 400, "1 MiB");
        expect(call("status").hashedBody("{\"a\":" + "[".repeat(50_000)), 400, "nesting depth");
    }

    @Test
    void aKeyInAVirtualHostedBucketIsNotAnAdminCall() {
        tarn.raw("PUT", "/_tarn/v1/status")
                .header("Host", tarn.bucket() + ".localhost")
                .body("mine")
                .send()
                .expect(200);
        assertThat(tarn.get("/_tarn/v1/status").text()).isEqualTo("mine");
    }

    @ParameterizedTest
    @CsvSource({
        "2035-12-31, 2035-12-31T00:00:00Z",
        "2035-12-31+02:00, 2035-12-30T22:00:00Z",
        "2035-12-31T18:00-01:00, 2035-12-31T19:00:00Z",
        "2035-12-31T18:00,",
        "01/02/2035,",
        "35-01-02,",
        "2035-02-30,",
        "2035,",
        "'',"
    })
    void aDateHasOneMeaningOrIsRefused(String text, Instant meaning) {
        if (meaning == null) {
            assertThatThrownBy(() -> Times.parse(text)).hasMessageContaining("YYYY-MM-DD");
        } else {
            assertThat(Times.parse(text)).isEqualTo(meaning);
        }
    }

    @Property(tries = 3000, seed = "1")
    void damagedJsonIsRefusedOrReadsBack(@ForAll long seed) {
        String text =
                Mutations.mutate("{\"a\":[1,null,{\"b\":\"\\u00e9\\n\"}],\"c\":true,\"d\":-25}", new Random(seed));
        try {
            String written = Json.parse(text).toString();
            assertThat(Json.parse(written)).hasToString(written);
        } catch (Json.Malformed refusal) {
            assertThat(refusal).hasMessageMatching("(?s).*(JSON|surrogate).*");
        }
    }

    @Test
    void aSilentHandlerIsCoveredByProgressAndItsFailureIsTheLastLine() throws Exception {
        CountDownLatch heard = new CountDownLatch(1);
        try (HttpServers servers = new HttpServers(Duration.ofSeconds(60));
                HttpClient client = HttpClient.newBuilder()
                        .version(HttpClient.Version.HTTP_1_1)
                        .build()) {
            int port = servers.listen(TestGateway.ANY_PORT, null, exchange -> {
                JsonLines lines = JsonLines.open(exchange);
                lines.reportProgress(() -> new Json().put("doneBytes", 5));
                try {
                    heard.await();
                } catch (InterruptedException e) {
                    throw new IllegalStateException(e);
                }
                lines.fail(Json.line(JsonLines.ERROR));
            });
            List<String> lines = new ArrayList<>();
            client.send(
                            HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port))
                                    .build(),
                            HttpResponse.BodyHandlers.ofLines())
                    .body()
                    .forEach(line -> {
                        lines.add(line);
                        heard.countDown();
                    });
            assertThat(lines)
                    .startsWith("{\"type\":\"progress\",\"doneBytes\":5}")
                    .endsWith("{\"type\":\"error\"}");
        }
    }

    private static RawRequest call(String route) {
        return tarn.raw("POST", "/_tarn/v1/" + route);
    }

    private static void expect(RawRequest request, int status, String reason) {
        Json error = Json.parse(request.send().expect(status).text());
        assertThat(error.text("code") + ": " + error.text("message")).contains(reason);
    }
}
