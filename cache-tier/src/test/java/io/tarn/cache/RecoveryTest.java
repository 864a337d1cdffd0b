package io.tarn.cache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecoveryTest extends CacheFixture {
    private final List<BlobRef> dataset = traces.dataset(0.25, 40_000);

    /** Fills the cache in another process, which then waits to be killed. */
    static final class Server {
        static void main(String[] args) throws IOException {
            CacheTier cache = CacheTier.open(config(Path.of(args[0]), SIZE, 0), STORE, _ -> true);
            new Traces(SIZE, 3).dataset(0.25, 40_000).forEach(blob -> new Backend().read(cache, blob));
            cache.flush();
            System.out.println("ready");
            System.in.readAllBytes();
        }

        private Server() {}
    }

    @Test
    void isWarmAfterAKillAndLockedBeforeIt() throws Exception {
        assertThatThrownBy(() -> CacheTier.open(config(root, SIZE, 0), STORE, _ -> true))
                .hasMessageContaining("in use");
        cache.close();
        Process server = new ProcessBuilder(
                        ProcessHandle.current().info().command().orElseThrow(),
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Server.class.getName(),
                        root.toString())
                .start();
        try {
            assertThat(server.inputReader().readLine()).isEqualTo("ready");
            assertThatThrownBy(this::open).hasMessageContaining("in use by another server");
        } finally {
            server.destroyForcibly().waitFor();
        }
        open();
        assertThat(play(dataset)).isEqualTo(100);
    }

    @Test
    void formatIsAsDrawn() throws IOException {
        play(List.of(new BlobRef(7, 3)));
        assertThat(HexFormat.of().formatHex(Files.readAllBytes(files(".index").getFirst())))
                .isEqualTo("54524e43" + "00000001" + "00000000000000010000000000000002" + "0000000000000007"
                        + "00000000" + "00" + "000003" + "9640a704");
        assertThat(HexFormat.of().formatHex(Files.readAllBytes(files(".data").getFirst())))
                .isEqualTo("d898e7a15c8032");
    }

    @Test
    void discardsAnotherStoresContentAndNobodyElsesFiles() throws IOException {
        play(dataset);
        Path foreign = Files.writeString(root.resolve("a/tarn-cache-notes.data"), "mine");
        open(SIZE, 0, new UUID(3, 4));
        assertThat(files(".data")).containsExactly(foreign);
        assertThat(play(dataset)).isZero();
    }

    @Test
    void discardsAnUnknownVersion() throws IOException {
        play(dataset);
        for (Path index : files(".index")) {
            byte[] bytes = Files.readAllBytes(index);
            bytes[7]++;
            Files.write(index, bytes);
        }
        open();
        assertThat(play(dataset)).isZero();
    }

    @ParameterizedTest
    @CsvSource({".data, false", ".data, true", ".index, true"})
    void damageCostsOnlyMissesAndHeals(String suffix, boolean restart) throws IOException {
        Random random = new Random(5);
        play(dataset);
        for (int round = 0; round < 5; round++) {
            List<Path> files = files(suffix);
            for (Path file : files) {
                byte[] bytes = Files.readAllBytes(file);
                int at = random.nextInt(bytes.length + 1);
                switch (random.nextInt(4)) {
                    case 0 -> bytes = Arrays.copyOf(bytes, at);
                    case 1 -> bytes = Files.readAllBytes(files.get(random.nextInt(files.size())));
                    case 2 -> Arrays.fill(bytes, at, bytes.length, (byte) 0);
                    default -> {
                        if (at < bytes.length) bytes[at] ^= 1;
                    }
                }
                Files.write(file, bytes);
            }
            if (restart) open();
            assertThat(play(dataset)).isLessThan(100);
            assertThat(play(dataset)).isEqualTo(100);
            assertThat(diskBytes()).isLessThanOrEqualTo(SIZE);
        }
    }

    @Test
    void damagedPinIsPinnedAgain() throws IOException {
        BlobRef blob = dataset.getFirst();
        try (Warming warming = cache.warm(true, cache.now())) {
            warming.add(blob, backend.of(blob));
        }
        Files.write(files(".data").getFirst(), new byte[50_000]);
        assertThat(play(List.of(blob))).isZero();
        assertThat(cache.isPinned(blob)).isTrue();
    }

    @Test
    void carriesOnAsFoldersVanish() throws IOException {
        play(dataset);
        remove(root.resolve("a"));
        List<BlobRef> later = traces.dataset(0.25, 40_000);
        play(later);
        assertThat(play(later)).isEqualTo(100);
        remove(root.resolve("b"));
        assertThat(play(traces.epochs(traces.dataset(0.25, 40_000), 2))).isLessThan(10);
    }

    private void remove(Path dir) throws IOException {
        for (Path file : files("")) {
            if (file.startsWith(dir)) Files.delete(file);
        }
        Files.delete(dir);
    }

    @Test
    void opensWithoutAWorkingFolder() throws IOException {
        cache.close();
        Path file = Files.createFile(root.resolve("file"));
        cache = CacheTier.open(new CacheConfig(List.of(file), OptionalLong.empty()), STORE, _ -> true);
        assertThat(play(dataset)).isZero();
        try (Warming warming = cache.warm(false, cache.now())) {
            assertThat(warming.add(dataset.getFirst(), backend.of(dataset.getFirst())))
                    .isEqualTo(Warming.Result.NO_ROOM);
        }
    }
}
