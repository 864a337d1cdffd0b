package io.tarn.cli.audit;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "audit",
        description = "Choose where the audit log goes, and what it holds.",
        subcommands = {AuditCommand.Show.class, AuditCommand.Change.class, AuditCommand.Reset.class})
public final class AuditCommand {
    private static final String SET = "set-audit";

    @Command(name = "show", description = "Show the audit log's settings.", footer = "tarn audit show")
    static final class Show extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            show(out, server().call("get-audit", new Json()));
        }
    }

    @Command(
            name = "set",
            description = "Replace the audit log's settings, on every gateway.",
            footer = {"tarn audit set --bucket audit-trail", "tarn audit set --bucket audit-trail --data-access"})
    static final class Change extends AdminCommand {
        @Option(names = "--bucket", paramLabel = "BUCKET", description = "Deliver the lines to this bucket too.")
        private @Nullable String bucket;

        @Option(names = "--data-access", description = "Log every read and write as well.")
        private boolean dataAccess;

        @Override
        protected void run(Output out) throws IOException {
            if (bucket == null && !dataAccess) {
                throw new IllegalArgumentException(
                        "give --bucket, --data-access or both; 'tarn audit reset' ends both");
            }
            show(out, server().call(SET, new Json().put("bucket", bucket).put("dataAccess", dataAccess)));
        }
    }

    @Command(
            name = "reset",
            description = "Log only changes and denials, and only to each gateway's files.",
            footer = "tarn audit reset")
    static final class Reset extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            show(out, server().call(SET, new Json()));
        }
    }

    private static void show(Output out, Json settings) {
        out.show(settings, () -> {
            out.line("Bucket: " + settings.text("bucket", "(none)"));
            out.line("Data access: " + (settings.flag("dataAccess") ? "on" : "off"));
        });
    }
}
