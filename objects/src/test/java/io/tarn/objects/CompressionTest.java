package io.tarn.objects;

import static io.tarn.objects.TestStore.ALWAYS;
import static io.tarn.objects.TestStore.mixed;
import static io.tarn.objects.TestStore.random;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import com.google.protobuf.ByteString;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.crypto.Protection;
import io.tarn.objects.zstd.Compression;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompressionTest extends CachedStoreTest {
    @BeforeEach
    void compress() {
        Compression.set(tarn.names(), BUCKET, true);
    }

    /** Checks a range through the cache, and says where it came from. */
    private String read(String key, ByteString content, int from, int to) {
        ObjectReader reader = reader(key, from, to - from);
        assertThat(TestStore.drain(reader).equals(content.substring(from, to)))
                .as("from %d to %d", from, to)
                .isTrue();
        return reader.cacheSource();
    }

    @Test
    void theSavingIsRealAndACopyKeepsIt() {
        ByteString content = mixed(1, 5 * MIB);
        tarn.put(BUCKET, "a", content);
        long saved = tarn.names().quotas().usage(BUCKET).totals().getSavedBytes();
        assertThat(saved).isGreaterThan(MIB);
        assertThat(tarn.recount().liveBytes()).isEqualTo(content.size() - saved);

        tarn.names().buckets().create("plain");
        tarn.put("plain", "b", content);
        tarn.copy(BUCKET, "a", "plain", "a");
        assertThat(tarn.get("plain", "a").equals(content)).isTrue();
        assertThat(tarn.names().keys().get("plain", "a").getMd5())
                .isEqualTo(tarn.names().keys().get("plain", "b").getMd5());
        assertThat(tarn.names().quotas().usage("plain").totals().getSavedBytes())
                .isEqualTo(saved);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aRangeFetchesLittleAndIsThenAHit(boolean encrypted) {
        tarn.protection = encrypted ? Protection.STORE_KEY : Protection.NONE;
        ByteString content = mixed(2, 24 * MIB);
        tarn.put(BUCKET, "a", content);
        assertThat(read("a", content, 9 * MIB, 9 * MIB + 100)).isEqualTo("miss");
        assertThat(fetchedBytes()).isLessThanOrEqualTo(MIB);
        assertThat(read("a", content, 9 * MIB, 9 * MIB + 100)).isEqualTo("hit");
        // Its table is cached now, but not its frame.
        try (ObjectReader unread = reader("a", 20 * MIB, 1)) {
            assertThat(unread.cacheSource()).isEqualTo("miss");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void partsOfEveryKindAreReadInOrderWarmedAndCompacted(boolean encrypted) {
        tarn.protection = encrypted ? Protection.STORE_KEY : Protection.NONE;
        List<ByteString> parts =
                List.of(mixed(1, 3 * MIB + 1), random(2, MIB), ByteString.EMPTY, mixed(3, 9 * MIB), mixed(4, 200_000));
        UploadName upload = tarn.startUpload(BUCKET, "a", List.of());
        for (int i = 0; i < parts.size(); i++) {
            tarn.putPart(upload, i + 1, parts.get(i));
            tarn.put(BUCKET, "waste", random(i, 300_000));
        }
        tarn.complete(upload, parts.size());
        tarn.delete(BUCKET, "waste");
        tarn.collect();
        ByteString content = ByteString.copyFrom(parts);
        for (int from = 0; from < content.size(); from += 700_001) {
            read("a", content, from, Math.min(content.size(), from + 700_001));
        }
        fetchedBytes();

        Dataset dataset = tarn.store.cache().dataset(BUCKET, "", null, () -> {});
        dataset.evict();
        assertThat(dataset.warm(false, tarn.store.cache().now(), _ -> {})).isTrue();
        assertThat(dataset.measure(10).residentBytes()).isEqualTo(tarn.recount().liveBytes());
        Random random = new Random(1);
        for (int round = 0; round < 20; round++) {
            int from = random.nextInt(content.size());
            assertThat(read("a", content, from, random.nextInt(from, content.size()) + 1))
                    .isEqualTo("hit");
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void zstdFramesAreOnTheDisksOnlyWithoutEncryption(boolean encrypted) throws IOException {
        tarn.protection = encrypted ? Protection.STORE_KEY : Protection.NONE;
        ByteString content = ByteString.copyFrom(new byte[2 * MIB]);
        tarn.put(BUCKET, "a", content);
        read("a", content, 0, content.size());
        tarn.collect();
        byte[] frame = Zstd.compress(new byte[Compression.FRAME_BYTES], 1);
        for (String folder : List.of("cache", "nodes")) {
            boolean found = false;
            try (Stream<Path> files = Files.walk(dir.resolve(folder))) {
                for (Path file : files.filter(Files::isRegularFile).toList()) {
                    found |= Files.readString(file, ISO_8859_1).contains(new String(frame, ISO_8859_1));
                }
            }
            assertThat(found).as(folder).isNotEqualTo(encrypted);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBodyOfUnknownLengthEndsAnywhere(boolean encrypted) {
        for (int size : new int[] {0, 1, 65_536, MIB, MIB + 1, 2 * MIB}) {
            ByteString content = mixed(size, size);
            Staging.Target target = Staging.Target.object(
                    BUCKET, tarn.store.keyring().newKey(encrypted ? Protection.STORE_KEY : Protection.NONE, null));
            try (StagedBlob blob = tarn.store.staging().stageUpTo(target, TestStore.sourceOf(content), 2 * MIB)) {
                blob.publishObject(BUCKET, "a", StoredObject.getDefaultInstance(), ALWAYS);
            }
            read("a", content, 0, size);
        }
    }
}
