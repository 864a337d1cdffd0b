package io.tarn.gateway.audit;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest {
    @TempDir
    Path folder;

    private Journal open() throws IOException {
        return new Journal(folder.resolve("log"), folder.resolve("cursor"), 10);
    }

    private static List<String> deliver(Journal journal) throws IOException {
        List<String> lines = new ArrayList<>();
        for (Journal.Batch batch = journal.undelivered(9); batch != null; batch = journal.undelivered(9)) {
            lines.addAll(new String(batch.lines(), US_ASCII).lines().toList());
            journal.markDelivered(batch.end());
        }
        return lines;
    }

    @Test
    void eachLineIsDeliveredOnceAcrossRotationsAndTornWrites() throws IOException {
        Random random = new Random(1);
        List<String> delivered = new ArrayList<>();
        for (int next = 0; next < 60; ) {
            try (Journal journal = open()) {
                for (int i = 0; i < 5; i++) {
                    journal.append(next++ + "\n");
                }
                if (random.nextBoolean() || next % 20 == 0) {
                    delivered.addAll(deliver(journal));
                }
            }
            Files.writeString(folder.resolve("log"), "torn", StandardOpenOption.APPEND);
        }
        assertThat(delivered)
                .isEqualTo(IntStream.range(0, 60).mapToObj(Integer::toString).toList());
    }

    @Test
    void theFilesAreBoundedAndWhatFallsOutIsCounted() throws IOException {
        try (Journal journal = open()) {
            for (int i = 1000; i < 1040; i++) {
                journal.append(i + "\n");
            }
            assertThat(folder.toFile().list()).hasSize(Journal.SEGMENTS);
            assertThat(journal.takeRotatedOut()).isEqualTo(24);
            assertThat(deliver(journal)).hasSize(16).startsWith("1024");
        }
    }

    @Test
    void anUnknownCursorIsRefused() throws IOException {
        Files.writeString(folder.resolve("cursor"), "2 1 0");
        assertThatThrownBy(this::open).hasMessageContaining("not of version 1");
    }

    @Test
    void aBacklogCountsWhatIsOverItsAllowanceAndRecovers() {
        Backlog backlog = new Backlog(6, 2);
        StringBuilder written = new StringBuilder();
        IntStream.range(0, 10).forEach(i -> backlog.offer(() -> i + "\n"));
        assertThat(backlog.drainTo(written)).isEqualTo(7);
        IntStream.range(7, 10).forEach(i -> backlog.offer(() -> i + "\n"));
        assertThat(backlog.drainTo(written)).isEqualTo(2);
        assertThat(written).hasToString("0\n1\n2\n7\n");
    }
}
