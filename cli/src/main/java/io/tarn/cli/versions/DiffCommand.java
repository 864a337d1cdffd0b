package io.tarn.cli.versions;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "diff",
        description = "List the keys that were added, changed or removed between two states.",
        footer = {
            "tarn diff data--snap-v1 data--snap-v2",
            "# What changed in one folder since a snapshot",
            "tarn diff data--snap-v1 data --prefix train/ --summary"
        })
public final class DiffCommand extends AdminCommand {
    @Parameters(index = "0", paramLabel = "FROM", description = "A snapshot or a bucket.")
    private String from = "";

    @Parameters(index = "1", paramLabel = "TO", description = "Likewise.")
    private String to = "";

    @Option(names = "--prefix", paramLabel = "TEXT", description = "Only the keys that start so.")
    private @Nullable String prefix;

    @Option(names = "--summary", description = "Only the totals.")
    private boolean summaryOnly;

    @Override
    protected void run(Output out) throws IOException {
        Json request = new Json()
                .put("from", S3Path.bucket(from))
                .put("to", S3Path.bucket(to))
                .put("prefix", prefix)
                .put("summaryOnly", summaryOnly);
        Json totals = server().stream("diff", request)
                .forEach(change -> out.show(change, "%-8s %s".formatted(change.type(), change.text("key"))));
        long growth = totals.number("sizeChange");
        out.show(
                totals,
                "%s added, %s changed, %s removed; size %s%s"
                        .formatted(
                                Units.count(totals.number("added")),
                                Units.count(totals.number("changed")),
                                Units.count(totals.number("removed")),
                                growth < 0 ? "" : "+",
                                Units.bytes(growth)));
    }
}
