package io.tarn.cli.versions;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "lineage",
        description = "Show what something was made from, and what was made from it.",
        footer = {
            "# What was this model trained on?",
            "tarn lineage models/resnet.pt",
            "# Which models saw this file?",
            "tarn lineage data/train/0042.jpg"
        })
public final class LineageCommand extends AdminCommand {
    @Parameters(paramLabel = "NAME[/KEY]", description = "A snapshot or a bucket, or an object in one.")
    private String subject = "";

    @Override
    protected void run(Output out) throws IOException {
        S3Path path = S3Path.parse(subject);
        Json request =
                new Json().put("name", path.bucket()).put("key", path.key().isEmpty() ? null : path.key());
        Json summary = server().stream("lineage", request).forEach(line -> out.show(line, () -> describe(line, out)));
        boolean gone = summary.has("exists") && !summary.flag("exists");
        out.show(
                summary,
                Units.count(summary.number("uses"), "recorded use") + " of " + path
                        + (gone ? ", which no longer exists" : ""));
    }

    private static void describe(Json line, Output out) {
        switch (line.type()) {
            case "input" -> {
                out.line("made from s3://" + line.text("snapshot") + (line.flag("deleted") ? " (since deleted)" : ""));
                line.objects("origins").forEach(origin -> out.line("  " + origin(origin)));
            }
            case "origin" -> out.line(origin(line));
            default ->
                out.line("used by %s%s through s3://%s%s"
                        .formatted(
                                new S3Path(line.text("bucket"), line.text("key")),
                                line.has("versionId") ? " (old version " + line.text("versionId") + ")" : "",
                                line.text("snapshot"),
                                version(line)));
        }
    }

    private static String origin(Json origin) {
        return "%s was %s from s3://%s at %s"
                .formatted(
                        new S3Path(origin.text("bucket"), origin.text("prefix")),
                        origin.text("how"),
                        origin.text("source"),
                        origin.text("at"));
    }

    private static String version(Json use) {
        return switch (use.text("version", "")) {
            case "other" -> " (another version of the key)";
            case "unknown" -> " (since deleted, so it may not have had the key)";
            default -> "";
        };
    }
}
