package io.tarn.cluster;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException.Reason;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.RocksDBException;

class ReplicatedDbTest {
    private static final byte[] COUNT = {1};

    @TempDir
    Path dir;

    /** Counts its commands, and then does what they say. */
    private static ByteString count(Transaction tx, ByteString command) {
        long count = count(tx) + 1;
        tx.put(COUNT, Long.toString(count).getBytes(UTF_8));
        return switch (command.toStringUtf8()) {
            case "refuse" -> throw new StoreException(Reason.CONFLICT, "refused");
            case "bug" -> throw new IllegalStateException("a bug in the rules");
            default -> {
                tx.put(Key.in(2).number(count).bytes(), command.toByteArray());
                yield ByteString.copyFromUtf8(Long.toString(count));
            }
        };
    }

    private static long count(View view) {
        byte[] count = view.get(COUNT);
        return count == null ? 0 : Long.parseLong(new String(count, UTF_8));
    }

    private static ReplicatedDb open(Path dir) throws IOException {
        return ReplicatedDb.open(Group.alone("test", dir), ReplicatedDbTest::count);
    }

    private static long countIn(ReplicatedDb db) {
        return db.<Long>read(ReplicatedDbTest::count);
    }

    private static void submit(ReplicatedDb db, String command) {
        db.submit(ByteString.copyFromUtf8(command));
    }

    @Test
    void appliesConcurrentCommandsOnceAndUndoesThoseThatFail() throws IOException {
        try (ReplicatedDb db = open(dir)) {
            try (ExecutorService clients = Executors.newVirtualThreadPerTaskExecutor()) {
                for (int i = 0; i < 500; i++) {
                    String command = i % 5 == 0 ? "refuse" : "add";
                    var _ = clients.submit(() -> submit(db, command));
                }
            }
            assertThatThrownBy(() -> submit(db, "refuse")).hasMessage("refused");
            assertThatThrownBy(() -> submit(db, "bug")).hasMessageContaining("a bug in the rules");
            assertThat(countIn(db)).isEqualTo(400);
            assertThatThrownBy(() -> open(dir)).hasMessage("another Tarn server is using " + dir);
        }
    }

    @Test
    void purgesTheLogOnlyAsFarAsTheDatabaseIsOnDisk(@TempDir Path crashed) throws IOException {
        long acknowledged;
        try (ReplicatedDb db = open(dir)) {
            // Until the first flush has let the first segment go, and then some that only the log has.
            while (countIn(db) < 10 || !files(dir, "log_0-").isEmpty()) {
                assertThat(countIn(db)).isLessThan(200);
                submit(db, "x".repeat(1 << 20));
            }
            submit(db, "only in the log");
            acknowledged = countIn(db);
            copyRunning(crashed);
        }
        try (ReplicatedDb db = open(crashed)) {
            assertThat(countIn(db)).isEqualTo(acknowledged).isGreaterThan(30);
        }
    }

    @Test
    void purgesALogOfCommandsThatChangeNothing() throws IOException {
        try (ReplicatedDb db = ReplicatedDb.open(Group.alone("test", dir), (_, _) -> ByteString.EMPTY)) {
            for (int sent = 0; sent < 10 || !files(dir, "log_0-").isEmpty(); sent++) {
                assertThat(sent).isLessThan(300);
                submit(db, "x".repeat(1 << 20));
            }
        }
    }

    @Test
    @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void closesThoughAnEntryFailsMeanwhileAndAppliesItAtTheNextStart() throws IOException {
        CompletableFuture<Boolean> applying = new CompletableFuture<>();
        Rules failsSlowly = (_, _) -> {
            applying.complete(true);
            Waits.sleep(Duration.ofSeconds(1));
            throw new Database.Failure(new RocksDBException("No space left on device"));
        };
        try (ReplicatedDb db = ReplicatedDb.open(Group.alone("test", dir), failsSlowly)) {
            var _ = CompletableFuture.runAsync(() -> submit(db, "add"), Thread::startVirtualThread);
            applying.join();
        }
        try (ReplicatedDb db = open(dir)) {
            assertThat(countIn(db)).isEqualTo(1);
        }
    }

