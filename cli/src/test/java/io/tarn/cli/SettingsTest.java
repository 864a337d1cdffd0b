package io.tarn.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    @TempDir
    Path folder;

    @Test
    void aFlagBeatsAVariableWhichBeatsTheFile() throws IOException {
        Map<String, String> environment = Map.of(
                "TARN_CONFIG",
                        write("scheme = rs-1-1\nlisten = file:1\nkernel = jerasure")
                                .toString(),
                "TARN_SCHEME", "rs-2-2",
                "TARN_LISTEN", "variable:2",
                "TARN_KERNEL", "",
                "TARN_NOT_A_FLAG", "x");
        assertThat(gather(environment, "server", "--scheme=rs-3-3"))
                .containsExactly("server", "--listen=variable:2", "--kernel=jerasure", "--scheme=rs-3-3");
    }

    @Test
    void listsComeFromCommasOrRepeatedKeys() throws IOException {
        assertThat(gather(Map.of("TARN_DOMAIN", "a, b"), "server")).endsWith("--domain=a", "--domain=b");
        assertThat(fromFile("domain = a\ndomain = b")).containsExactly("--domain=a", "--domain=b");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "tls-key=a#b\\c d",
                "\uFEFFtls-key = a#b\\c d\r\n\r\n",
                "# comment\r\tTLS_KEY\t=\ta#b\\c d  ",
                "tls-key = a#b\\c d # comment",
                "tls-key = \"a#b\\c d\" # comment",
                "tls-key = 'a#b\\c d'"
            })
    void aFileReadsTheSameHoweverItWasSaved(String text) throws IOException {
        assertThat(fromFile(text)).containsExactly("--tls-key=a#b\\c d");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            lisen = a:1          | line 1: unknown key 'lisen'; the keys are data, listen
            config = other       | unknown key 'config'
            listen: a:1          | line 1: write KEY = VALUE
            data = "open         | pair of straight quotes
            kernel=a;#;kernel=b  | line 3: 'kernel' is set twice
            """)
    void aMistakeInTheFileIsNamed(String lines, String reason) {
        assertThatThrownBy(() -> fromFile(lines.replace(';', '\n'))).hasMessageContaining(reason);
    }

    @Test
    void otherEncodingsAndHugeFilesAreRefused() throws IOException {
        Path file = Files.writeString(folder.resolve("wide"), "data = x", StandardCharsets.UTF_16);
        assertThatThrownBy(() -> ConfigFile.read(file)).hasMessageContaining("not UTF-8");
        assertThatThrownBy(() -> fromFile("#".repeat((1 << 20) + 1))).hasMessageContaining("larger than 1 MiB");
    }

    @Test
    void anyTextIsReadOrRefusedByLine() throws IOException {
        Random random = new Random(1);
        List<String> pieces = List.of("data", "=", "data=", " ", "\"", "'", "#", "\n", "\r", "\\", "\0", "é", "\u0085");
        for (int round = 0; round < 2000; round++) {
            StringBuilder text = new StringBuilder();
            random.ints(random.nextInt(8), 0, pieces.size()).forEach(i -> text.append(pieces.get(i)));
            try {
                assertThat(ConfigFile.read(write(text.toString())))
                        .allSatisfy(entry -> assertThat(text).contains(entry.key(), entry.value()));
            } catch (IllegalArgumentException e) {
                assertThat(e).hasMessageContaining("tarn.conf line ");
            }
        }
    }

    private List<String> fromFile(String text) throws IOException {
        List<String> arguments =
                gather(Map.of(), "server", "--config", write(text).toString());
        return arguments.subList(1, arguments.size() - 2);
    }

    private Path write(String text) throws IOException {
        return Files.writeString(folder.resolve("tarn.conf"), text);
    }

    private static List<String> gather(Map<String, String> environment, String... args) throws IOException {
        return List.of(
                Settings.gather(Tarn.commands(environment), args, environment).arguments());
    }
}
