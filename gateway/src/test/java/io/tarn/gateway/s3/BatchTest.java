package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.auth.Credentials;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.UriCodec;
import io.tarn.gateway.testing.Mutations;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BatchTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    record Member(String name, String content) {
        Member(String name, byte[] content) {
            this(name, new String(content, ISO_8859_1));
        }
    }

    static List<Member> members(RawReply reply) throws IOException {
        assertThat(reply.expect(200).header("content-length")).isEqualTo("" + reply.body().length);
        List<Member> members = new ArrayList<>();
        try (var tar = new TarArchiveInputStream(new ByteArrayInputStream(reply.body()), "UTF-8")) {
            for (var entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                members.add(new Member(
                        entry.getName(), entry.isDirectory() ? "a directory".getBytes(UTF_8) : tar.readAllBytes()));
            }
        }
        return members;
    }

    private static RawReply batch(String json) {
        return tarn.cacheRequest("POST", "?batch").body(json.getBytes(UTF_8)).send();
    }

    private static String list(List<String> keys) {
        return keys.stream().collect(Collectors.joining("\",\"", "[\"", "\"]"));
    }

    @Test
    void samplesOfAnySizeComeInTheListsOrderFromEitherEndpoint() throws IOException {
        List<Member> stored = new ArrayList<>();
        for (int size : new int[] {0, 1, 511, 512, 513, 4096, 261_632, 262_144, 262_145, 900_000}) {
            tarn.request("PUT", "/s" + size).body(TestData.bytes(size)).send().expect(200);
            stored.add(new Member("s" + size, TestData.bytes(size)));
        }
        List<Member> wanted =
                new Random(1).ints(60, 0, stored.size()).mapToObj(stored::get).toList();
        String json = list(wanted.stream().map(Member::name).toList());
        for (String source : List.of("miss", "hit")) {
            RawReply reply = batch(json);
            assertThat(members(reply).equals(wanted)).isTrue();
            assertThat(reply.header("x-tarn-cache")).isEqualTo(source);
        }
        assertThat(members(tarn.request("POST", "?batch").hashedBody(json).send())
                        .equals(wanted))
                .isTrue();
        assertThat(members(batch("[]"))).isEmpty();
    }

    @Test
    void rangesAndSnapshots() throws IOException {
        tarn.put("/k", "0123456789");
        tarn.request("PUT", "--snap-a").send().expect(200);
        tarn.put("/k", "new");
        String json =
                "\uFEFF[{\"key\":\"k\",\"offset\":2,\"length\":3},\r\n{\"key\":\"k\",\"offset\":8},{\"key\":\"k\",\"length\":0}]";
        assertThat(members(tarn.cacheRequest("POST", "--snap-a?batch")
                        .body(json.getBytes(UTF_8))
                        .send()))
                .extracting(Member::content)
                .containsExactly("234", "89", "");
    }

    @Test
    void aMissingKeyFailsTheRequestOrIsADirectory() throws IOException {
        tarn.put("/k", "v");
        assertThat(batch("[\"k\",\"<gone>\"]").expect(404, "NoSuchKey").one("Message"))
                .contains("Entry 1", "&lt;gone");
        RawReply reply = tarn.request("POST", "?batch&missing=skip")
                .body("[\"gone\",\"k\"]")
                .send();
        assertThat(members(reply)).containsExactly(new Member(".tarn/missing/0/", "a directory"), new Member("k", "v"));
        assertThat(reply.header("x-tarn-missing")).isEqualTo("1");
        tarn.request("POST", "?batch&missing=yes").body("[]").send().expect(400, "InvalidArgument");
        tarn.raw("POST", "/nowhere?batch&missing=skip").body("[]").send().expect(404, "NoSuchBucket");
        tarn.cacheRequest("POST", "?batch")
                .as(new Credentials(TestGateway.ROOT.accessKey(), "another-secret"))
                .body("[\"k\"]")
                .send()
                .expect(403);
    }

    @Test
    void gnuTarExtractsAnyKeyInsideItsFolder(@TempDir Path folder) throws Exception {
        List<String> safe = List.of("a".repeat(100), "b".repeat(101), "d/".repeat(495) + "x", "..x/.y", "sp ace=1");
        List<String> unsafe = List.of("/abs", "a/../b", "dir/", "a//b", ".tarn/missing/0", "a\\b", "a\nb", "a\0b");
        List<String> keys = Stream.concat(unsafe.stream(), safe.stream()).toList();
        keys.forEach(key -> tarn.put("/" + UriCodec.encodePath(key), key));
        String json = list(keys).replace("\\", "\\\\").replace("\n", "\\n").replace("\0", "\\u0000");
        assertThat(extract(batch(json).expect(200), folder)).isZero();
        for (int i = 0; i < keys.size(); i++) {
            assertThat(folder.resolve(i < unsafe.size() ? ".tarn/renamed/" + i : keys.get(i)))
                    .hasContent(keys.get(i));
        }
        tarn.put("/" + UriCodec.encodePath("é/🙂"), "v");
        assertThat(members(batch("[\"é/🙂\"]"))).containsExactly(new Member("é/🙂", "v"));
    }

    private static int extract(RawReply reply, Path folder) throws Exception {
        Path file = Files.write(folder.resolve("batch.tar"), reply.body());
        return new ProcessBuilder("tar", "-xf", file.toString(), "-C", folder.toString())
                .start()
                .waitFor();
    }

    @Test
    void aFailedReadEndsTheStreamInsideItsMember(@TempDir Path folder) throws Exception {
        tarn.store().settle();
        List<Path> older = shards();
        tarn.request("PUT", "/lost").body(TestData.bytes(5000)).send().expect(200);
        tarn.store().settle();
        for (Path shard :
                shards().stream().filter(file -> !older.contains(file)).toList()) {
            try (RandomAccessFile file = new RandomAccessFile(shard.toFile(), "rw")) {
                file.write(new byte[(int) file.length()]);
            }
        }
        tarn.request("PUT", "/good").body(TestData.bytes(1 << 20)).send().expect(200);
        batch("[\"lost\",\"good\"]").expect(500, "InternalError");

        RawReply cut = batch("[\"good\",\"lost\",\"good\"]").expect(200);
        assertThat(cut.body().length).isEqualTo(512 + (1 << 20) + 512);
        assertThat(extract(cut, folder)).isNotZero();
    }

    private static List<Path> shards() throws IOException {
        try (Stream<Path> files = Files.walk(tarn.dataFolder().resolve("nodes"))) {
            return files.filter(Files::isRegularFile).toList();
        }
    }

    @Test
    void tenThousandEntriesAreTheMost() throws IOException {
        tarn.put("/k", "v");
        assertThat(members(batch(list(Collections.nCopies(10_000, "k")))))
                .hasSize(10_000)
                .containsOnly(new Member("k", "v"));
        assertThat(batch(list(Collections.nCopies(10_001, "k"))).expect(400).text())
                .contains("10,000");
        tarn.request("POST", "?batch")
                .header("Content-Length", "8388609")
                .send()
                .expect(400, "MaxMessageLengthExceeded");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"key":"k"}                         | JSON list
            ["k"                                | not valid JSON
            ["k"] []                            | nothing after
            ["k", 7]                            | Entry 1
            [""]                                | not empty
            ["\\ud800"]                         | surrogate
            ["../k"]                            | climb
            [{"member":"m"}]                    | no key
            [{"key":"k","range":1}]             | not one of
            [{"key":"k","key":"j"}]             | Duplicate
            [{"key":"k","length":-1}]           | whole number
            [{"key":"k","offset":1.5}]          | whole number
            [{"key":"k","offset":1,"length":1}] | not within its 1 bytes
            [{"key":"k","member":"m"}]          | no tar
            """)
    void aWrongListIsRefusedWithItsCause(String json, String cause) {
        tarn.put("/k", "v");
        assertThat(batch(json).expect(400).one("Message")).contains(cause);
    }

    @Test
    void aDamagedListIsParsedOrRefused() {
        Random random = new Random(1);
        String json = "[\"a\\u00e9\",{\"key\":\"b\",\"member\":\"m\",\"offset\":123456789012,\"length\":2}]";
        for (int i = 0; i < 5000; i++) {
            try {
                assertThat(BatchRequest.parse(Mutations.mutate(json, random).getBytes(ISO_8859_1)))
                        .allMatch(entry -> !entry.key().isEmpty() && entry.offset() >= 0);
            } catch (S3Exception refusal) {
                assertThat(refusal.error().status()).isEqualTo(400);
            }
        }
    }
}
