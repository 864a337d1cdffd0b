package io.tarn.cli.versions;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.TestTarn;
import io.tarn.gateway.admin.Json;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VersionCommandsTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    private String bucket;
    private String v1;

    @BeforeEach
    void takeASnapshot() {
        bucket = tarn.newBucket();
        v1 = bucket + "--snap-v1";
        tarn.put(bucket, "a/changed", "old");
        tarn.put(bucket, "a/removed", "gone");
        tarn.put(bucket, "b/same", "same");
        assertThat(tarn.run("snapshot", "create", "s3://" + bucket + "/", "v1", "-m", "first\033[2J\n\u202e")
                        .ok())
                .isEqualTo("Created s3://" + v1 + ": 3 objects, 11 B\n");
        tarn.put(bucket, "a/changed", "newer");
        tarn.delete(bucket, "a/removed");
        tarn.put(bucket, "b/added\n", "+");
    }

    @Test
    void theListShowsWhatDeletingWouldFree() {
        tarn.run("snapshot", "pin", v1, "--reason", "audit").ok();
        assertThat(tarn.run("snapshot", "list", bucket).ok())
                .hasLineCount(2)
                .containsPattern(v1 + " +20\\S+Z +root +3 +11 B +7 B +1 +first")
                .contains("\\u001b[2J\\u000a\\u202e");
        assertThat(tarn.run("snapshot", "list", bucket, "--json")
                        .json()
                        .getFirst()
                        .text("message"))
                .isEqualTo("first\033[2J\n\u202e");
        assertThat(tarn.run("snapshot", "list").ok()).contains(v1);
        assertThat(tarn.run("snapshot", "list", tarn.newBucket()).ok()).isEqualTo("No snapshots.\n");
    }

    @Test
    void diffListsKeysAndTotals() {
        assertThat(tarn.run("diff", v1, bucket).ok().lines())
                .containsExactly(
                        "changed  a/changed",
                        "removed  a/removed",
                        "added    b/added\\u000a",
                        "1 added, 1 changed, 1 removed; size -1 B");
        assertThat(tarn.run("diff", v1, bucket, "--prefix", "b/", "--summary").ok())
                .isEqualTo("1 added, 0 changed, 0 removed; size +1 B\n");
        assertThat(tarn.run("diff", bucket, v1, "--json").json())
                .extracting(Json::type)
                .containsExactly("changed", "added", "removed", "summary");
    }

    @Test
    void restoreKeepsThePreviousState() {
        Json restored = tarn.run("restore", bucket, "v1", "--prefix", "a/", "--json")
                .json()
                .getFirst();
        assertThat(tarn.run("diff", v1, bucket, "--summary").ok()).startsWith("1 added, 0 changed, 0 removed");
        assertThat(tarn.run("restore", bucket, restored.text("previous")).ok())
                .contains("The previous state is in s3://" + bucket + "--snap-before-restore-");
        assertThat(tarn.run("diff", v1, bucket, "--summary").ok()).startsWith("1 added, 1 changed, 1 removed");
    }

    @Test
    void pinsHoldAndAreRemembered() {
        tarn.run("snapshot", "pin", v1, "--reason", "audit").ok();
        long second = tarn.run("snapshot", "pin", v1, "--reason", "lawsuit", "--json")
                .json()
                .getFirst()
                .number("pin");
        tarn.run("snapshot", "delete", v1, "--force").failsWith("is pinned");
        tarn.run("snapshot", "release", v1, "--reason", "done").failsWith("--pin");
        tarn.run("snapshot", "release", v1, "--reason", "settled", "--pin", "" + second)
                .ok();
        tarn.run("snapshot", "release", v1, "--reason", "passed").ok();
        tarn.run("snapshot", "delete", v1).ok();
        assertThat(tarn.run("snapshot", "pins", v1).ok()).containsPattern("audit .*passed\n.*lawsuit .*settled\n");
    }

    @Test
    void aDateIsEchoedAndBindsEveryone() {
        assertThat(tarn.run("snapshot", "pin", v1, "--reason", "law", "--until", "2100-01-01+02:00")
                        .ok())
                .contains("before 2099-12-31T22:00:00Z");
        tarn.run("snapshot", "release", v1, "--reason", "please").failsWith("Nobody can release");
    }

    @Test
    void aStrayVariableLocksNothing() {
        Map<String, String> environment = tarn.environment();
        environment.put("TARN_UNTIL", "2100-01-01");
        assertThat(TestTarn.run(environment, "snapshot", "pin", v1, "--reason", "audit")
                        .ok())
                .doesNotContain("2100");
    }

    @Test
    void lineageAnswersBothWaysThroughClones() {
        tarn.run("clone", v1, "tuned").ok();
        tarn.run("snapshot", "create", "tuned--snap-run").ok();
        tarn.put(bucket, "model", "weights", "tuned--snap-run");
        String use = "used by s3://" + bucket + "/model through s3://tuned--snap-run";
        assertThat(tarn.run("lineage", bucket + "/model").ok())
                .startsWith("made from s3://tuned--snap-run\n  s3://tuned/ was cloned from s3://" + v1);
        assertThat(tarn.run("lineage", v1).ok()).startsWith(use + "\n1 recorded use");
        assertThat(tarn.run("lineage", bucket + "/b/same").ok()).startsWith(use + "\n");
        assertThat(tarn.run("lineage", bucket + "/a/removed").ok())
                .contains(use + " (another version", "no longer exists");
        tarn.run("snapshot", "delete", "tuned--snap-run").failsWith(bucket + "/model", "--force");
        tarn.run("snapshot", "delete", "tuned--snap-run", "--force").ok();
        assertThat(tarn.run("lineage", bucket + "/model").ok()).contains("run (since deleted)");
    }

    @Test
    void lineageNamesTheVersionOfAReplacedObject() {
        String models = tarn.newBucket();
        tarn.store().namespace().buckets().setVersioning(models, true);
        tarn.put(models, "model", "first", v1);
        tarn.put(models, "model", "second");
        String version = tarn.run("lineage", v1, "--json").json().getFirst().text("versionId");
        assertThat(tarn.run("lineage", v1).ok()).contains("/model (old version " + version + ") through");
    }

    @Test
    void schedulesAreSetListedAndRemoved() {
        tarn.run("snapshot", "schedule", "set", bucket, "--every", "120m", "--keep", "48")
                .ok();
        tarn.store().namespace().schedules().runDue();
        assertThat(tarn.run("snapshot", "schedule", "list").ok()).containsPattern(bucket + " +2h +48 ");
        tarn.run("snapshot", "schedule", "remove", bucket).ok();
        assertThat(tarn.run("snapshot", "schedule", "list").ok()).isEqualTo("No schedules.\n");
        assertThat(tarn.run("snapshot", "list", bucket).ok()).contains("--snap-auto-");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            snapshot create @                                 | BUCKET--snap-NAME
            snapshot create @ v1                              | already exists
            snapshot create @ V2                              | lower-case
            snapshot create @/folder v2                       | has a key
            snapshot create other @--snap-v2                  | cannot be a snapshot of other
            snapshot create nowhere v2                        | does not exist
            snapshot list @--snap-v1                          | list its bucket
            snapshot delete @                                 | not a snapshot's name
            snapshot pin @--snap-v1                           | --reason
            snapshot pin @--snap-v1 --reason=                 | need a reason
            snapshot pin @--snap-v1 --reason=x --until=1/2/35 | YYYY-MM-DD
            snapshot pin @--snap-v1 --reason=x --until=       | YYYY-MM-DD
            snapshot release @--snap-v1 --reason=x            | is not pinned
            snapshot pins nowhere                             | does not exist
            snapshot schedule set @ --every=30 --keep=1       | such as 30m
            snapshot schedule set @ --every=0m --keep=1       | above zero
            snapshot schedule remove @                        | has no schedule
            clone @ @                                         | already exists
            restore @ v2                                      | does not exist
            restore @ v1 --prefix=                            | --prefix is empty
            diff @ nowhere                                    | does not exist
            lineage @/nothing                                 | has no key
            lineage s3://                                     | names no bucket
            """)
    void aMistakeGetsOneLineAndChangesNothing(String command, String reason) {
        String before = tarn.run("snapshot", "list", bucket).ok();
        assertThat(tarn.run(command.replace("@", bucket).split(" "))
                        .failsWith(reason)
                        .out())
                .isEmpty();
        assertThat(tarn.run("snapshot", "list", bucket).ok()).isEqualTo(before);
    }
}
