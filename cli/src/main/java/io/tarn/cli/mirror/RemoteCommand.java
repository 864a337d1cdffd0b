package io.tarn.cli.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cli.TextFiles;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.Table;
import io.tarn.gateway.admin.Json;
import io.tarn.objects.remote.Remote;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "remote",
        description = "Register external S3 services, for mirrors, imports and the cold tier.",
        subcommands = {
            RemoteCommand.Add.class,
            RemoteCommand.SetKeys.class,
            RemoteCommand.ListAll.class,
            RemoteCommand.Remove.class
        })
public final class RemoteCommand {
    /** Keys never come from the command line, which every user of the machine can read. */
    static final class KeySource {
        private static final int MOST_BYTES = 4096;

        @Spec(Spec.Target.MIXEE)
        private @Nullable CommandSpec spec;

        @Option(
                names = "--keys-stdin",
                description = "Read the access key and the secret key from standard input, one a line."
                        + " Default: TARN_REMOTE_ACCESS_KEY and TARN_REMOTE_SECRET_KEY.")
        private boolean fromInput;

        Json read() throws IOException {
            Map<String, String> environment = AdminCommand.Program.environmentOf(spec);
            List<String> keys = fromInput
                    ? List.of(new String(System.in.readNBytes(MOST_BYTES), UTF_8)
                            .strip()
                            .split("\\s+", -1))
                    : List.of(
                            environment.getOrDefault("TARN_REMOTE_ACCESS_KEY", ""),
                            environment.getOrDefault("TARN_REMOTE_SECRET_KEY", ""));
            if (keys.size() != 2 || keys.contains("")) {
                throw new IllegalArgumentException("the remote's keys are missing: set TARN_REMOTE_ACCESS_KEY and"
                        + " TARN_REMOTE_SECRET_KEY, or pass --keys-stdin and write them there, one a line");
            }
            return new Json().put("accessKey", keys.getFirst()).put("secretKey", keys.getLast());
        }
    }

    @Command(
            name = "add",
            description = "Register a service, once it has answered and taken its keys.",
            footer = {
                "# With its keys in TARN_REMOTE_ACCESS_KEY and TARN_REMOTE_SECRET_KEY",
                "tarn remote add aws --url https://s3.eu-west-1.amazonaws.com --region eu-west-1",
                "tarn remote add minio --url https://minio.example.com:9000 --ca ca.pem"
            })
    static final class Add extends AdminCommand {
        @Parameters(paramLabel = "NAME")
        private String name = "";

        @Option(names = "--url", required = true, paramLabel = "URL", description = "Its S3 endpoint.")
        private String url = "";

        @Option(names = "--region", paramLabel = "REGION", description = "Default: us-east-1")
        private String region = "us-east-1";

        @Option(names = "--ca", paramLabel = "FILE", description = "PEM certificates to trust in it, and no others.")
        private @Nullable Path ca;

        @Mixin
        private KeySource keys = new KeySource();

        @Override
        protected void run(Output out) throws IOException {
            // Checked here too, so that a password in the URL or a private key in the file is sent nowhere.
            Remote remote = new Remote(name, Remote.parseUrl(url), region, ca == null ? "" : TextFiles.text(ca));
            Json request = keys.read()
                    .put("name", name)
                    .put("url", remote.url())
                    .put("region", region)
                    .put("ca", remote.ca());
            out.show(server().call("add-remote", request), "Added the remote " + name + ".");
        }
    }

    @Command(
            name = "set-keys",
            description = "Replace a remote's keys, once it has taken the new ones.",
            footer = "tarn remote set-keys aws --keys-stdin")
    static final class SetKeys extends AdminCommand {
        @Parameters(paramLabel = "NAME")
        private String name = "";

        @Mixin
        private KeySource keys = new KeySource();

        @Override
        protected void run(Output out) throws IOException {
            out.show(
                    server().call("set-remote-keys", keys.read().put("name", name)),
                    "Replaced the keys of " + name + ".");
        }
    }

    @Command(name = "list", description = "List the remotes, and what uses them.", footer = "tarn remote list")
    static final class ListAll extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Table table = new Table("No remotes. Add one with: tarn remote add", "NAME", "URL", "REGION", "USED BY");
            showTable(
                    out,
                    "list-remotes",
                    new Json(),
                    table,
                    remote -> List.of(
                            remote.text("name"),
                            remote.text("url"),
                            remote.text("region"),
                            String.join(", ", remote.texts("usedBy"))));
        }
    }

    @Command(name = "remove", description = "Forget a remote that nothing uses.", footer = "tarn remote remove aws")
    static final class Remove extends AdminCommand {
        @Parameters(paramLabel = "NAME")
        private String name = "";

        @Override
        protected void run(Output out) throws IOException {
            out.show(server().call("remove-remote", new Json().put("name", name)), "Removed the remote " + name + ".");
        }
    }
}
