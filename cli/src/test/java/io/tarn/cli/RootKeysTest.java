package io.tarn.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RootKeysTest {
    @TempDir
    Path folder;

    @Test
    void eachFolderKeepsKeysOfItsOwn(@TempDir Path other) throws IOException {
        RootKeys made = RootKeys.inFolder(folder);
        assertThat(RootKeys.inFolder(folder)).isEqualTo(made);
        assertThat(RootKeys.inFolder(other).credentials().secretKey())
                .hasSize(40)
                .isNotEqualTo(made.credentials().secretKey());
    }

    @Test
    void aDamagedFileIsRefusedAndLeftAlone() throws IOException {
        String text = "# Tarn root keys, format 1\nexport AWS_ACCESS_KEY_ID=a\nexport AWS_SECRET_ACCESS_KEY=\n";
        Path file = Files.writeString(folder.resolve("root-keys.sh"), text);
        assertThatThrownBy(() -> RootKeys.inFolder(folder)).hasMessageContaining("root-keys.sh is damaged");
        assertThat(file).hasContent(text);
    }

    @Test
    void aShortSecretIsRefusedWithoutBeingShown() {
        assertThatThrownBy(() -> RootKeys.fromEnvironment(
                        Map.of("TARN_ROOT_ACCESS_KEY", "me", "TARN_ROOT_SECRET_KEY", "hunter2")))
                .hasMessageContaining("at least 8")
                .hasMessageNotContaining("hunter2");
    }
}
