package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.testing.RawConnection;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.RawRequest;
import io.tarn.gateway.testing.TestGateway;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ConditionalWriteTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @Test
    void ofManyRacingCreatorsExactlyOneWins() throws Exception {
        List<Integer> statuses = inParallel(
                16, writer -> put("If-None-Match", "*", "writer " + writer).status());
        assertThat(statuses).containsOnly(200, 412).containsOnlyOnce(200);
        assertThat(tarn.get("/k").text()).isEqualTo("writer " + statuses.indexOf(200));
    }

    @Test
    void compareAndSwapLosesNoUpdate() throws Exception {
        tarn.put("/k", "0");
        inParallel(6, _ -> {
            for (int done = 0; done < 5; ) {
                RawReply seen = tarn.get("/k");
                int status = put("If-Match", seen.header("etag"), "" + (Integer.parseInt(seen.text()) + 1))
                        .status();
                assertThat(status).isIn(200, 412);
                done += status == 200 ? 1 : 0;
            }
            return 0;
        });
        assertThat(tarn.get("/k").text()).isEqualTo("30");
    }

    @Test
    void theConditionIsDecidedWhenTheUploadEnds() throws IOException {
        try (RawConnection slow = tarn.connect()) {
            RawRequest request = tarn.request("PUT", "/k")
                    .header("If-None-Match", "*")
                    .header("Expect", "100-continue")
                    .body("late");
            slow.write(request.head()).readHead().expect(100);
            tarn.put("/k", "early");
            slow.write("late").read().expect(412, "PreconditionFailed");
        }
        assertThat(tarn.get("/k").text()).isEqualTo("early");
    }

    @Test
    void ifMatchOnAMissingKeyIsNotFound() {
        put("If-Match", "\"x\"", "new").expect(404, "NoSuchKey");
        put("If-Match", "*", "new").expect(404, "NoSuchKey");
        tarn.head("/k").expect(404);
    }

    @Test
    void ifMatchTakesAnEtagWithOrWithoutQuotes() {
        String first = tarn.put("/k", "1").header("etag");
        String second = put("If-Match", first, "2").expect(200).header("etag");
        put("If-Match", second.replace("\"", ""), "3").expect(200);
        put("If-Match", second, "4").expect(412, "PreconditionFailed");
        put("If-Match", "", "4").expect(412, "PreconditionFailed");
        put("If-Match", "*", "5").expect(200);
        put("If-None-Match", first, "6").expect(501, "NotImplemented");
    }

    @Test
    void copiesAndDeletesTakeConditionsToo() {
        String etag = tarn.put("/k", "old").header("etag");
        tarn.put("/source", "new");
        tarn.request("PUT", "/k")
                .header("x-amz-copy-source", tarn.bucket() + "/source")
                .header("If-None-Match", "*")
                .send()
                .expect(412, "PreconditionFailed");
        tarn.request("DELETE", "/k").header("If-Match", "\"x\"").send().expect(412, "PreconditionFailed");
        tarn.request("DELETE", "/k").header("If-Match", etag).send().expect(204);
        tarn.head("/k").expect(404);
    }

    private static RawReply put(String condition, String value, String content) {
        return tarn.request("PUT", "/k").header(condition, value).body(content).send();
    }

    private static List<Integer> inParallel(int count, IntUnaryOperator task) throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Integer>> running = IntStream.range(0, count)
                    .mapToObj(i -> threads.submit(() -> task.applyAsInt(i)))
                    .toList();
            List<Integer> results = new ArrayList<>();
            for (Future<Integer> result : running) {
                results.add(result.get());
            }
            return results;
        }
    }
}
