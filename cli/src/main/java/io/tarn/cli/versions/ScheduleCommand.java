package io.tarn.cli.versions;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Table;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "schedule",
        description = "Take snapshots by the clock.",
        subcommands = {ScheduleCommand.Define.class, ScheduleCommand.Remove.class, ScheduleCommand.ListAll.class})
final class ScheduleCommand {
    @Command(
            name = "set",
            description = "Snapshot a bucket now, and then at intervals if it has changed.",
            footer = "tarn snapshot schedule set data --every 6h --keep 28")
    static final class Define extends AdminCommand {
        @Parameters(paramLabel = "BUCKET", description = "A bucket, not a snapshot.")
        private String bucket = "";

        @Option(names = "--every", required = true, paramLabel = "INTERVAL", description = "Such as 30m, 6h or 1d.")
        private String every = "";

        @Option(
                names = "--keep",
                required = true,
                paramLabel = "COUNT",
                description = "Older ones are deleted, unless they are pinned or cited.")
        private int keep;

        @Override
        protected void run(Output out) throws IOException {
            long seconds = Units.parseInterval(every).toSeconds();
            Json schedule = server().call(
                            "set-schedule",
                            new Json()
                                    .put("bucket", S3Path.bucket(bucket))
                                    .put("everySeconds", seconds)
                                    .put("keep", keep));
            out.show(
                    schedule,
                    "Scheduled s3://%s: a snapshot every %s, keeping the last %d"
                            .formatted(schedule.text("bucket"), Units.interval(seconds), keep));
        }
    }

    @Command(
            name = "remove",
            description = "End a bucket's schedule. Its snapshots stay.",
            footer = "tarn snapshot schedule remove data")
    static final class Remove extends AdminCommand {
        @Parameters(paramLabel = "BUCKET", description = "A bucket, not a snapshot.")
        private String bucket = "";

        @Override
        protected void run(Output out) throws IOException {
            Json removed = server().call("remove-schedule", new Json().put("bucket", S3Path.bucket(bucket)));
            out.show(removed, "Removed the schedule of s3://" + removed.text("bucket") + ". Its snapshots stay.");
        }
    }

    @Command(name = "list", description = "List the schedules.", footer = "tarn snapshot schedule list")
    static final class ListAll extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Table table = new Table("No schedules.", "BUCKET", "EVERY", "KEEP", "DUE", "CREATOR");
            showTable(
                    out,
                    "list-schedules",
                    new Json(),
                    table,
                    schedule -> List.of(
                            schedule.text("bucket"),
                            Units.interval(schedule.number("everySeconds")),
                            Units.count(schedule.number("keep")),
                            schedule.text("due"),
                            schedule.text("creator")));
        }
    }
}
