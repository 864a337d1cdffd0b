package io.tarn.cli.versions;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Table;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

final class PinCommands {
    private PinCommands() {}

    @Command(
            name = "pin",
            description = "Keep a snapshot from being deleted until the pin is released.",
            footer = {
                "tarn snapshot pin data--snap-v1 --reason \"trained model 7\"",
                "# Nobody can release this one early",
                "tarn snapshot pin data--snap-v1 --reason audit --until 2035-12-31"
            })
    static final class Place extends AdminCommand {
        @Parameters(paramLabel = "SNAPSHOT", description = "BUCKET--snap-NAME")
        private String snapshot = "";

        @Option(names = "--reason", required = true, paramLabel = "TEXT", description = "Kept for good.")
        private String reason = "";

        @Option(
                names = "--until",
                paramLabel = "DATE",
                description =
                        "Nobody can release it before then. This cannot be undone. 2035-12-31 is the start of that day in UTC; a time needs its offset: 2035-12-31T18:00+01:00")
        private @Nullable String until;

        @Override
        protected void run(Output out) throws IOException {
            Json pin = server().call(
                            "pin",
                            SnapshotCommand.naming(snapshot)
                                    .put("reason", reason)
                                    .put("until", until));
            String lock = pin.has("until") ? " Nobody can release it before " + pin.text("until") + "." : "";
            out.show(pin, "Pinned s3://%s with pin %d.%s".formatted(pin.text("snapshot"), pin.number("pin"), lock));
        }
    }

    @Command(
            name = "release",
            description = "Release a pin.",
            footer = "tarn snapshot release data--snap-v1 --reason \"model 7 is retired\"")
    static final class Release extends AdminCommand {
        @Parameters(paramLabel = "SNAPSHOT", description = "BUCKET--snap-NAME")
        private String snapshot = "";

        @Option(names = "--pin", paramLabel = "ID", description = "Needed if the snapshot has several.")
        private @Nullable Long id;

        @Option(names = "--reason", required = true, paramLabel = "TEXT", description = "Kept for good.")
        private String reason = "";

        @Override
        protected void run(Output out) throws IOException {
            Json pin = server().call(
                            "release",
                            SnapshotCommand.naming(snapshot).put("pin", id).put("reason", reason));
            out.show(pin, "Released pin %d of s3://%s".formatted(pin.number("pin"), pin.text("snapshot")));
        }
    }

    @Command(
            name = "pins",
            description = "Show who pinned and released, when and why.",
            footer = {"tarn snapshot pins", "tarn snapshot pins data--snap-v1"})
    static final class History extends AdminCommand {
        @Parameters(arity = "0..1", paramLabel = "NAME", description = "A snapshot or a bucket. Default: all.")
        private @Nullable String name;

        @Override
        protected void run(Output out) throws IOException {
            Table table = new Table("No pins.", "PIN", "SNAPSHOT", "LOCKED UNTIL", "PINNED", "RELEASED");
            Json request = new Json().put("name", name == null ? null : S3Path.bucket(name));
            showTable(
                    out,
                    "list-pins",
                    request,
                    table,
                    pin -> List.of(
                            Long.toString(pin.number("pin")),
                            pin.text("snapshot"),
                            pin.text("until", "-"),
                            describe(pin.object("pinned")),
                            pin.has("released") ? describe(pin.object("released")) : "-"));
        }

        private static String describe(Json act) {
            return act.text("at") + " by " + act.text("by") + ": " + act.text("reason");
        }
    }
}
