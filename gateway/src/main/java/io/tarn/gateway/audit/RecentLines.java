package io.tarn.gateway.audit;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tarn.gateway.admin.Json;
import io.tarn.gateway.protocol.S3Error;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Pages backwards through a journal. */
final class RecentLines {
    static final int PAGE_LINES = 100;
    /** Longer than any line. */
    private static final int STRETCH_BYTES = 1 << 20;
    /** Bounds the work of a search that finds little. */
    private static final int MAX_STRETCHES = 16;

    private RecentLines() {}

    /** The newest {@code lines} before the place that hold the text, and where to go on from as {@code older}. */
    static Json page(Journal journal, String containing, String before) {
        // Lines are JSON in ASCII, so the text must be escaped as they are.
        String quoted = new Json().put("", containing).toString();
        String sought = quoted.substring("{\"\":\"".length(), quoted.length() - "\"}".length())
                .toLowerCase(Locale.ROOT);
        List<String> found = new ArrayList<>();
        Journal.Position place = parse(before);
        for (int round = 0; round < MAX_STRETCHES && found.size() < PAGE_LINES; round++) {
            Journal.Batch stretch = read(journal, place);
            if (stretch == null) {
                return new Json().put("lines", found);
            }
            long offset = stretch.end().offset();
            for (String line :
                    new String(stretch.lines(), US_ASCII).lines().toList().reversed()) {
                if (found.size() == PAGE_LINES) {
                    break;
                }
                offset -= line.length() + 1;
                if (line.toLowerCase(Locale.ROOT).contains(sought)) {
                    found.add(line);
                }
            }
            place = new Journal.Position(stretch.end().segment(), offset);
        }
        return new Json().put("lines", found).put("older", place.segment() + "-" + place.offset());
    }

    private static Journal.Position parse(String before) {
        if (before.isEmpty()) {
            return new Journal.Position(Long.MAX_VALUE, 0);
        }
        if (!before.matches("[0-9]{1,18}-[0-9]{1,18}")) {
            throw S3Error.InvalidArgument.because("'before' must be the 'older' of an earlier answer.");
        }
        String[] parts = before.split("-", 2);
        return new Journal.Position(Long.parseLong(parts[0]), Long.parseLong(parts[1]));
    }

    private static Journal.@Nullable Batch read(Journal journal, Journal.Position place) {
        try {
            return journal.before(place, STRETCH_BYTES);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
