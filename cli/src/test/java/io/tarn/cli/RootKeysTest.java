package io.tarn.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RootKeysTest {
    @TempDir
    Path folder;

    @Test
    void aNodeTakesTheKeysThatItsClusterHas(@TempDir Path first, @TempDir Path second) throws IOException {
        RootKeys agreed = RootKeys.inFolders(List.of(first), own -> own);
        RootKeys.inFolders(List.of(second), own -> own);
        String text = Files.readString(first.resolve("root-keys.sh"));
        assertThat(RootKeys.inFolders(List.of(second), _ -> text).credentials()).isEqualTo(agreed.credentials());
    }

    @Test
    void eachFolderKeepsKeysOfItsOwn(@TempDir Path other) throws IOException {
        RootKeys made = RootKeys.inFolders(List.of(folder), own -> own);
        assertThat(RootKeys.inFolders(List.of(folder), own -> own)).isEqualTo(made);
        assertThat(RootKeys.inFolders(List.of(other), own -> own).credentials().secretKey())
                .hasSize(40)
                .isNotEqualTo(made.credentials().secretKey());
    }

    @Test
    void aDamagedFileIsRefusedAndLeftAlone() throws IOException {
        String text = "# Tarn root keys, format 1\nexport AWS_ACCESS_KEY_ID=a\nexport AWS_SECRET_ACCESS_KEY=\n";
        Path file = Files.writeString(folder.resolve("root-keys.sh"), text);
        assertThatThrownBy(() -> RootKeys.inFolders(List.of(folder), own -> own))
                .hasMessageContaining("root-keys.sh is damaged");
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
