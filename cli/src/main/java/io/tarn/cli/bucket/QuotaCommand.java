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
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "quota",
        description = "Show and limit what buckets hold.",
        subcommands = {QuotaCommand.Define.class, QuotaCommand.Show.class, QuotaCommand.Remove.class})
public final class QuotaCommand {
    @Command(
            name = "set",
            description = "Replace a bucket's limits. Older versions and unfinished uploads count; snapshots don't.",
            footer = {"tarn quota set scratch --max-bytes 2TiB --max-objects 5000000"})
    static final class Define extends AdminCommand {
        @Parameters(paramLabel = "BUCKET", description = "The bucket to limit.")
        private String bucket = "";

        @Option(names = "--max-bytes", paramLabel = "SIZE", description = "Such as 500GiB, before compression.")
        private @Nullable String maxBytes;

        @Option(names = "--max-objects", paramLabel = "N", description = "Versions and delete markers.")
        private @Nullable Long maxObjects;

        @Override
        protected void run(Output out) throws IOException {
            if (maxBytes == null && maxObjects == null) {
                throw new IllegalArgumentException("give --max-bytes, --max-objects or both");
            }
            Json request = new Json().put("bucket", S3Path.bucket(bucket)).put("maxObjects", maxObjects);
            if (maxBytes != null) {
                request.put("maxBytes", Units.parseBytes(maxBytes));
            }
            Json quota = server().call("set-quota", request);
            out.show(
                    quota,
                    "Set the quota of s3://%s. Limit on bytes: %s. Limit on objects: %s."
                            .formatted(quota.text("bucket"), bytesLimit(quota), objectsLimit(quota)));
        }
    }

    @Command(
            name = "show",
            description = "Show what buckets hold, and their limits.",
            footer = {"tarn quota show", "tarn quota show scratch --json"})
    static final class Show extends AdminCommand {
        @Parameters(paramLabel = "BUCKET", arity = "0..1", description = "Default: every bucket.")
        private @Nullable String bucket;

        @Override
        protected void run(Output out) throws IOException {
            showTable(
                    out,
                    "bucket-usage",
                    oneOrEach(bucket),
                    new Table(
                            "No buckets.",
                            "BUCKET",
                            "BYTES",
                            "LIMIT",
                            "OBJECTS",
                            "LIMIT",
                            "IN OLD VERSIONS",
                            "IN UPLOADS"),
                    usage -> List.of(
                            usage.text("bucket"),
                            Units.bytes(usage.number("bytes")),
                            bytesLimit(usage),
                            Units.count(usage.number("objects")),
                            objectsLimit(usage),
                            Units.bytes(usage.number("versionBytes")),
                            Units.bytes(usage.number("uploadBytes"))));
        }
    }

    @Command(
            name = "remove",
            description = "Lift a bucket's limits.",
            footer = {"tarn quota remove scratch"})
    static final class Remove extends AdminCommand {
        @Parameters(paramLabel = "BUCKET", description = "The bucket to free.")
        private String bucket = "";

        @Override
        protected void run(Output out) throws IOException {
            Json removed = server().call("remove-quota", new Json().put("bucket", S3Path.bucket(bucket)));
            out.show(removed, "s3://" + removed.text("bucket") + " has no quota now.");
        }
    }

    static Json oneOrEach(@Nullable String bucket) {
        return bucket == null ? new Json() : new Json().put("bucket", S3Path.bucket(bucket));
    }

    private static String bytesLimit(Json quota) {
        return quota.has("maxBytes") ? Units.bytes(quota.number("maxBytes")) : "none";
    }

    private static String objectsLimit(Json quota) {
        return quota.has("maxObjects") ? Units.count(quota.number("maxObjects")) : "none";
    }
}
