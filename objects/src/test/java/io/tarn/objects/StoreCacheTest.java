package io.tarn.objects;

import static io.tarn.objects.TestStore.random;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.proto.UploadName;
import io.tarn.objects.tar.TarHeader;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreCacheTest extends CachedStoreTest {
    /** Checks the bytes, and returns whether they were a hit. */
    private boolean read(String key, int offset, ByteString expected) {
        ObjectReader reader = reader(key, offset, expected.size());
        assertThat(TestStore.drain(reader).equals(expected)).isTrue();
        return reader.cacheSource().equals("hit");
    }

    private File[] cacheFiles() {
        return dir.resolve("cache").toFile().listFiles();
    }

    @Test
    void itIsWarmAfterARestartAndDamageCostsOnlyMisses() throws IOException {
        ByteString content = random(1, 4000);
        tarn.put(BUCKET, "k", content);
        assertThat(read("k", 0, content)).isFalse();
        tarn.restart();
        tarn.collect();
        assertThat(read("k", 0, content)).isTrue();

        tarn.restart();
        tarn.collect();
        for (File file : cacheFiles()) {
            Files.write(file.toPath(), new byte[(int) file.length()]);
        }
        assertThat(read("k", 0, content)).isFalse();

        tarn.collect();
        for (File file : cacheFiles()) {
            Files.delete(file.toPath());
        }
        Files.delete(dir.resolve("cache"));
        read("k", 0, content);
        tarn.restart();
        assertThat(read("k", 0, content)).isFalse();
        assertThat(read("k", 0, content)).isTrue();
    }

    @Test
    void aStorePutBackToAnEarlierStateIsNotServedItsLaterBytes(@TempDir Path backup) throws IOException {
        ByteString kept = random(1, 4000);
        tarn.put(BUCKET, "kept", kept);
        read("kept", 0, kept);
        tarn.close();
        try (Stream<Path> files = Files.walk(dir)) {
            for (Path file : files.skip(1).toList()) {
                Files.copy(file, backup.resolve(dir.relativize(file)));
            }
        }
        tarn = openStore();
        tarn.put(BUCKET, "k", random(2, 4000));
        read("k", 0, random(2, 4000));
        tarn.close();

        tarn = new TestStore(StoreConfig.in(backup).withCache(List.of(dir.resolve("cache")), OptionalLong.empty()));
        tarn.put(BUCKET, "k", random(3, 4000));
        tarn.restart();
        tarn.collect();
        assertThat(read("k", 0, random(3, 4000))).isFalse();
        assertThat(read("kept", 0, kept)).isTrue();
    }

    @Test
    void anyRangeOfAnObjectInPartsReadsTheSame() {
        UploadName upload = tarn.startUpload(BUCKET, "k", List.of());
        List<ByteString> parts = List.of(random(1, 700_001), random(2, 0), random(3, 5), random(4, 3_000_000));
        for (int i = 0; i < parts.size(); i++) {
            tarn.putPart(upload, i + 1, parts.get(i));
        }
        tarn.complete(upload, parts.size());
        ByteString whole = ByteString.copyFrom(parts);
        Random random = new Random(1);
        for (int i = 0, from = 0; i < 100; i++) {
            int to = Math.min(whole.size(), from + random.nextInt(1 << random.nextInt(22)));
            read("k", from, whole.substring(from, to));
            from = i % 3 == 0 ? random.nextInt(whole.size()) : to;
            if (i % 10 == 0) {
                tarn.store.cache().dataset(BUCKET, "", null, () -> {}).evict();
            }
        }
    }

    @Test
    void onlyARangeThatFollowsAnotherIsReadBeyond() {
        ByteString content = random(1, 8 * MIB);
        tarn.put(BUCKET, "k", content);
        read("k", MIB, content.substring(MIB, 2 * MIB));
        assertThat(fetchedBytes()).isEqualTo(MIB);
        read("k", 2 * MIB, content.substring(2 * MIB, 3 * MIB));
        assertThat(fetchedBytes()).isEqualTo(4 * MIB);
    }

    @Test
    void readersOutliveADeletionButPinsDoNot() {
        ByteString content = random(1, 3 * MIB);
        tarn.put(BUCKET, "cold", content);
        tarn.put(BUCKET, "pinned", content);
        tarn.put(BUCKET, "pinned-and-kept", random(2, 1000));
        assertThat(tarn.store.cache().dataset(BUCKET, "pinned", null, () -> {}).warm(true, 0, _ -> {}))
                .isTrue();
        ObjectReader reader = reader("pinned", 0, content.size());
        try (BatchReader batch =
                tarn.store.cached().readBatch(BUCKET, List.of(new BatchEntry("cold")), false, (_, _) -> {})) {
            tarn.delete(BUCKET, "cold");
            tarn.delete(BUCKET, "pinned");
            tarn.collect();
            assertThat(tarn.store.cache().totals().pinnedBytes()).isBetween(1000L, 2000L);

            assertThat(TestStore.drain(reader).equals(content)).isTrue();
            List<ByteString> tar = new ArrayList<>();
            for (Chunk chunk = batch.next(); chunk != null; chunk = batch.next()) {
                tar.add(ByteString.copyFrom(chunk.bytes()));
                chunk.close();
            }
            assertThat(ByteString.copyFrom(tar).substring(512).startsWith(content))
                    .isTrue();
        }
    }

    @Test
    void theCacheAndThenItsPinsGiveWayBeforeUploadsAreRefused() {
        StoreCache cache = tarn.store.cache();
        for (String key : List.of("pinned", "loose")) {
            tarn.put(BUCKET, key, random(1, 3 * MIB));
            cache.dataset(BUCKET, key, null, () -> {}).warm(key.equals("pinned"), cache.now(), _ -> {});
        }
        long reserveBytes = 1152L * MIB;
        giveWay(reserveBytes, reserveBytes + 512 * MIB);
        assertThat(cache.totals().residentBytes()).isEqualTo(6 * MIB);
        giveWay(reserveBytes, reserveBytes + 256 * MIB);
        assertThat(cache.totals().residentBytes()).isEqualTo(3 * MIB);
        giveWay(reserveBytes, reserveBytes + 255 * MIB);
        assertThat(cache.totals().usedBytes()).isZero();
    }

    private void giveWay(long reserveBytes, long freeBytes) {
        @SuppressWarnings("serial")
        File data = new File(dir.toString()) {
            @Override
            public long getUsableSpace() {
                return freeBytes;
            }
        };
        SharedDisk disk = new SharedDisk(data, reserveBytes);
        assertThat(disk.holdsAnyOf(List.of(Path.of("/dev"), dir.resolve("not/made/yet"))))
                .isTrue();
        disk.giveWay(tarn.store.cache().tier);
    }

    @Test
    void aTarsIndexOutlastsARestart() {
        ByteBuffer tar = ByteBuffer.allocate(2048);
        new TarHeader("m", 5, 0).write(tar);
        tarn.put(BUCKET, "k", ByteString.copyFrom(tar.array()));
        for (int start = 0; start < 2; start++) {
            ByteRange found = tarn.names()
                    .keys()
                    .locate(BUCKET, "k", k -> tarn.store.direct().findMember(k, "m"));
            assertThat(found).isEqualTo(new ByteRange(512, 5));
            // Building offers the index to the tier, which counts it as fetched.
            assertThat(fetchedBytes() > 0).isEqualTo(start == 0);
            tarn.restart();
            tarn.collect();
        }
    }

    @Test
    void anUnreadableTarIsScannedOnce() {
        tarn.put(BUCKET, "k", random(1, 2048));
        Runnable find = () ->
                tarn.names().keys().locate(BUCKET, "k", k -> tarn.store.direct().findMember(k, "m"));
        StoreException first = TestStore.refused(StoreException.Reason.INVALID_ARGUMENT, find);
        assertThat(TestStore.refused(StoreException.Reason.INVALID_ARGUMENT, find))
                .isSameAs(first);
    }
}
