package io.tarn.cli.access;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.TestTarn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class PublicAccessCommandTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    @Test
    void blocksAndUnblocks() {
        tarn.run("public-access", "block").ok();
        assertThat(tarn.run("public-access", "show").ok().lines()).hasSize(4).allMatch(line -> line.endsWith(": on"));
        tarn.run("public-access", "unblock").ok();
        assertThat(tarn.run("public-access", "show").ok().lines()).hasSize(4).allMatch(line -> line.endsWith(": off"));
    }
}
