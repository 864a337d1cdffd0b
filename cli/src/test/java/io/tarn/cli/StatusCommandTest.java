package io.tarn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class StatusCommandTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    @Test
    void countsBuckets() {
        tarn.newBucket();
        tarn.newBucket();
        assertThat(tarn.run("status").ok()).contains("2 buckets; 0 B in 0 containers");
        assertThat(tarn.run("status", "--json").json().getFirst().number("buckets"))
                .isEqualTo(2);
    }

    @Test
    void wrongKeysSayWhereToLook() {
        Map<String, String> environment = tarn.environment();
        environment.put("AWS_SECRET_ACCESS_KEY", "wrong");
        TestTarn.run(environment, "status").failsWith("does not match", "AWS_SECRET_ACCESS_KEY");
        environment.remove("AWS_SECRET_ACCESS_KEY");
        TestTarn.run(environment, "status").failsWith("found no keys");
    }
}
