package io.tarn.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IntListTest {
    @Test
    void listsThatShareAPoolKeepTheirOwnValues() {
        try (Arena arena = Arena.ofConfined()) {
            IntList.Pool pool = new IntList.Pool(arena);
            List<IntList> lists =
                    Stream.generate(() -> new IntList(pool)).limit(5).toList();
            List<List<Integer>> models =
                    Stream.<List<Integer>>generate(ArrayList::new).limit(5).toList();
            Random random = new Random(1);
            for (int step = 0; step < 300_000; step++) {
                int which = random.nextInt(lists.size());
                IntList list = lists.get(which);
                List<Integer> model = models.get(which);
                list.add(step);
                model.add(step);
                if (random.nextInt(1 << (6 + 2 * which)) == 0) {
                    assertThat(IntStream.range(0, list.size()).map(list::get)).isEqualTo(model);
                    list.clear();
                    model.clear();
                }
            }
        }
    }
}
