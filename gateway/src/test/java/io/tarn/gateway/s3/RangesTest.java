package io.tarn.gateway.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.testing.Mutations;
import io.tarn.objects.ByteRange;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RangesTest {
    @ParameterizedTest
    @CsvSource({
        "bytes=0-0, 10, bytes 0-0/10",
        "Bytes=4-7, 10, bytes 4-7/10",
        "bytes=4-, 10, bytes 4-9/10",
        "bytes=4-99999999999999999999999, 10, bytes 4-9/10",
        "bytes=-3, 10, bytes 7-9/10",
        "bytes=-30, 10, bytes 0-9/10",
        "bytes=5000000000-, 5000000002, bytes 5000000000-5000000001/5000000002",
        "bytes=10-, 10, InvalidRange",
        "bytes=99999999999999999999999-, 10, InvalidRange",
        "bytes=-0, 10, InvalidRange",
        "bytes=0-9, 0, InvalidRange",
        "bytes=-9, 0, all",
        "bytes=7-4, 10, all",
        "'bytes=0-1,4-5', 10, all",
        "bytes=-, 10, all",
        "bytes=+1-2, 10, all",
        "items=0-1, 10, all"
    })
    void selects(String header, long size, String outcome) {
        assertThat(outcome(header, size)).isEqualTo(outcome);
    }

    @Test
    void noHeaderSelectsBytesOutsideTheObject() {
        Random random = new Random(1);
        for (int i = 0; i < 5000; i++) {
            String header = Mutations.mutate("bytes=" + random.nextInt(12) + "-" + random.nextInt(12), random);
            assertThat(outcome(header, 10)).as(header).matches("all|InvalidRange|bytes \\d-\\d/10");
        }
    }

    private static String outcome(String header, long size) {
        try {
            ByteRange range = Ranges.ofHeader(header, size);
            return range == null ? "all" : Ranges.contentRange(range, size);
        } catch (S3Exception e) {
            return e.error().name();
        }
    }
}
