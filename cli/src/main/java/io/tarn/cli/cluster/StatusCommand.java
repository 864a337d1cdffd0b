package io.tarn.cli.cluster;

import io.tarn.cli.backup.BackupCommand;
import io.tarn.cli.client.AdminClient;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.Table;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "status",
        description = "Show what is wrong, and how many more failures the store can survive.",
        footer = {"tarn status", "tarn status --json --endpoint-url https://s3.example.org"})
public final class StatusCommand extends AdminCommand {
    private static final int PROBLEMS_ON_A_SCREEN = 8;
    private static final int NODES_ON_A_SCREEN = 12;

    @Option(names = "--all", description = "Show every problem and node, not only the first screenful.")
    private boolean all;

    @Override
    protected void run(Output out) throws IOException {
        AdminClient server = server();
        Json status = server.call("status", new Json());
        out.show(status, () -> {
            out.line("Store " + status.text("store") + " at " + server.endpoint());
            showProblems(out, status.texts("problems"));
            out.line("");
            showMetadata(out, status);
            if (status.has("backup")) {
                out.line("  " + BackupCommand.describe(status.object("backup")));
            }
            if (status.has("nodes")) {
                showData(out, status);
                out.line("");
                showNodes(out, status.objects("nodes"));
            }
        });
    }

    private void showProblems(Output out, List<String> problems) {
        out.line(problems.isEmpty() ? "Nothing is wrong." : Units.count(problems.size(), "problem") + ":");
        showFirst(out, problems.stream().map(problem -> "  " + problem).toList(), PROBLEMS_ON_A_SCREEN);
    }

    private void showFirst(Output out, List<String> lines, int most) {
        lines.stream().limit(all ? lines.size() : most).forEach(out::line);
        if (!all && lines.size() > most) {
            out.line("  and " + Units.count(lines.size() - most) + " more: add --all");
        }
    }

    private static void showMetadata(Output out, Json status) {
        long spare = status.number("metadataSurvives");
        out.line(
                spare < 0
                        ? "Metadata is out of reach."
                        : "Metadata survives losing " + Units.count(spare, "more member") + ".");
        for (String manager : List.of("namespace", "containers")) {
            out.line("  %-11s %s"
                    .formatted(
                            manager,
                            status.object("managers").objects(manager).stream()
                                    .map(StatusCommand::describe)
                                    .collect(Collectors.joining(", "))));
        }
    }

    private static String describe(Json member) {
        return member.text("address")
                + (member.flag("leader") ? " (leader)" : member.flag("reachable") ? "" : " (down)");
    }

    private static void showData(Output out, Json status) {
        Json survives = status.object("survives");
        Json backlog = status.object("backlog");
        out.line(
                backlog.number("unreadable") > 0
                        ? "Some data is out of reach."
                        : "Data survives losing %s, %s or %s%s."
                                .formatted(
                                        Units.count(survives.number("disks"), "more disk"),
                                        Units.count(survives.number("hosts"), "host"),
                                        Units.count(survives.number("racks"), "rack"),
                                        status.flag("complete") ? "" : ", as far as it has been surveyed yet"));
        out.line("  %s%s in %s, parity included; new ones are %s"
                .formatted(
                        status.has("buckets") ? Units.count(status.number("buckets"), "bucket") + "; " : "",
                        Units.bytes(status.number("bytesOnDisk")),
                        Units.count(status.number("containers"), "container"),
                        status.text("scheme")));
        out.line("  Containers awaiting repair %s, re-encoding %s, a move %s"
                .formatted(
                        Units.count(backlog.number("awaitingRepair")),
                        Units.count(backlog.number("awaitingReencoding")),
                        Units.count(backlog.number("awaitingMove"))));
    }

    private static String state(Json node) {
        long seconds = node.number("downSeconds");
        return node.text("state") + (seconds == 0 ? "" : " (away " + Units.elapsed(Duration.ofSeconds(seconds)) + ")");
    }

    private void showNodes(Output out, List<Json> nodes) {
        Table table = new Table("No capacity nodes.", "NODE", "STATE", "ADDRESS", "RACK", "STORED", "FREE", "FOLDER");
        nodes.stream()
                .sorted(Comparator.comparing(node -> node.text("state").equals("up")))
                .forEach(node -> table.add(List.of(
                        Long.toString(node.number("number")),
                        state(node),
                        node.text("address"),
                        node.text("rack").isEmpty() ? "-" : node.text("rack"),
                        Units.bytes(node.number("storedBytes")),
                        Units.bytes(node.number("freeBytes")),
                        node.text("path"))));
        showFirst(out, table.lines(), 1 + NODES_ON_A_SCREEN);
    }
}
