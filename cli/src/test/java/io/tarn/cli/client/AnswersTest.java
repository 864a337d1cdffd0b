package io.tarn.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.admin.Json;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AnswersTest {
    private static final String WHOLE = """
            {"type":"added"}
            {"type":"progress"}
            {"type":"summary","added":1}""";

    @Test
    void aStreamIsWholeOnlyWithItsSummary() throws IOException {
        List<Json> seen = new ArrayList<>();
        assertThat(lines(WHOLE).forEach(seen::add).number("added")).isEqualTo(1);
        assertThat(seen).extracting(Json::type).containsExactly("added");
        for (int length = 0; length < WHOLE.length(); length++) {
            Lines cut = lines(WHOLE.substring(0, length));
            assertThatThrownBy(() -> cut.forEach(_ -> {})).hasMessageContaining("broke off");
        }
        assertThatThrownBy(
                        () -> lines("{\"type\":\"error\",\"message\":\"Why.\"}").next())
                .hasMessage("Why.");
    }

    @ParameterizedTest
    @CsvSource({"1023, 1023 B", "1024, 1.0 KiB", "1048575, 1.0 MiB", "-1536, -1.5 KiB", "9223372036854775807, 8.0 EiB"})
    void sizesAreRounded(long bytes, String text) {
        assertThat(Units.bytes(bytes)).isEqualTo(text);
    }

    @Test
    void progressIsABarOnATerminalAndRareLinesInALog() {
        assertThat(progressOver(1, true))
                .isEqualTo("\r\033[KHashing [######------------------] 25%, 1 B of 4 B\r\033[K");
        assertThat(progressOver(25, false)).isEqualTo("Hashing: 25%, 1 B of 4 B\n".repeat(2));
    }

    @ParameterizedTest
    @CsvSource({"0, 0s", "59, 59s", "60, 1m", "12005, 3h 20m", "86460, 1d", "90000, 1d 1h"})
    void timesKeepTheirTwoLargestUnits(long seconds, String text) {
        assertThat(Units.elapsed(Duration.ofSeconds(seconds))).isEqualTo(text);
    }

    @Test
    void aTerminalShowsAWaitOnlyAfterASilence() {
        StringWriter shown = new StringWriter();
        ProgressBar bar = new ProgressBar(new PrintWriter(shown), true, 0);
        bar.noteOutput(TimeUnit.SECONDS.toNanos(60));
        bar.showWait(TimeUnit.SECONDS.toNanos(61));
        bar.showWait(TimeUnit.SECONDS.toNanos(65));
        bar.erase();
        assertThat(shown).hasToString("\r\033[KWorking, 1m 5s so far\r\033[K");
    }

    private static String progressOver(int seconds, boolean terminal) {
        StringWriter shown = new StringWriter();
        ProgressBar bar = new ProgressBar(new PrintWriter(shown), terminal, 0);
        for (int second = 1; second <= seconds; second++) {
            bar.update("Hashing", 1, 4, TimeUnit.SECONDS.toNanos(second));
        }
        bar.erase();
        return shown.toString();
    }

    private static Lines lines(String text) {
        return new Lines(new ByteArrayInputStream(text.getBytes(UTF_8)));
    }
}
