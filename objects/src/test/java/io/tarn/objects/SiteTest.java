package io.tarn.objects;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.objects.Site.Part;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SiteTest {
    @TempDir
    Path root;

    private Site withDisks(int count) {
        return Site.alone(IntStream.range(0, count)
                .mapToObj(disk -> root.resolve("d" + disk))
                .toList());
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "2, 1", "3, 3", "4, 3", "5, 5", "8, 5", "9, 7", "12, 7"})
    void membersFollowTheDisks(int disks, int members) {
        assertThat(withDisks(disks).manager(Part.NAMESPACE, null).dirs()).hasSize(members);
    }

    @Test
    void aDeadDiskIsPassedOverForASpare() throws IOException {
        Files.writeString(root.resolve("d0"), "not a folder");
        Site site = withDisks(4);
        assertThat(site.dirsByHealth().getFirst()).isEqualTo(root.resolve("d1"));
        assertThat(site.manager(Part.NAMESPACE, null).dirs().stream()
                        .map(dir -> root.relativize(dir).getName(0).toString()))
                .containsExactlyElementsOf(List.of("d1", "d2", "d3"));
    }
}
