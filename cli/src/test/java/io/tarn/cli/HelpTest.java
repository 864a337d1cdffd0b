package io.tarn.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

class HelpTest {
    private static final Pattern WORD = Pattern.compile("\"[^\"]*\"|'[^']*'|\\S+");

    @Test
    void everyCommandIsDescribedAndHasExamplesThatParse() {
        SoftAssertions softly = new SoftAssertions();
        all(Tarn.commands(Map.of())).forEach(command -> {
            String name = command.qualifiedName();
            softly.assertThat(command.usageMessage().description()).as(name).isNotEmpty();
            if (command.parent() != null) {
                // A command that has none inherits the program's.
                softly.assertThat(command.usageMessage().description())
                        .as(name)
                        .isNotEqualTo(command.root().usageMessage().description());
            }
            List<String> examples = Help.examples(command);
            if (command.subcommands().isEmpty()) {
                softly.assertThat(examples).as(name).anyMatch(line -> (line + " ").contains(name + " "));
            }
            examples.stream()
                    .filter(line -> line.startsWith("tarn "))
                    .map(HelpTest::arguments)
                    .forEach(words -> softly.assertThatCode(
                                    () -> Tarn.commands(Map.of(), words).parseArgs(words))
                            .as(String.join(" ", words))
                            .doesNotThrowAnyException());
        });
        softly.assertAll();
    }

    @Test
    void helpEndsWithExamplesAndThenNotes() {
        assertThat(run("help key rotate").ok())
                .isEqualTo(run("key rotate --help").ok())
                .contains("\nExamples:\n  tarn key rotate\n\nA server that");
    }

    @ParameterizedTest
    @CsvSource({"'', snapshot", "snapshot, manifest", "snapshot schedule, remove"})
    void aGroupAloneListsItsCommands(String group, String member) {
        TestTarn.Result result = run(group);
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.err()).contains("Commands:", "\n  " + member + " ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            snapshto list            | no command 'snapshto' (did you mean 'snapshot'?
            snapshot craete data v1  | did you mean 'create'?
            status --jsno            | did you mean '--json'?
            clone a b c              | 'c' is one word too many
            clone data               | for example: tarn clone data--snap-v1 experiment
            """)
    void aMistakeSaysWhatToTry(String command, String advice) {
        assertThat(run(command).failsWith(advice).status()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({"sna, snapshot", "snapshot sch, schedule", "diff --su, --summary"})
    void bashCompletes(String typed, String expected, @TempDir Path folder) throws Exception {
        Path script =
                Files.writeString(folder.resolve("tarn"), run("completion").ok());
        String press = """
                source "$0"; COMP_LINE="tarn $1"; COMP_WORDS=($COMP_LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                _complete_tarn; echo "${COMPREPLY[@]}"
                """;
        Process bash = new ProcessBuilder("bash", "-c", press, script.toString(), typed).start();
        assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8).strip())
                .isEqualTo(expected);
    }

    @Test
    void completionTakesTheNameOfAShellThatItServes() {
        assertThat(run("completion bash").ok())
                .isEqualTo(run("completion zsh").ok())
                .isEqualTo(run("completion").ok());
        assertThat(run("completion fish").failsWith("BASH, ZSH").status()).isEqualTo(2);
    }

    private static Stream<CommandSpec> all(CommandLine command) {
        return Stream.concat(
                Stream.of(command.getCommandSpec()),
                command.getSubcommands().values().stream().flatMap(HelpTest::all));
    }

    private static String[] arguments(String example) {
        return WORD.matcher(example)
                .results()
                .map(word -> word.group())
                .skip(1)
                .takeWhile(word -> !word.matches("[|<>#&].*"))
                .map(word -> word.replaceAll("^[\"']|[\"']$", ""))
                .toArray(String[]::new);
    }

    private static TestTarn.Result run(String command) {
        return TestTarn.run(Map.of(), command.isEmpty() ? new String[0] : command.split(" ", -1));
    }
}
