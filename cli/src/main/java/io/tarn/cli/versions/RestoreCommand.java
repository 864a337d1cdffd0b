package io.tarn.cli.versions;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "restore",
        description = "Roll a bucket back to a snapshot, after snapshotting it as it is.",
        footer = {"tarn restore data v1", "tarn restore data v1 --prefix labels/"})
public final class RestoreCommand extends AdminCommand {
    @Parameters(index = "0", paramLabel = "BUCKET", description = "The bucket to roll back.")
    private String bucket = "";

    @Parameters(index = "1", paramLabel = "SNAPSHOT", description = "BUCKET--snap-NAME, or just NAME.")
    private String snapshot = "";

    @Option(names = "--prefix", paramLabel = "TEXT", description = "Only the keys that start so. End a folder with /.")
    private @Nullable String prefix;

    @Override
    protected void run(Output out) throws IOException {
        // Most likely a shell variable that was not set.
        if (prefix != null && prefix.isEmpty()) {
            throw new IllegalArgumentException("--prefix is empty: leave it out to restore the whole bucket");
        }
        Json done = server().call(
                        "restore",
                        SnapshotCommand.naming(snapshot)
                                .put("bucket", S3Path.bucket(bucket))
                                .put("prefix", prefix));
        out.show(done, () -> {
            out.line("Restored " + new S3Path(done.text("bucket"), done.text("prefix")) + " from s3://"
                    + done.text("snapshot"));
            out.line("The previous state is in s3://" + done.text("previous"));
        });
    }
}
