package io.tarn.cli.cluster;

import io.tarn.cli.backup.RecoverCommand;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "cluster",
        description = "Drain, restart, remove and check nodes, and recover lost metadata.",
        subcommands = {
            ClusterCommand.Drain.class,
            ClusterCommand.Maintenance.class,
            ClusterCommand.Resume.class,
            ClusterCommand.Remove.class,
            ClusterCommand.Check.class,
            ClusterCommand.ChooseScheme.class,
            RecoverCommand.class
        })
public final class ClusterCommand {
    abstract static class Change extends AdminCommand {
        @Parameters(paramLabel = "TARGET", description = "A process's cluster HOST:PORT, or one node's number.")
        private String target = "";

        /** @param outcome with %s for the target */
        void send(Output out, String route, String outcome) throws IOException {
            out.show(server().call(route, new Json().put("target", target)), outcome.replace("%s", target));
        }
    }

    @Command(
            name = "drain",
            description = "Move every shard off a host or a disk.",
            footer = {"tarn cluster drain b:9100", "# one disk, by its number in 'tarn status'", "tarn cluster drain 7"
            })
    static final class Drain extends Change {
        @Override
        protected void run(Output out) throws IOException {
            send(out, "drain", "Draining %s. When 'tarn status' shows it drained: tarn cluster remove %s");
        }
    }

    @Command(
            name = "maintenance",
            description = "Ready a host to be stopped for a while, with no rebuild.",
            footer = "tarn cluster maintenance b:9100")
    static final class Maintenance extends Change {
        @Override
        protected void run(Output out) throws IOException {
            send(out, "maintenance", "%s may be stopped now. When it is back: tarn cluster resume %s");
        }
    }

    @Command(name = "resume", description = "End maintenance or draining.", footer = "tarn cluster resume b:9100")
    static final class Resume extends Change {
        @Override
        protected void run(Output out) throws IOException {
            send(out, "resume", "%s is in service.");
        }
    }

    @Command(
            name = "remove",
            description = "Forget a drained or dead host, and its metadata members.",
            footer = "tarn cluster remove b:9100")
    static final class Remove extends Change {
        @Override
        protected void run(Output out) throws IOException {
            send(out, "remove", "Removed %s. To use it again, empty its data folders first.");
        }
    }

    @Command(
            name = "check",
            description = "Audit references and shards. Exits with 1 if it finds anything wrong.",
            footer = {"tarn cluster check", "tarn cluster check --deep"})
    static final class Check extends AdminCommand {
        @Option(names = "--deep", description = "Read and checksum every page too.")
        private boolean deep;

        @Override
        protected void run(Output out) throws IOException {
            Json totals = server().stream("check", new Json().put("deep", deep))
                    .forEach(finding -> out.show(finding, finding.text("text")));
            long findings = totals.number("findings");
            out.show(
                    totals,
                    "Checked %s, %s and %s: %s."
                            .formatted(
                                    Units.count(totals.number("blobs"), "blob"),
                                    Units.count(totals.number("containers"), "container"),
                                    Units.count(totals.number("shards"), "shard"),
                                    findings == 0 ? "all is well" : Units.count(findings, "problem")));
            exitWith(findings == 0 ? 0 : 1);
        }
    }

    @Command(
            name = "scheme",
            description = "Show or choose the scheme of a bucket's later writes.",
            footer = {"tarn cluster scheme train", "tarn cluster scheme train rs-6-3"})
    static final class ChooseScheme extends AdminCommand {
        @Parameters(index = "0", paramLabel = "BUCKET")
        private String bucket = "";

        @Parameters(
                index = "1",
                arity = "0..1",
                paramLabel = "SCHEME",
                description = "Such as rs-6-3, rs-1-2 for three plain copies, or 'default'.")
        private @Nullable String scheme;

        @Override
        protected void run(Output out) throws IOException {
            Json request = new Json().put("bucket", S3Path.bucket(bucket)).put("scheme", scheme);
            Json answer = server().call(scheme == null ? "get-scheme" : "set-scheme", request);
            out.show(answer, "Writes to s3://%s use %s.".formatted(answer.text("bucket"), answer.text("scheme")));
        }
    }
}
