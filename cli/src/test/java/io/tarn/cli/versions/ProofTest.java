package io.tarn.cli.versions;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.tarn.cli.TestTarn;
import io.tarn.cli.TestTarn.Result;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.manifest.ManifestWriter;
import io.tarn.gateway.manifest.SigningKey;
import io.tarn.gateway.protocol.Digests;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.StoredObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ProofTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    /** As paths, the first three sort in another order than as keys. */
    private static final Map<String, String> FILES =
            Map.of("a-b", "1", "a/b", "22", "a0", "333", "empty", "", "x y%", "4444");

    @TempDir
    Path scratch;

    private String bucket;
    private Path manifest;
    private Path folder;

    @BeforeEach
    void fillABucketAndAFolder() throws IOException {
        bucket = tarn.newBucket();
        manifest = scratch.resolve("m");
        folder = Files.createDirectories(scratch.resolve("folder/a")).getParent();
        for (Map.Entry<String, String> file : FILES.entrySet()) {
            tarn.put(bucket, file.getKey(), file.getValue());
            Files.writeString(folder.resolve(file.getKey()), file.getValue());
        }
    }

    @Test
    void aBlobIsHashedOnceEverButVerifyAlwaysReads() throws IOException {
        copy("a0", "copy");
        assertThat(export("v1").number("bytesRead")).isEqualTo(10);
        assertThat(Files.readString(manifest)).contains(Digests.sha256Hex("333".getBytes(UTF_8)) + " 3 copy\n");
        tarn.put(bucket, "more", "55555");
        assertThat(export("v2").number("bytesRead")).isEqualTo(5);
        Json summary = verify("--json").json().getLast();
        assertThat(List.of(summary.number("bytesRead"), summary.number("matched")))
                .containsExactly(15L, 7L);
        assertThat(summary.flag("signerChecked") && summary.flag("sameSnapshot"))
                .isTrue();
    }

    @Test
    void manyPagesOfKeysComeInOrder() {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, 5000).forEach(i -> threads.execute(() -> copy("a0", "copies/" + i)));
        }
        assertThat(export("v1").number("objects")).isEqualTo(5005);
        assertThat(verify().ok()).contains("5,005 matched");
    }

    @Test
    void verifyDoesNotTrustARecordedDigest() {
        long blob = tarn.store().namespace().keys().get(bucket, "a0").getBlob();
        tarn.store().namespace().blobs().recordSha256(Map.of(blob, ByteString.copyFrom(new byte[32])));
        export("v1");
        assertThat(verify().failsWith("4 matched, 1 changed").out()).startsWith("changed    a0\n");
    }

    @Test
    void lostBytesFailBothAndLeaveNoFile() throws IOException {
        tarn.store().settle();
        export("v1");
        tarn.put(bucket, "unhashed", "x");
        tarn.run("snapshot", "create", bucket, "v2").ok();
        tarn.store().settle();
        try (Stream<Path> files = Files.walk(tarn.dataFolder().resolve("nodes"))) {
            for (Path shard : files.filter(
                            file -> Files.isRegularFile(file) && file.toFile().length() >= 4096)
                    .toList()) {
                Files.write(shard, new byte[(int) Files.size(shard)], StandardOpenOption.WRITE);
            }
        }
        assertThat(verify().failsWith("1 matched, 4 unreadable").out()).contains("unreadable a0");
        tarn.run(
                        "snapshot",
                        "manifest",
                        bucket + "--snap-v2",
                        "-o",
                        scratch.resolve("v2").toString())
                .failsWith("unhashed cannot be read");
        assertThat(scratch.toFile().list()).containsExactlyInAnyOrder("m", "folder");
    }

    @Test
    void aSnapshotMadeAgainIsNotTakenForTheFirst() throws IOException {
        export("v1");
        String first = Files.readString(manifest);
        String[] again = {"snapshot", "manifest", bucket + "--snap-v1", "-o", manifest.toString()};
        tarn.run(again).ok();
        tarn.run("snapshot", "delete", bucket + "--snap-v1").ok();
        tarn.delete(bucket, "a0");
        tarn.run("snapshot", "create", bucket, "v1").ok();
        assertThat(verify().failsWith("1 missing").out()).contains("another snapshot of this name");
        tarn.run(again).failsWith("--force");
        assertThat(manifest).hasContent(first);
    }

    @Test
    void aFolderIsComparedBothWays() throws IOException {
        export("v1");
        manifest = Files.move(manifest, folder.resolve("m"));
        assertThat(verify("--folder", folder.toString()).ok()).contains("5 matched", "Signed with the key of http");
        Files.writeString(folder.resolve("a-b"), "x");
        Files.writeString(folder.resolve("a/b"), "longer");
        Files.delete(folder.resolve("a0"));
        Files.writeString(folder.resolve("z"), "");
        assertThat(verify("--folder", folder.toString())
                        .failsWith("2 matched, 1 missing, 2 changed, 1 extra")
                        .out()
                        .lines())
                .startsWith("changed    a-b", "changed    a/b (size 6, was 2)", "missing    a0", "extra      z");
    }

    @Test
    void noKeyOrLinkLeadsOutOfTheFolder() throws IOException {
        Path outside = Files.writeString(scratch.resolve("outside"), "22");
        List<String> keys = List.of("../outside", outside.toString(), "a//b", "a/./b", "full/", "link", "up/outside");
        keys.forEach(key -> tarn.put(bucket, key, "22"));
        tarn.put(bucket, "a/", "");
        Files.createSymbolicLink(folder.resolve("link"), outside);
        Files.createSymbolicLink(folder.resolve("up"), scratch);
        export("v1");
        assertThat(verify("--folder", folder.toString())
                        .failsWith("5 matched, 6 missing, 1 changed, 1 extra, 1 skipped")
                        .out())
                .contains(
                        "../outside (no file can have this name)", "link (a link or special file)", "skipped    a/ (");
    }

    @Test
    void theSignerIsCheckedOrSaidNotToBe() throws IOException {
        export("v1");
        String key = tarn.run("snapshot", "public-key").ok();
        Path pem = Files.writeString(
                scratch.resolve("key.pem"),
                "\uFEFF-----BEGIN PUBLIC KEY-----\r\n" + key + "-----END PUBLIC KEY-----\r\n");
        assertThat(offline().ok()).contains("The signer was NOT checked");
        assertThat(offline("--json").json().getLast().flag("signerChecked")).isFalse();
        assertThat(offline("--public-key", key).ok()).contains("Signed with the key that you gave");
        assertThat(offline("--public-key", pem.toString()).ok()).contains("Signed with the key that you gave");
        offline("--public-key", "").failsWith("--public-key takes");
        offline("--public-key", "nonsense").failsWith("--public-key takes");

        List<String> forged = new ArrayList<>();
        ManifestWriter writer =
                new ManifestWriter(ManifestCommand.read(manifest).header(), forged::add);
        writer.finish(new SigningKey(SigningKey.newSeed()));
        Files.write(manifest, forged);
        verify().failsWith("was not signed with the key of");
        verify("--folder", folder.toString()).failsWith("was not signed with the key of");
        offline("--public-key", key).failsWith("was not signed with the key that you gave");
    }

    private void copy(String from, String to) {
        StoredObject source = tarn.store().namespace().keys().get(bucket, from);
        tarn.store().namespace().keys().copy(bucket, from, source, bucket, to, source, Condition.getDefaultInstance());
    }

    private Json export(String name) {
        tarn.run("snapshot", "create", bucket, name).ok();
        return tarn.run(
                        "snapshot",
                        "manifest",
                        bucket + "--snap-" + name,
                        "-o",
                        manifest.toString(),
                        "--force",
                        "--json")
                .json()
                .getFirst();
    }

    private Result verify(String... flags) {
        return verifyWith(tarn.environment(), Stream.of(flags));
    }

    private Result offline(String... flags) {
        Map<String, String> withoutKeys = tarn.environment();
        withoutKeys.remove("AWS_ACCESS_KEY_ID");
        return verifyWith(withoutKeys, Stream.concat(Stream.of("--folder", folder.toString()), Stream.of(flags)));
    }

    private Result verifyWith(Map<String, String> environment, Stream<String> flags) {
        return TestTarn.run(
                environment,
                Stream.concat(Stream.of("snapshot", "verify", manifest.toString()), flags)
                        .toArray(String[]::new));
    }
}
