package io.tarn.gateway.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecentLinesTest {
    @TempDir
    Path folder;

    @Test
    void pagesGiveEachMatchOnceThroughRotations() throws IOException {
        Random random = new Random(1);
        try (Journal journal = new Journal(folder.resolve("log"), folder.resolve("cursor"), 3 << 19)) {
            assertThat(RecentLines.page(journal, "", "").texts("lines")).isEmpty();
            List<String> matches = new ArrayList<>();
            for (int batch = 0; batch < 20; batch++) {
                StringBuilder lines = new StringBuilder();
                for (int i = 0; i < 200; i++) {
                    boolean match = random.nextInt(10) == 0;
                    String line = new Json()
                            .put("key", (match ? "Donn\u00e9es\"" : "other") + batch + "/" + i)
                            .put("padding", "x".repeat(random.nextInt(2000)))
                            .toString();
                    lines.append(line).append('\n');
                    if (match) {
                        matches.add(line);
                    }
                }
                journal.append(lines.toString());
            }

            List<String> found = new ArrayList<>();
            String before = "";
            do {
                Json page = RecentLines.page(journal, "donn\u00e9es\"", before);
                assertThat(page.texts("lines")).hasSizeLessThanOrEqualTo(RecentLines.PAGE_LINES);
                found.addAll(page.texts("lines"));
                before = page.text("older", "");
                journal.append("{\"newer\":\"" + "x".repeat(500_000) + "\"}\n");
            } while (!before.isEmpty());
            assertThat(found).isEqualTo(matches.reversed());
            assertThatThrownBy(() -> RecentLines.page(journal, "", "../x")).hasMessageContaining("'before'");
        }
    }
}
