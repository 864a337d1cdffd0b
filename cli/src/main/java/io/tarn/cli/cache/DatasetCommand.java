package io.tarn.cli.cache;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command on the objects under a prefix, or on a list. A long list takes several calls, whose answers are added. */
abstract class DatasetCommand extends AdminCommand {
    /** The JVM exits with 3 when its heap runs out. */
    static final int NOT_RESIDENT = 4;

    static final int KEYS_MISSING = 5;

    private static final List<String> SUMS = List.of("objects", "bytes", "residentBytes", "pinnedBytes", "missing");
    private static final int MISSING_SHOWN = 10;

    @Parameters(paramLabel = "s3://BUCKET/PREFIX", description = "A bucket or a snapshot, or a part of one.")
    private String path = "";

    @Option(names = "--keys", paramLabel = "FILE", description = "Only these keys, one a line, each after the prefix.")
    private @Nullable Path keyFile;

    private int missingSeen;

    /** The requests that together name the dataset. Each is made when it is needed, as there may be many. */
    final List<Supplier<Json>> requests() throws IOException {
        S3Path where = S3Path.parse(path);
        Supplier<Json> whole = () -> new Json().put("bucket", where.bucket()).put("prefix", where.key());
        if (keyFile == null) {
            return List.of(whole);
        }
        return KeyList.pages(keyFile).stream()
                .<Supplier<Json>>map(
                        page -> () -> whole.get().put("keys", page.lines().toList()))
                .toList();
    }

    /** Makes each call, and returns the sum of their summaries. */
    final Json callAll(String route, List<Supplier<Json>> requests, Consumer<Json> onMissing) throws IOException {
        Json total = Json.line("summary");
        for (Supplier<Json> request : requests) {
            Json summary = server().stream(route, request.get()).forEach(onMissing);
            SUMS.forEach(
                    field -> total.put(field, summary.number(field) + (total.has(field) ? total.number(field) : 0)));
        }
        return total;
    }

    final Consumer<Json> showMissing(Output out) {
        return line -> out.show(line, () -> {
            if (missingSeen++ < MISSING_SHOWN) {
                String key = line.text("key");
                String hint = key.equals(key.strip()) ? "" : " (blanks at either end are part of a key)";
                out.line("Missing: '" + key + "'" + hint);
            }
        });
    }

    /** Prints the outcome, and makes missing keys the exit status. */
    final void finish(Output out, Json total, String outcome) {
        long missing = total.number("missing");
        out.show(total, outcome + (missing == 0 ? "" : " " + Units.count(missing, "key") + " missing."));
        if (missing > 0) {
            exitWith(KEYS_MISSING);
        }
    }

    static String objects(Json total) {
        return Units.count(total.number("objects"), "object");
    }

    static String bytes(Json total, String field) {
        return Units.bytes(total.number(field));
    }
}
