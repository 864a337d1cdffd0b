package io.tarn.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.admin.Json;
import io.tarn.gateway.admin.JsonLines;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A long answer, read a line at a time. It ends well only at its summary: anything else is an IOException. */
public final class Lines implements Closeable {
    private final BufferedReader reader;
    private Consumer<Json> progress = _ -> {};
    private @Nullable Json summary;

    Lines(InputStream answer) {
        reader = new BufferedReader(new InputStreamReader(answer, UTF_8));
    }

    /** Progress lines go here, and are otherwise dropped. */
    public Lines onProgress(Consumer<Json> listener) {
        progress = listener;
        return this;
    }

    /** For answers whose progress lines count bytes. */
    public Lines showProgress(Output out, String verb) {
        return onProgress(line -> {
            if (line.has("totalBytes")) {
                out.progress(verb, line.number("doneBytes"), line.number("totalBytes"));
            }
        });
    }

    /** The next line, or null once the summary has come. */
    public @Nullable Json next() throws IOException {
        while (summary == null) {
            Json line = read();
            switch (line.type()) {
                case JsonLines.PROGRESS -> progress.accept(line);
                case JsonLines.ERROR -> throw AdminClient.refusal(line);
                case JsonLines.SUMMARY -> summary = line;
                default -> {
                    return line;
                }
            }
        }
        return null;
    }

    /** Hands over each line that is left, closes the answer, and returns the summary. */
    public Json forEach(Consumer<Json> action) throws IOException {
        try (reader) {
            for (Json line = next(); line != null; line = next()) {
                action.accept(line);
            }
        }
        return summary();
    }

    /** As {@link #forEach}, where only the summary matters. */
    public Json finish() throws IOException {
        return forEach(_ -> {});
    }

    /** Known once {@link #next} has returned null. */
    public Json summary() {
        return Objects.requireNonNull(summary);
    }

    private Json read() throws IOException {
        try {
            return Json.parse(Objects.requireNonNullElse(reader.readLine(), ""));
        } catch (IOException | Json.Malformed e) {
            throw AdminClient.cutShort(e);
        }
    }

    @Override
    public void close() throws IOException {
        reader.close();
    }
}
