package io.tarn.cli.versions;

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
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "snapshot",
        description = "Take, pin and prove snapshots: read-only buckets named BUCKET--snap-NAME.",
        subcommands = {
            SnapshotCommand.Create.class,
            SnapshotCommand.ListAll.class,
            SnapshotCommand.Delete.class,
            PinCommands.Place.class,
            PinCommands.Release.class,
            PinCommands.History.class,
            ScheduleCommand.class,
            ManifestCommand.class,
            VerifyCommand.class,
            SnapshotCommand.PublicKey.class
        })
public final class SnapshotCommand {
    @Command(
            name = "create",
            description = "Take a snapshot of a bucket.",
            footer = {
                "tarn snapshot create data v1 -m \"first labelled set\"",
                "# Any S3 tool can read it",
                "aws s3 ls s3://data--snap-v1/"
            })
    static final class Create extends AdminCommand {
        @Parameters(index = "0", paramLabel = "BUCKET", description = "The bucket, or the whole of BUCKET--snap-NAME.")
        private String bucket = "";

        @Parameters(index = "1", arity = "0..1", paramLabel = "NAME", description = "Such as v1.")
        private @Nullable String name;

        @Option(
                names = {"-m", "--message"},
                paramLabel = "TEXT",
                description = "Shown by 'tarn snapshot list'.")
        private @Nullable String message;

        @Override
        protected void run(Output out) throws IOException {
            Json request = name == null
                    ? new Json().put("snapshot", S3Path.bucket(bucket))
                    : new Json().put("bucket", S3Path.bucket(bucket)).put("snapshot", S3Path.bucket(name));
            Json made = server().call("create-snapshot", request.put("message", message));
            out.show(
                    made,
                    "Created s3://%s: %s"
                            .formatted(made.text("snapshot"), contents(made.number("objects"), made.number("bytes"))));
        }
    }

    @Command(
            name = "list",
            description = "List snapshots, oldest first. FREES is what deleting one would free.",
            footer = {"tarn snapshot list", "tarn snapshot list data"})
    static final class ListAll extends AdminCommand {
        @Parameters(arity = "0..1", paramLabel = "BUCKET", description = "Default: every bucket.")
        private @Nullable String bucket;

        @Override
        protected void run(Output out) throws IOException {
            Table table = new Table(
                    "No snapshots.", "SNAPSHOT", "CREATED", "CREATOR", "OBJECTS", "SIZE", "FREES", "PINS", "MESSAGE");
            Json request = new Json().put("bucket", bucket == null ? null : S3Path.bucket(bucket));
            showTable(
                    out,
                    "list-snapshots",
                    request,
                    table,
                    snapshot -> List.of(
                            snapshot.text("snapshot"),
                            snapshot.text("created"),
                            snapshot.text("creator"),
                            Units.count(snapshot.number("objects")),
                            Units.bytes(snapshot.number("bytes")),
                            Units.bytes(snapshot.number("bytesFreed")),
                            Units.count(snapshot.objects("pins").size()),
                            snapshot.text("message")));
        }
    }

    @Command(
            name = "delete",
            description = "Delete a snapshot that is not pinned.",
            footer = "tarn snapshot delete data--snap-v1")
    static final class Delete extends AdminCommand {
        @Parameters(paramLabel = "SNAPSHOT", description = "BUCKET--snap-NAME")
        private String snapshot = "";

        @Option(names = "--force", description = "Even if objects name it in tarn-inputs. Pins still hold.")
        private boolean force;

        @Override
        protected void run(Output out) throws IOException {
            Json deleted = server().call("delete-snapshot", naming(snapshot).put("force", force));
            out.show(deleted, "Deleted s3://" + deleted.text("snapshot"));
        }
    }

    @Command(
            name = "public-key",
            description = "Print the key that checks this store's manifests.",
            footer = "tarn snapshot public-key > store.pub")
    static final class PublicKey extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Json key = server().call("public-key", new Json());
            out.show(key, key.text("publicKey"));
        }
    }

    /** A request about one snapshot. */
    static Json naming(String snapshot) {
        return new Json().put("snapshot", S3Path.bucket(snapshot));
    }

    static String contents(long objects, long bytes) {
        return Units.count(objects, "object") + ", " + Units.bytes(bytes);
    }
}
