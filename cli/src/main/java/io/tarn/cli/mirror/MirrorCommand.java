package io.tarn.cli.mirror;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.RemotePath;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Table;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "mirror",
        description = "Keep a bucket copied to an external S3 service, or import one from it.",
        subcommands = {
            MirrorCommand.Add.class,
            MirrorCommand.Import.class,
            MirrorCommand.ListAll.class,
            MirrorCommand.Run.class,
            MirrorCommand.Uncopied.class,
            MirrorCommand.Pause.class,
            MirrorCommand.Resume.class,
            MirrorCommand.Remove.class
        })
public final class MirrorCommand {
    private static final String NAME_HELP = "Default: the name of the bucket here.";

    private static Json request(@Nullable String name, String bucket, String place) {
        RemotePath there = RemotePath.parse(place);
        String folder = there.folder();
        return new Json()
                .put("name", Objects.requireNonNullElse(name, S3Path.bucket(bucket)))
                .put("bucket", S3Path.bucket(bucket))
                .put("remote", there.remote())
                .put("remoteBucket", there.bucket())
                .put("prefix", folder.isEmpty() || folder.endsWith("/") ? folder : folder + "/");
    }

    private static String route(Json mirror) {
        String here = "s3://" + mirror.text("bucket");
        String there = mirror.text("remote") + "/" + mirror.text("remoteBucket") + "/" + mirror.text("prefix");
        return mirror.text("direction").equals("import") ? there + " -> " + here : here + " -> " + there;
    }

    private static void showStarted(Output out, Json mirror) {
        out.show(mirror, "Copying " + route(mirror) + ". To see how it goes: tarn mirror list " + mirror.text("name"));
    }

    private static String work(Json pass) {
        return "copied %s (%s), deleted %s"
                .formatted(
                        Units.count(pass.number("copied"), "object"),
                        Units.bytes(pass.number("copiedBytes")),
                        Units.count(pass.number("deleted")));
    }

    private static String uncopied(Json mirror) {
        return Units.count(mirror.number("uncopied"), "key") + " could not be copied: tarn mirror uncopied "
                + mirror.text("name");
    }

    @Command(
            name = "add",
            description = "Keep a bucket, or one snapshot, copied to a remote as plain objects.",
            footer = {
                "tarn mirror add datasets aws/offsite/datasets --every 10m --delete",
                "tarn mirror add datasets--snap-v1 aws/releases/v1 --name v1"
            })
    static final class Add extends AdminCommand {
        @Parameters(index = "0", paramLabel = "BUCKET", description = "A bucket or a snapshot.")
        private String bucket = "";

        @Parameters(index = "1", paramLabel = RemotePath.FORM, description = "Its bucket must exist.")
        private String place = "";

        @Option(names = "--name", paramLabel = "NAME", description = NAME_HELP)
        private @Nullable String name;

        @Option(names = "--every", paramLabel = "INTERVAL", description = "The least time between passes. Default: 1m")
        private @Nullable String every;

        @Option(names = "--delete", description = "Delete there what is deleted here from now on.")
        private boolean delete;

        @Override
        protected void run(Output out) throws IOException {
            Json request = request(name, bucket, place)
                    .put("delete", delete)
                    .put(
                            "everySeconds",
                            every == null ? null : Units.parseInterval(every).toSeconds());
            showStarted(out, server().call("add-mirror", request));
        }
    }

    @Command(
            name = "import",
            description = "Copy a remote's objects into a bucket, with their metadata and tags.",
            footer = "tarn mirror import minio/datasets datasets")
    static final class Import extends AdminCommand {
        @Parameters(index = "0", paramLabel = RemotePath.FORM)
        private String place = "";

        @Parameters(index = "1", paramLabel = "BUCKET", description = "It must exist. Equal keys are overwritten.")
        private String bucket = "";

        @Option(names = "--name", paramLabel = "NAME", description = NAME_HELP)
        private @Nullable String name;

        @Override
        protected void run(Output out) throws IOException {
            showStarted(out, server().call("add-import", request(name, bucket, place)));
        }
    }

