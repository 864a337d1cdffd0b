package io.tarn.objects.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.objects.proto.Mirror;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SupervisorTest {
    @ParameterizedTest
    @CsvSource({"1, 14, false", "1, 15, true", "1440, 15, false", "1440, 1440, true"})
    void anUncopiedKeyBringsNoPassBeforeTheInterval(long everyMinutes, long minutesLater, boolean due) {
        Mirror mirror = Mirror.newBuilder()
                .setUncopied(1)
                .setIntervalMillis(everyMinutes * 60_000)
                .build();
        assertThat(Supervisor.isTimeToRetry(mirror, minutesLater * 60_000)).isEqualTo(due);
    }
}
