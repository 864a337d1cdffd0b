package io.tarn.cli;

import io.tarn.objects.Site;
import java.io.IOException;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

/** Runs every role in one process. */
@Command(
        name = "server",
        description = "Run a whole store in one process.",
        footer = {
            "tarn server",
            "# Three disks, served to other machines",
            "tarn server --data /d1 --data /d2 --data /d3 --listen 0.0.0.0:9000 --config tls.conf",
            "",
            "Each flag is also a variable (TARN_TLS_KEY) and a key in the config file (tls-key = FILE).",
            "TARN_ROOT_ACCESS_KEY and TARN_ROOT_SECRET_KEY set the root keys. Without them, the first start",
            "makes random ones and keeps them in the data folder."
        })
final class ServerCommand extends ServingCommand {
    ServerCommand(Map<String, String> environment) {
        super(environment);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        serve(Site.alone(dataFolders()), null, true, true);
        return ExitCode.OK;
    }
}
