package io.tarn.cli;

import io.tarn.cli.client.AdminClient;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.Units;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import picocli.CommandLine.Command;

@Command(name = "status", description = "Show what the store holds, and what awaits repair.")
final class StatusCommand extends AdminCommand {
    @Override
    protected void run(Output out) throws IOException {
        AdminClient server = server();
        Json status = server.call("status", new Json());
        out.show(status, () -> {
            out.line("Store " + status.text("store") + " at " + server.endpoint());
            out.line("%s; %s in %s, parity included"
                    .formatted(
                            Units.count(status.number("buckets"), "bucket"),
                            Units.bytes(status.number("bytesOnDisk")),
                            Units.count(status.number("containers"), "container")));
            out.line("Containers awaiting re-encoding: " + Units.count(status.number("awaitingReencoding")));
            out.line("Containers awaiting repair:      " + Units.count(status.number("awaitingRepair")));
            out.line("Containers beyond repair:        " + Units.count(status.number("beyondRepair")));
        });
    }
}