    @Command(
            name = "list",
            aliases = "status",
            description = "Show each mirror's and import's state, lag and last error.",
            footer = {"tarn mirror list", "tarn mirror status datasets --json"})
    static final class ListAll extends AdminCommand {
        @Parameters(arity = "0..1", paramLabel = "NAME")
        private @Nullable String name;

        @Override
        protected void run(Output out) throws IOException {
            Table table = new Table(
                    "No mirrors. Add one with: tarn mirror add", "NAME", "COPIES", "STATE", "LAG", "AS OF", "NOTE");
            showTable(
                    out,
                    "list-mirrors",
                    new Json().put("name", name),
                    table,
                    mirror -> List.of(
                            mirror.text("name"),
                            route(mirror),
                            mirror.text("state"),
                            Units.elapsed(Duration.ofSeconds(mirror.number("lagSeconds"))),
                            mirror.has("lastPass") ? mirror.object("lastPass").text("started") : "-",
                            note(mirror)));
        }

        private static String note(Json mirror) {
            if (mirror.text("state").equals("failing")) {
                return mirror.text("error");
            }
            if (mirror.has("pass")) {
                return "so far " + work(mirror.object("pass"));
            }
            if (mirror.number("uncopied") > 0) {
                return uncopied(mirror);
            }
            return mirror.has("error") ? "last error, " + mirror.text("errorAt") + ": " + mirror.text("error") : "";
        }
    }

    /** A command about one mirror or import. */
    abstract static class Named extends AdminCommand {
        @Parameters(paramLabel = "NAME")
        String name = "";

        void send(Output out, String route, String done) throws IOException {
            out.show(server().call(route, new Json().put("name", name)), done);
        }
    }

    @Command(
            name = "run",
            description = "Make a pass now, and wait for it. Fails unless every key was copied.",
            footer = "tarn mirror run datasets")
    static final class Run extends Named {
        @Override
        protected void run(Output out) throws IOException {
            Json mirror = server().stream("run-mirror", new Json().put("name", name))
                    .showProgress(out, "Copying")
                    .finish();
            switch (mirror.text("state")) {
                case "failing" ->
                    throw new IOException("the pass failed, and the server will go on trying: " + mirror.text("error"));
                case "paused" -> throw new IOException("the mirror was paused. Go on with: tarn mirror resume " + name);
                default -> out.show(mirror, route(mirror) + ": " + work(mirror.object("lastPass")));
            }
            if (mirror.number("uncopied") > 0) {
                throw new IOException(uncopied(mirror));
            }
        }
    }

    @Command(
            name = "uncopied",
            description = "List the keys that could not be copied, and why.",
            footer = "tarn mirror uncopied datasets")
    static final class Uncopied extends Named {
        @Override
        protected void run(Output out) throws IOException {
            Json summary = server().stream("list-uncopied", new Json().put("name", name))
                    .forEach(line -> out.show(line, line.text("key") + ": " + line.text("reason")));
            out.show(summary, Units.count(summary.number("uncopied"), "key") + " could not be copied.");
        }
    }

    @Command(name = "pause", description = "Stop copying for now.", footer = "tarn mirror pause datasets")
    static final class Pause extends Named {
        @Override
        protected void run(Output out) throws IOException {
            send(out, "pause-mirror", "Paused " + name + ". Until it goes on, deleted objects keep their space.");
        }
    }

    @Command(name = "resume", description = "Go on from where it was paused.", footer = "tarn mirror resume datasets")
    static final class Resume extends Named {
        @Override
        protected void run(Output out) throws IOException {
            send(out, "resume-mirror", "Resumed " + name + ".");
        }
    }

    @Command(name = "remove", description = "End a mirror or an import.", footer = "tarn mirror remove datasets")
    static final class Remove extends Named {
        @Override
        protected void run(Output out) throws IOException {
            send(out, "remove-mirror", "Removed " + name + ". What it copied stays.");
        }
    }
}
