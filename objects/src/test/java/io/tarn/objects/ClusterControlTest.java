package io.tarn.objects;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.Member;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ClusterControlTest {
    private static List<String> crowding(String... addresses) {
        return ClusterControl.crowding(
                "namespace",
                IntStream.range(0, addresses.length)
                        .mapToObj(i -> new Member("m" + i, addresses[i], i == 0, true, 0))
                        .toList());
    }

    @Test
    void namesAHostOfAClusterThatHoldsSeveralMembers() {
        assertThat(crowding("a", "a", "a", "b", "c"))
                .singleElement()
                .asString()
                .contains("a holds 3 of the 5", "m0, m1, m2");
        assertThat(crowding("a", "b", "c")).isEmpty();
        assertThat(crowding("local", "local", "local")).isEmpty();
    }
}
