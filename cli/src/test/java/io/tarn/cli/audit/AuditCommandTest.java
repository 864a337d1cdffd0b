package io.tarn.cli.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.TestTarn;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AuditCommandTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    @Test
    void setsAndResets() {
        String bucket = tarn.newBucket();
        tarn.run("audit", "set", "--bucket", bucket, "--data-access").ok();
        assertThat(tarn.run("audit", "show").ok().lines()).containsExactly("Bucket: " + bucket, "Data access: on");
        tarn.run("audit", "reset").ok();
        assertThat(tarn.run("audit", "show").ok().lines()).containsExactly("Bucket: (none)", "Data access: off");
    }
}
