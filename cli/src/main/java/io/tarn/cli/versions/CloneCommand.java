package io.tarn.cli.versions;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "clone",
        description = "Make a writable copy of a snapshot or bucket, at once.",
        footer = "tarn clone data--snap-v1 experiment")
public final class CloneCommand extends AdminCommand {
    @Parameters(index = "0", paramLabel = "SOURCE", description = "A snapshot or a bucket.")
    private String source = "";

    @Parameters(index = "1", paramLabel = "NAME", description = "The new bucket.")
    private String name = "";

    @Override
    protected void run(Output out) throws IOException {
        Json clone = server().call(
                        "clone", new Json().put("source", S3Path.bucket(source)).put("bucket", S3Path.bucket(name)));
        out.show(clone, "Cloned s3://" + clone.text("source") + " as s3://" + clone.text("bucket"));
    }
}
