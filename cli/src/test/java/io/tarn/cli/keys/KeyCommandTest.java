package io.tarn.cli.keys;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.TestTarn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class KeyCommandTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    @Test
    void namedKeysAreMadeOnceAndListed() {
        assertThat(tarn.run("key", "list").ok()).isEqualTo("No named keys.\n");
        tarn.run("key", "create", "research").ok();
        tarn.run("key", "create", "research").failsWith("already a key named research");
        tarn.run("key", "create", "a b").failsWith("letters, digits");
        assertThat(tarn.run("key", "list").ok()).hasLineCount(2).contains("research");
    }

    @Test
    void rotationChangesTheFileAndShowsOnlyTheId() throws IOException {
        Path file = tarn.dataFolder().resolve("master.key");
        String before = Files.readString(file);
        String said = tarn.run("key", "rotate").ok();
        String after = Files.readAllLines(file).getLast();
        assertThat(before).doesNotContain(after);
        assertThat(said)
                .contains(tarn.run("key", "master").ok().strip())
                .doesNotContain(after.substring(after.indexOf(':') + 1));
    }

    @Test
    void aKeyIsGeneratedWithNoServer() {
        assertThat(TestTarn.run(Map.of(), "key", "generate").ok()).matches("tarn-master-key-1:[0-9a-f]{64}\n");
    }
}
