package io.tarn.cli.users;

import io.tarn.cli.Terminal;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Table;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.iam.Preset;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "user",
        description = "Give a job keys of its own. For anything finer, use 'aws iam'.",
        subcommands = {UserCommand.Add.class, UserCommand.ListAll.class, UserCommand.Remove.class})
public final class UserCommand {
    @Command(
            name = "add",
            description = "Make a user with the least rights for its work, and print its keys.",
            footer = {
                "tarn user add ingest --as pipeline --bucket data",
                "tarn user add run-7 --as trainer --bucket data --bucket labels"
            })
    static final class Add extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The user's name.")
        private String name = "";

        @Option(
                names = "--as",
                required = true,
                paramLabel = "WORK",
                description = "pipeline writes and takes snapshots; trainer reads and warms the cache;"
                        + " governance reads, pins and proves.")
        private Preset preset = Preset.TRAINER;

        @Option(
                names = "--bucket",
                required = true,
                paramLabel = "BUCKET",
                description = "With its snapshots. Repeat it for more.")
        private List<String> buckets = new ArrayList<>();

        @Override
        protected void run(Output out) throws IOException {
            List<String> names = buckets.stream().map(S3Path::bucket).toList();
            Json user = server().call(
                            "add-user",
                            new Json()
                                    .put("name", name)
                                    .put("as", preset.word())
                                    .put("buckets", names));
            out.show(user, () -> {
                out.line("# %s: %s of %s. The secret is shown only now."
                        .formatted(name, preset.word(), String.join(", ", names)));
                out.line("export AWS_ACCESS_KEY_ID=" + Terminal.shellWord(user.text("accessKey")));
                out.line("export AWS_SECRET_ACCESS_KEY=" + Terminal.shellWord(user.text("secretKey")));
            });
        }
    }

    @Command(name = "list", description = "List the users.", footer = "tarn user list")
    static final class ListAll extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Json answer = server().call("list-users", new Json());
            Table table = new Table("No users.", "NAME", "CREATED", "ACTIVE KEYS", "GROUPS", "POLICIES");
            for (Json user : answer.objects("users")) {
                table.add(List.of(
                        user.text("name"),
                        user.text("created"),
                        Long.toString(user.number("activeKeys")),
                        String.join(" ", user.texts("groups")),
                        String.join(" ", user.texts("policies"))));
            }
            out.show(answer, () -> table.lines().forEach(out::line));
        }
    }

    @Command(
            name = "remove",
            description = "Remove a user, with its keys and inline policies. Its data stays.",
            footer = "tarn user remove run-7")
    static final class Remove extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "The user's name.")
        private String name = "";

        @Override
        protected void run(Output out) throws IOException {
            Json user = server().call("remove-user", new Json().put("name", name));
            out.show(user, "Removed the user " + user.text("name") + ". Its keys no longer work.");
        }
    }
}
