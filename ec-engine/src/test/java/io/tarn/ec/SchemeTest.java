package io.tarn.ec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemeTest {
    @Property
    void namesRoundTrip(@ForAll @IntRange(min = 1, max = 16) int data, @ForAll @IntRange(max = 4) int parity) {
        Scheme scheme = new Scheme(data, parity);
        assertThat(Scheme.parse(scheme.toString())).isEqualTo(scheme);
    }

    @Test
    void ignoresLetterCaseAndSurroundingSpace() {
        assertThat(Scheme.parse(" RS-6-3\r")).isEqualTo(new Scheme(6, 3));
    }

    @ParameterizedTest
    @CsvSource({
        "rs-0-2, 1 to 16 data shards",
        "rs-17-2, 1 to 16 data shards",
        "rs-4-5, 0 to 4 parity shards",
        "rs-4--1, rs-DATA-PARITY",
        "rs-99999999999-1, rs-DATA-PARITY",
        "rs-4-2-1, rs-DATA-PARITY",
        "4+2, rs-DATA-PARITY",
        "'', rs-DATA-PARITY"
    })
    void saysWhatIsWrongWithABadName(String name, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Scheme.parse(name))
                .withMessageContaining(reason);
    }
}
