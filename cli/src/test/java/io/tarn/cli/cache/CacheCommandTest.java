package io.tarn.cli.cache;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cli.TestTarn;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import io.tarn.metadata.proto.Condition;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.ByteRange;
import io.tarn.objects.StagedBlob;
import io.tarn.objects.Staging;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The cache has 16 MiB. */
class CacheCommandTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    @TempDir
    Path folder;

    private String bucket;

    @BeforeEach
    void fill() {
        bucket = tarn.newBucket();
        put("train/a", 1024);
        put("train/b ", 2048);
        put("train/empty", 0);
        put("val/c", 1024);
    }

    private void put(String key, int size) {
        try (StagedBlob blob = tarn.store()
                .staging()
                .stage(
                        Staging.Target.object(bucket, null),
                        into -> into.position(into.limit()).limit(),
                        size)) {
            blob.publishObject(bucket, key, StoredObject.getDefaultInstance(), Condition.getDefaultInstance());
        }
    }

    private TestTarn.Result warmKeys(String path, String text) throws IOException {
        return tarn.run(
                "cache",
                "warm",
                path,
                "--keys",
                Files.writeString(folder.resolve("keys"), text).toString());
    }

    private Json status() {
        return tarn.run("cache", "status", bucket, "--json").json().getFirst();
    }

    @Test
    void aPrefixIsWarmedPinnedUnpinnedAndEvicted() {
        assertThat(tarn.run("cache", "warm", "s3://" + bucket + "/train/", "--pin")
                        .ok())
                .isEqualTo("3 objects, 3.0 KiB: all resident and pinned.\n");
        for (String key : List.of("train/a", "val/c")) {
            try (var reader = tarn.store().cached().read(bucket, key, _ -> new ByteRange(0, 1024))) {
                reader.next().close();
            }
        }
        assertThat(tarn.run("cache", "status").ok())
                .contains("of 16.0 MiB used")
                .containsPattern("4 +4.0 KiB +100% +75% +2 +50% +s3://" + bucket + "\n");
        assertThat(tarn.run("cache", "unpin", bucket).ok()).contains("Unpinned 3.0 KiB");
        assertThat(status().number("pinnedBytes")).isZero();
        assertThat(tarn.run("cache", "evict", bucket + "/train").ok()).contains("Evicted 3.0 KiB");
        assertThat(status().number("residentBytes")).isEqualTo(1024);
    }

    @Test
    void whatDoesNotFitHasItsOwnStatus() {
        put("big", 14 << 20);
        TestTarn.Result pinned = tarn.run("cache", "warm", bucket + "/big", "--pin");
        assertThat(pinned.status()).isEqualTo(4);
        assertThat(pinned.out()).contains("four fifths");
        put("bigger", 8 << 20);
        TestTarn.Result warmed = tarn.run("cache", "warm", bucket);
        assertThat(warmed.status()).isEqualTo(4);
        assertThat(warmed.out()).contains("does not fit");
        tarn.run("cache", "evict", bucket).ok();
    }

    @Test
    void aKeyFileIsReadAsPeopleSaveIt() throws IOException {
        assertThat(warmKeys(bucket + "/train/", "\uFEFFa\r\n\r\n  \r\nb \r\nempty")
                        .ok())
                .startsWith("3 objects, 3.0 KiB");
        assertThat(status().number("residentBytes")).isEqualTo(3072);
        warmKeys(bucket, "\n").failsWith("lists no keys");
        Path utf16 = Files.writeString(folder.resolve("utf16"), "val/c\n", UTF_16);
        tarn.run("cache", "warm", bucket, "--keys", utf16.toString()).failsWith("UTF-8");
    }

    @Test
    void missingKeysOfALongListHaveTheirOwnStatus() throws IOException {
        TestTarn.Result result = warmKeys(bucket, "val/c\n" + ("é".repeat(1000) + "\n").repeat(300) + "train/a\n");
        assertThat(result.status()).as(result.err()).isEqualTo(5);
        assertThat(result.out()).hasLineCount(11).endsWith("2 objects, 2.0 KiB: all resident. 300 keys missing.\n");
        assertThat(warmKeys(bucket, "x\n".repeat(70_000)).out()).contains("70,000 keys missing");
    }

    @Test
    void aLongListDisplacesHotDataAndNotItsOwnStart() throws IOException {
        put("hot", 14 << 20);
        for (int pass = 0; pass < 4; pass++) {
            try (var reader = tarn.store().cached().read(bucket, "hot", _ -> new ByteRange(0, 14 << 20))) {
                while (reader.remaining() > 0) {
                    reader.next().close();
                }
            }
        }
        StringBuilder keys = new StringBuilder();
        for (int part = 0; part < 4; part++) {
            put("part/" + part, 2 << 20);
            // Enough missing keys that each part takes a call of its own.
            keys.append("part/" + part + "\n").append(("x".repeat(1000) + "\n").repeat(140));
        }
        assertThat(warmKeys(bucket, keys.toString()).out()).contains("8.0 MiB: all resident.");
        tarn.run("cache", "evict", bucket).ok();
    }

    @Test
    void aPrefixThatMatchesNothingIsAFailure() {
        for (String verb : List.of("warm", "unpin", "evict", "status")) {
            assertThat(tarn.run("cache", verb, bucket + "/trian")
                            .failsWith("No object matches")
                            .status())
                    .isOne();
        }
        tarn.run("cache", "warm", "nowhere").failsWith("does not exist");
        assertThat(tarn.run("cache").status()).isEqualTo(2);
    }

    @Test
    void sizes() {
        assertThat(List.of("100GiB", "1.5 tb", "2g", "512Mi", "9", "9B").stream()
                        .map(Units::parseBytes))
                .containsExactly(100L << 30, 1_500_000_000_000L, 2L << 30, 512L << 20, 9L, 9L);
        for (String wrong : List.of("", "-1G", "1,5GiB", "10%", "GiB")) {
            assertThatThrownBy(() -> Units.parseBytes(wrong)).hasMessageContaining("such as");
        }
    }
}
