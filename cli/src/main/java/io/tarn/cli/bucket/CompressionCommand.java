package io.tarn.cli.bucket;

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
        name = "compression",
        description = "Compress what is written to a bucket. Clients see no difference.",
        subcommands = {CompressionCommand.On.class, CompressionCommand.Off.class, CompressionCommand.Show.class})
public final class CompressionCommand {
    abstract static class Switch extends AdminCommand {
        @Parameters(paramLabel = "BUCKET", description = "The bucket to change.")
        private String bucket = "";

        final void set(Output out, boolean on) throws IOException {
            Json set = server().call(
                            "set-compression",
                            new Json().put("bucket", S3Path.bucket(bucket)).put("compression", on));
            out.show(
                    set,
                    "New writes to s3://%s are %s. What it holds stays as it is."
                            .formatted(set.text("bucket"), on ? "compressed where that pays" : "not compressed"));
        }
    }

    @Command(
            name = "on",
            description = "Compress later writes with zstd, where that pays.",
            footer = {"tarn compression on corpus"})
    static final class On extends Switch {
        @Override
        protected void run(Output out) throws IOException {
            set(out, true);
        }
    }

    @Command(
            name = "off",
            description = "Store later writes as they come. Compressed objects stay readable.",
            footer = {"tarn compression off corpus"})
    static final class Off extends Switch {
        @Override
        protected void run(Output out) throws IOException {
            set(out, false);
        }
    }

    @Command(
            name = "show",
            description = "Show which buckets compress, and what it saves on their current objects.",
            footer = {"tarn compression show", "tarn compression show corpus --json"})
    static final class Show extends AdminCommand {
        @Parameters(paramLabel = "BUCKET", arity = "0..1", description = "Default: every bucket.")
        private @Nullable String bucket;

        @Override
        protected void run(Output out) throws IOException {
            showTable(
                    out,
                    "bucket-usage",
                    QuotaCommand.oneOrEach(bucket),
                    new Table("No buckets.", "BUCKET", "COMPRESSION", "ORIGINAL", "STORED", "SAVED"),
                    usage -> {
                        long bytes = usage.number("currentBytes");
                        long saved = usage.number("savedBytes");
                        return List.of(
                                usage.text("bucket"),
                                usage.flag("compression") ? "on" : "off",
                                Units.bytes(bytes),
                                Units.bytes(bytes - saved),
                                Math.round(100.0 * saved / Math.max(1, bytes)) + "%");
                    });
        }
    }
}
