package io.tarn.cli.users;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.TestTarn;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UserCommandTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    @Test
    void eachKindOfWorkHasItsOwnRightsInItsOwnBucket() {
        String bucket = tarn.newBucket();
        String snapshot = bucket + "--snap-v1";
        tarn.put(bucket, "k", "data");
        Map<String, String> pipeline = add("etl", "pipeline", bucket);
        Map<String, String> trainer = add("gpu", "trainer", "s3://" + bucket);
        Map<String, String> governance = add("audit", "governance", bucket);

        TestTarn.run(trainer, "snapshot", "create", bucket, "v1").failsWith("tarn:CreateSnapshot");
        TestTarn.run(pipeline, "snapshot", "create", tarn.newBucket(), "v1").failsWith("tarn:CreateSnapshot");
        TestTarn.run(pipeline, "snapshot", "create", bucket, "v1").ok();
        TestTarn.run(trainer, "cache", "warm", snapshot).ok();
        TestTarn.run(pipeline, "snapshot", "pin", snapshot, "--reason", "r").failsWith("tarn:PinSnapshot");
        TestTarn.run(governance, "snapshot", "pin", snapshot, "--reason", "r").ok();
        for (Map<String, String> user : List.of(pipeline, trainer, governance)) {
            assertThat(TestTarn.run(user, "snapshot", "list", bucket).ok()).contains("v1");
            TestTarn.run(user, "snapshot", "delete", snapshot).failsWith("tarn:DeleteSnapshot");
            TestTarn.run(user, "user", "add", "x", "--as", "trainer", "--bucket", bucket)
                    .failsWith("iam:CreateUser");
            TestTarn.run(user, "user", "list").failsWith("iam:ListUsers");
            TestTarn.run(user, "user", "remove", "etl").failsWith("iam:DeleteUser");
        }
    }

    @Test
    void aRemovedUsersKeysStop() {
        Map<String, String> user = add("brief", "trainer", "not-made-yet");
        assertThat(tarn.run("user", "list").ok()).containsPattern("brief .* 1 +trainer-not-made-yet");
        tarn.run("user", "add", "BRIEF", "--as", "pipeline", "--bucket", "other")
                .failsWith("already exists");
        tarn.run("user", "remove", "brief").ok();
        TestTarn.run(user, "status").failsWith("does not exist");
        tarn.run("user", "remove", "brief").failsWith("cannot be found");
    }

    @Test
    void aFailureHalfwayLeavesNoUser() {
        Stream<String> tooMany = IntStream.range(0, 40).mapToObj(i -> "--bucket=bucket-" + i);
        tarn.run(Stream.concat(Stream.of("user", "add", "half", "--as", "pipeline"), tooMany)
                        .toArray(String[]::new))
                .failsWith("quota");
        assertThat(tarn.run("user", "list").ok()).doesNotContain("half");
    }

    @ParameterizedTest
    @ValueSource(strings = {"data*", "data--snap-v1", "a\",\"*"})
    void onlyAPlainBucketIsTaken(String bucket) {
        tarn.run("user", "add", "odd", "--as", "trainer", "--bucket", bucket).failsWith("name of a bucket");
    }

    /** Takes the keys from the lines to paste. */
    private static Map<String, String> add(String name, String work, String bucket) {
        Map<String, String> environment = tarn.environment();
        tarn.run("user", "add", name, "--as", work, "--bucket", bucket)
                .ok()
                .lines()
                .filter(line -> line.startsWith("export "))
                .map(line -> line.substring("export ".length()).split("=", 2))
                .forEach(setting -> environment.put(setting[0], setting[1]));
        return environment;
    }
}
