package io.tarn.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.TestTarn;
import io.tarn.cli.bench.Connection.Request;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.RequestSigner;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    private final String bucket = tarn.newBucket();

    private TestTarn.Result bench(String words) {
        return tarn.run(("bench " + words + " --warmup 0 --json " + bucket).split(" "));
    }

    private String call(Request request) throws IOException {
        Endpoint endpoint = new Endpoint(
                URI.create(tarn.environment().getOrDefault("AWS_ENDPOINT_URL", "")),
                null,
                new RequestSigner(TestTarn.ROOT, null),
                "us-east-1",
                bucket,
                Duration.ofMinutes(1));
        return Crew.once(endpoint, connection -> connection.call(request, Reply::text));
    }

    private void put(String key, byte[] body) throws IOException {
        call(Request.of("PUT", key, Map.of(), "", body));
    }

    private List<String> keys() throws IOException {
        return Pattern.compile("<Key>(.*?)</Key>")
                .matcher(call(Request.get("", Map.of())))
                .results()
                .map(found -> found.group(1))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "put --objects 1100 --size 16, put",
        "put --seconds 1 --connections 2, put",
        "get --objects 3 --size 600KB --seconds 0.5 --connections 2, get",
        "list --objects 30 --page-size 7 --seconds 0.5 --connections 2, list"
    })
    void eachRunsAndLeavesTheBucketAsItWas(String words, String type) throws IOException {
        put("tarn-bench/run-other/0000000000", new byte[1]);
        Json line = bench(words + " --name run").json().getFirst();
        assertThat(line.type()).isEqualTo(type);
        assertThat(line.number("objects")).isPositive();
        assertThat(keys()).containsExactly("tarn-bench/run-other/0000000000");
    }

    @Test
    void keptDataIsReusedAndNeverTakenOver() throws IOException {
        bench("put --objects 25 --size 100 --name a --keep").ok();
        bench("put --name a --reuse --seconds 0.5 --connections 2").ok();
        assertThat(bench("get --name a --reuse --epochs 2").json())
                .extracting(line -> List.of(line.number("epoch"), line.number("objects")))
                .containsExactly(List.of(1L, 25L), List.of(2L, 25L));
        bench("get --name a").failsWith("not empty");
        bench("get --name b --reuse").failsWith("tarn-bench/b/dataset.json", "NoSuchKey");
        assertThat(keys()).hasSize(26);
    }

    @Test
    void wrongAnswersFailTheRun() throws IOException {
        String key = "tarn-bench/a/0000000001";
        bench("put --objects 3 --size 100 --name a --keep").ok();
        put(key, ByteBuffer.allocate(99).putLong(1).array());
        bench("get --name a --reuse --epochs 1").failsWith(key, "99 bytes");
        put(key, new byte[100]);
        bench("train --name a --reuse").failsWith(key, "other bytes");
        call(Request.of("DELETE", key, Map.of(), "", new byte[0]));
        bench("get --name a --reuse --epochs 1").failsWith(key, "NoSuchKey");
        bench("list --name a --reuse").failsWith(key);
    }

    @Test
    void trainMeasuresOrSearches() throws IOException {
        String train = "train --objects 10 --size 1KB --seconds 0.4 ";
        Json trial = bench(train + "--model cosmoflow --accelerators 2").json().getFirst();
        assertThat(trial.number("accelerators")).isEqualTo(2);
        assertThat(trial.number("bytesPerSecond")).isBetween(1L, 2 * 1000 * 286L);
        // So many readers end the search at one accelerator.
        assertThat(bench(train + "--readers 513 --model unet3d").json())
                .extracting(Json::type)
                .containsExactly("trial", "train");
        assertThat(keys()).isEmpty();
    }

    @Test
    void aSilentServerIsGivenUpOn() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"))) {
            bench("put --timeout 0.1 --endpoint-url http://127.0.0.1:" + silent.getLocalPort())
                    .failsWith("no answer for 0.1 s");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "get --size 1, --size must be",
        "get --size big, a number and a unit",
        "get --seconds NaN, --seconds must be",
        "get --batch 10001, --batch must be",
        "get --name ../x, --name takes",
        "get --reuse, needs the --name",
        "put --objects 1 --seconds 1, not both",
        "train --accelerators 0, --accelerators must be"
    })
    void badFlagsAreRefused(String words, String reason) {
        assertThat(bench(words).failsWith(reason).status()).isEqualTo(2);
    }
}
