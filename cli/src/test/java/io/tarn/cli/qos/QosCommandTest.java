package io.tarn.cli.qos;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cli.TestTarn;
import io.tarn.gateway.admin.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QosCommandTest {
    @RegisterExtension
    static final TestTarn tarn = new TestTarn();

    @Test
    void aPolicyIsSetReplacedListedAndRemoved() {
        String bucket = tarn.newBucket();
        qos("set --bucket " + bucket + " --max-iops 7").ok();
        assertThat(qos("set --bucket s3://" + bucket + " --max-bandwidth 50MiB/s --min-iops 1000")
                        .ok())
                .contains("Floor: 1,000 IOPS. Ceiling: 50.0 MiB/s.");
        qos("set --user anonymous --max-iops 5").ok();
        assertThat(qos("list").ok())
                .containsPattern("bucket " + bucket + " +1,000 IOPS +50.0 MiB/s\n")
                .containsPattern("user anonymous +none +5 IOPS\n");
        qos("remove --bucket " + bucket).ok();
        assertThat(qos("list").ok()).doesNotContain(bucket + " ");
        qos("remove --bucket " + bucket).failsWith("has no QoS policy");
    }

    @Test
    void aPolicyPerTibGrowsWithItsBucket() {
        String bucket = tarn.newBucket();
        // One IOPS for each byte stored.
        qos("set --bucket " + bucket + " --max-iops-per-tib " + (1L << 40) + " --min-iops 3")
                .ok();
        assertThat(effective(bucket).number("maxIops")).isEqualTo(10);
        tarn.put(bucket, "k", "x".repeat(500));
        assertThat(effective(bucket).number("maxIops")).isEqualTo(500);
        assertThat(effective(bucket).number("minIops")).isEqualTo(3);
    }

    @Test
    void aLaterBucketOfTheSameNameHasNoPolicy() {
        String bucket = tarn.newBucket();
        qos("set --bucket " + bucket + " --max-iops 7").ok();
        tarn.store().namespace().buckets().delete(bucket);
        tarn.store().namespace().buckets().create(bucket);
        assertThat(qos("list").ok()).doesNotContain(bucket + " ");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --bucket B --min-iops 11 --max-iops 10                 | floor of 11 IOPS is above the ceiling of 10
            --bucket B --min-bandwidth 2MiB --max-bandwidth 1MiB   | above the ceiling
            --bucket B --min-iops-per-tib 2 --max-iops-per-tib 1   | 2 IOPS per TiB is above
            --bucket B                                             | needs a ceiling or a floor
            --bucket B --max-iops 0                                | must be above zero
            --bucket B --max-iops 9000000000000000000              | A limit is from 1 to
            --bucket B --max-bandwidth fast                        | such as 512MiB
            --bucket B--snap-v1 --max-iops 1                       | counts with its bucket
            --bucket absent --max-iops 1                           | does not exist
            --user nobody --max-iops 1                             | There is no user 'nobody'
            --role root --max-iops 1                               | There is no role 'root'
            --user root --max-iops-per-tib 1                       | Only a bucket's limits
            --bucket B --user root --max-iops 1                    | mutually exclusive
            """)
    void anImpossiblePolicyIsRefusedWithTheReason(String flags, String reason) {
        TestTarn.Result result = qos("set " + flags.replace(" B", " " + tarn.newBucket()));
        assertThat(result.status()).isNotZero();
        assertThat(result.err()).contains(reason);
    }

    private static Json effective(String bucket) {
        return qos("list --json").json().stream()
                .filter(line -> line.text("name", "").equals(bucket))
                .findAny()
                .orElseThrow()
                .object("effective");
    }

    private static TestTarn.Result qos(String words) {
        return tarn.run(("qos " + words).split(" ", -1));
    }
}
