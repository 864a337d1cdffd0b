package io.tarn.gateway.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.protocol.UriCodec;
import io.tarn.gateway.s3.BatchTest.Member;
import io.tarn.gateway.testing.RawReply;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TarMemberTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    private static RawReply member(String name) {
        return tarn.cacheRequest("GET", "/s.tar?member=" + UriCodec.encodePath(name))
                .send();
    }

    private static byte[] archive(String... namesAndContents) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes, "UTF-8")) {
            tar.setAddPaxHeadersForNonAsciiNames(true);
            for (int i = 0; i < namesAndContents.length; i += 2) {
                TarArchiveEntry entry = new TarArchiveEntry(namesAndContents[i]);
                entry.setSize(namesAndContents[i + 1].length());
                tar.putArchiveEntry(entry);
                tar.write(namesAndContents[i + 1].getBytes(UTF_8));
                tar.closeArchiveEntry();
            }
        }
        return bytes.toByteArray();
    }

    private static void store(byte[] archive) {
        tarn.request("PUT", "/s.tar").body(archive).send().expect(200);
    }

    @ParameterizedTest
    @ValueSource(strings = {"ustar", "gnu", "pax"})
    void readsWhatGnuTarWrites(String format, @TempDir Path folder) throws Exception {
        String deep = "d".repeat(90) + "/" + "f".repeat(90);
        List<String> names = List.of("empty", "0001.jpg", deep);
        Files.createDirectories(folder.resolve(deep).getParent());
        for (int i = 0; i < names.size(); i++) {
            Files.write(folder.resolve(names.get(i)), TestData.bytes(i * 200_001));
        }
        Files.createSymbolicLink(folder.resolve("link"), Path.of("0001.jpg"));
        Process tar = new ProcessBuilder("tar", "--format=" + format, "-cf", "-", "-C", folder.toString(), ".").start();
        store(tar.getInputStream().readAllBytes());
        for (int i = 0; i < names.size(); i++) {
            assertThat(member(names.get(i)).expect(200).body()).isEqualTo(TestData.bytes(i * 200_001));
        }
        member("./0001.jpg").expect(200);
        for (String name : List.of("link", "d".repeat(90), "0001", "")) {
            member(name).expect(404, "NoSuchKey");
        }
    }

    @Test
    void aMemberReadsLikeAnObjectAndFollowsItsArchive() throws IOException {
        store(archive("a", "first", "é", "0123456789", "a", "second"));
        assertThat(member("a").text()).isEqualTo("second");
        RawReply range = tarn.request("GET", "/s.tar?member=%C3%A9")
                .header("Range", "bytes=-3")
                .send()
                .expect(206);
        assertThat(range.text() + " " + range.header("content-range")).isEqualTo("789 bytes 7-9/10");
        assertThat(tarn.head("/s.tar?member=a").header("content-length")).isEqualTo("6");
        tarn.request("GET", "/s.tar?member=a")
                .header("Range", "bytes=6-")
                .send()
                .expect(416);

        String json = "[{\"key\":\"s.tar\",\"member\":\"a\",\"offset\":3},{\"key\":\"s.tar\",\"member\":\"b\"}]";
        assertThat(BatchTest.members(tarn.cacheRequest("POST", "?batch&missing=skip")
                        .body(json)
                        .send()))
                .containsExactly(new Member("s.tar/a", "ond"), new Member(".tarn/missing/1/", "a directory"));

        store(archive("b", "other", "a", "third"));
        assertThat(member("a").text()).isEqualTo("third");
    }

    @Test
    void aWriteToAMemberLeavesTheArchiveAlone() throws IOException {
        store(archive("a", "kept"));
        tarn.request("PUT", "/s.tar?member=a").body("new").send().expect(501);
        tarn.request("DELETE", "/s.tar?member=a").send().expect(501);
        assertThat(member("a").text()).isEqualTo("kept");
    }

    @Test
    void aDamagedArchiveIsRefusedWithItsCause() throws IOException {
        byte[] good = archive("a", "x".repeat(600), "b", "y");
        store(Arrays.copyOf(good, 1000));
        assertThat(member("a").expect(400).text()).contains("more bytes than the object has left");
        good[1536]++;
        store(good);
        assertThat(member("a").expect(400).text()).contains("byte 1536 fails its checksum");
        store(TestData.bytes(5000));
        assertThat(member("a").expect(400).text()).contains("compressed");
        store(new byte[0]);
        member("a").expect(400, "InvalidArgument");
    }
}