    @Test
    void syncsTheLogsFolderAgainForAChangeInTheSameTickOfTheClock() throws IOException {
        LogFolder folder = new LogFolder(dir);
        FileTime tick = Files.getLastModifiedTime(dir);
        assertThat(folder.syncIfChanged()).isTrue();
        Files.createFile(dir.resolve("log_inprogress_7"));
        Files.setLastModifiedTime(dir, tick);
        assertThat(folder.syncIfChanged()).isTrue();
        Processes.eventually(() -> !folder.syncIfChanged());
    }

    @Test
    void dropsATornLastEntryButRefusesCorruptionBeforeIt(@TempDir Path torn, @TempDir Path corrupt) throws IOException {
        try (ReplicatedDb db = open(dir)) {
            List.of("first", "second", "third").forEach(command -> submit(db, command));
            copyRunning(torn);
            copyRunning(corrupt);
        }
        garble(torn, "third");
        garble(corrupt, "second");
        try (ReplicatedDb db = open(torn)) {
            assertThat(countIn(db)).isEqualTo(2);
        }
        assertThatThrownBy(() -> open(corrupt)).hasMessageContaining("is corrupt at byte");
    }

    @Test
    void finishesSwappingInACheckpointAfterACrash() throws IOException {
        try (ReplicatedDb db = open(dir)) {
            submit(db, "first");
        }
        // Half of the old database is gone, and Ratis's record of the members is not yet written.
        Files.move(dir.resolve("db"), dir.resolve("checkpoint"));
        Files.writeString(Files.createDirectory(dir.resolve("db")).resolve("000009.sst"), "old");
        Files.delete(files(dir, "raft-meta.conf").getFirst());
        for (long count = 2; count <= 3; count++) {
            try (ReplicatedDb db = open(dir)) {
                submit(db, "next");
                assertThat(countIn(db)).isEqualTo(count);
            }
        }
    }

    @Test
    void refusesAnUnknownFormatAndAMissingDatabase() throws IOException {
        open(dir).close();
        assertThat(dir.resolve("format")).hasContent("tarn-metadata 1");
        assertThat(dir.resolve("member")).content().matches("[0-9a-f-]{36} [0-9a-f]{16} founder\n");
        Files.delete(dir.resolve("db/CURRENT"));
        assertThatThrownBy(() -> open(dir)).hasMessageContaining("db/CURRENT is missing");
        Files.writeString(dir.resolve("format"), "tarn-metadata 2\n");
        assertThatThrownBy(() -> open(dir)).hasMessageContaining("names \"tarn-metadata 2\"");
    }

    /** What a crash would leave: the memtable is not in it. */
    private void copyRunning(Path to) throws IOException {
        for (Path file : files(dir, "")) {
            Path copy = to.resolve(dir.relativize(file));
            Files.createDirectories(copy.getParent());
            try {
                Files.copy(file, copy);
            } catch (NoSuchFileException _) {
                // Purged meanwhile.
            }
        }
    }

    private static void garble(Path dir, String text) throws IOException {
        Path segment = files(dir, "log_inprogress_").getFirst();
        String bytes = Files.readString(segment, ISO_8859_1);
        assertThat(bytes.contains(text)).isTrue();
        Files.writeString(segment, bytes.replace(text, "\0".repeat(text.length())), ISO_8859_1);
    }

    /** Unlike Files.walk, this does not mind files that vanish under it. */
    static List<Path> files(Path path, String start) {
        File[] children = path.toFile().listFiles();
        if (children == null) {
            return path.getFileName().toString().startsWith(start) ? List.of(path) : List.of();
        }
        return Stream.of(children)
                .flatMap(child -> files(child.toPath(), start).stream())
                .toList();
    }
}
