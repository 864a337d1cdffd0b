package io.tarn.cli.access;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.gateway.access.PublicAccessBlock;
import io.tarn.gateway.access.PublicAccessBlock.Flag;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.util.EnumSet;
import picocli.CommandLine.Command;

@Command(
        name = "public-access",
        description = "Keep every bucket from being public.",
        subcommands = {PublicAccessCommand.Show.class, PublicAccessCommand.Block.class, PublicAccessCommand.Lift.class})
public final class PublicAccessCommand {
    private static final String PUT = "put-public-access-block";

    @Command(name = "show", description = "Show the store's public access block.", footer = "tarn public-access show")
    static final class Show extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            show(out, server().call("get-public-access-block", new Json()));
        }
    }

    @Command(
            name = "block",
            description = "Refuse new public ACLs and policies, and disarm those that exist.",
            footer = "tarn public-access block")
    static final class Block extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            show(out, server().call(PUT, new PublicAccessBlock(EnumSet.allOf(Flag.class)).toJson()));
        }
    }

    @Command(
            name = "unblock",
            description = "Leave it to each bucket. Public ACLs and policies take effect again.",
            footer = "tarn public-access unblock")
    static final class Lift extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            show(out, server().call(PUT, PublicAccessBlock.NONE.toJson()));
        }
    }

    private static void show(Output out, Json block) {
        out.show(block, () -> block.names().forEach(name -> out.line(name + ": " + (block.flag(name) ? "on" : "off"))));
    }
}
