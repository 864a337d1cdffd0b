package io.tarn.cli.keys;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.Table;
import io.tarn.gateway.admin.Json;
import io.tarn.objects.crypto.MasterKey;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "key",
        description = "Manage the keys that encrypt objects.",
        subcommands = {
            KeyCommand.Create.class,
            KeyCommand.ListAll.class,
            KeyCommand.Master.class,
            KeyCommand.Generate.class,
            KeyCommand.Rotate.class
        })
public final class KeyCommand {
    @Command(
            name = "create",
            description = "Make a named key, for SSE-KMS.",
            footer = {"tarn key create medical", "aws s3 cp scan.dcm s3://data/ --sse aws:kms --sse-kms-key-id medical"
            })
    static final class Create extends AdminCommand {
        @Parameters(paramLabel = "NAME", description = "What clients give as the KMS key ID.")
        private String name = "";

        @Override
        protected void run(Output out) throws IOException {
            Json key = server().call("create-key", new Json().put("name", name));
            out.show(key, "Made the key " + key.text("name") + ".");
        }
    }

    @Command(name = "list", description = "List the named keys.", footer = "tarn key list")
    static final class ListAll extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Table table = new Table("No named keys.", "NAME", "CREATED");
            showTable(out, "list-keys", new Json(), table, key -> List.of(key.text("name"), key.text("created")));
        }
    }

    @Command(
            name = "master",
            description = "Show the ID of the master key that the store needs.",
            footer = "tarn key master")
    static final class Master extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Json answer = server().call("master-key", new Json());
            out.show(answer, String.join(" or ", answer.texts("masterKeys")));
        }
    }

    @Command(
            name = "generate",
            description = "Print a new line for a master key file. Needs no server.",
            footer = {"umask 077", "tarn key generate > new-master.key"})
    static final class Generate extends AdminCommand {
        @Override
        protected void run(Output out) {
            String line = MasterKey.random().line();
            out.show(new Json().put("line", line), line);
        }
    }

    @Command(
            name = "rotate",
            description = "Change the master key. No object is rewritten.",
            footer = {
                "tarn key rotate",
                "",
                "A server that keeps the key in its data folder makes the new one itself.",
                "With --master-key-file, first put a new key at the top of that file on every node."
            })
    static final class Rotate extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Json answer = server().stream("rotate-master-key", new Json()).finish();
            out.show(
                    answer,
                    "The master key is now " + answer.text("masterKey")
                            + ". Back it up: earlier ones no longer open the store.");
        }
    }
}
