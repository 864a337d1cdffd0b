package io.tarn.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class KeyTest {
    @Provide
    Arbitrary<byte[]> texts() {
        return Arbitraries.of((byte) 0, (byte) 1, (byte) 0xFF)
                .array(byte[].class)
                .ofMaxSize(4);
    }

    @Property(seed = "1")
    void textSortsAsItselfWhateverFollows(@ForAll("texts") byte[] a, @ForAll("texts") byte[] b, @ForAll long after) {
        byte[] first = Key.in(1).text(a).number(after).bytes();
        byte[] second = Key.in(1).text(b).number(after).bytes();
        assertThat(Integer.signum(Arrays.compareUnsigned(first, second)))
                .isEqualTo(Integer.signum(Arrays.compareUnsigned(a, b)));
        assertThat(Key.textAt(first, 1)).isEqualTo(a);
    }

    @Example
    void knownBytes() {
        assertThat(Key.in('h')
                        .number(258)
                        .text(new byte[] {'a', 0})
                        .tail(new byte[] {0})
                        .bytes())
                .asHexString()
                .isEqualTo("6800000000000001026100FF000000");
    }
}
