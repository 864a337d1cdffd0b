package io.tarn.cli.cache;

import static io.tarn.cli.cache.DatasetCommand.bytes;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Table;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "status",
        description = "Show the cache's totals, and each dataset's residency and hit ratio.",
        footer = {"tarn cache status", "tarn cache status s3://data--snap-v1/train/"})
final class CacheStatusCommand extends AdminCommand {
    @Parameters(arity = "0..1", paramLabel = "s3://BUCKET/PREFIX", description = "Measure all of this, and only this.")
    private @Nullable String path;

    @Override
    protected void run(Output out) throws IOException {
        Table table = new Table(
                "No dataset has been read or warmed since the server started.",
                "OBJECTS",
                "SIZE",
                "RESIDENT",
                "PINNED",
                "READS",
                "HITS",
                "DATASET");
        if (path != null) {
            showOne(S3Path.parse(path), table, out);
            return;
        }
        Json totals = server().stream("cache-status", new Json())
                .forEach(line -> out.show(
                        line,
                        () -> table.add(row(
                                line,
                                "s3://" + line.text("bucket")
                                        + (line.flag("complete") ? "" : " (its first objects only)")))));
        out.show(totals, () -> {
            showTotals(totals, out);
            table.lines().forEach(out::line);
        });
    }

    private static void showTotals(Json totals, Output out) {
        out.line("%s of %s used, %s pinned"
                .formatted(bytes(totals, "usedBytes"), bytes(totals, "sizeBytes"), bytes(totals, "pinnedBytes")));
        out.line("Since the start: %s, %s, %s fetched, %s"
                .formatted(
                        Units.count(reads(totals), "read"),
                        Units.count(totals.number("hits"), "hit"),
                        bytes(totals, "fetchedBytes"),
                        Units.count(totals.number("diskErrors"), "disk error")));
        out.line("");
    }

    private void showOne(S3Path where, Table table, Output out) throws IOException {
        Json request = new Json().put("bucket", where.bucket()).put("prefix", where.key());
        Json summary = server().stream("measure-cache", request).finish();
        table.add(row(summary, where.toString()));
        out.show(summary, () -> table.lines().forEach(out::line));
    }

    private static List<String> row(Json dataset, String name) {
        return List.of(
                Units.count(dataset.number("objects")),
                bytes(dataset, "bytes"),
                percent(dataset.number("residentBytes"), dataset.number("bytes")),
                percent(dataset.number("pinnedBytes"), dataset.number("bytes")),
                Units.count(reads(dataset)),
                percent(dataset.number("hits"), reads(dataset)),
                name);
    }

    private static long reads(Json counts) {
        return counts.number("hits") + counts.number("misses");
    }

    /** Rounded down, so that 100% means all. */
    private static String percent(long part, long whole) {
        return whole == 0 ? "-" : 100 * part / whole + "%";
    }
}
