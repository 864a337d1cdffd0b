package io.tarn.cli.backup;

import static java.nio.file.StandardOpenOption.WRITE;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Lines;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.Table;
import io.tarn.cli.client.Units;
import io.tarn.cluster.DurableFiles;
import io.tarn.gateway.admin.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Base64;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "backup",
        description = "Back up the metadata now, or to a file. 'tarn cluster recover' restores it.",
        subcommands = {BackupCommand.Now.class, BackupCommand.ListAll.class, BackupCommand.Save.class})
public final class BackupCommand {
    /** The newest backup, in a sentence. */
    public static String describe(Json backup) {
        return backup.has("time")
                ? "Backed up as of %s: %s on each of %s."
                        .formatted(
                                backup.text("time"),
                                Units.bytes(backup.number("bytes")),
                                Units.count(backup.number("copies"), "node"))
                : "There is no backup yet.";
    }

    @Command(
            name = "now",
            description = "Make a backup on the capacity nodes, ahead of the schedule.",
            footer = "tarn backup now")
    static final class Now extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Json backup = server().stream("create-backup", new Json()).finish();
            out.show(backup, describe(backup));
        }
    }

    @Command(name = "list", description = "Show the backups on the capacity nodes.", footer = "tarn backup list")
    static final class ListAll extends AdminCommand {
        @Override
        protected void run(Output out) throws IOException {
            Table table = new Table("No backups yet: make one with 'tarn backup now'.", "AS OF", "SIZE", "NODES");
            showTable(
                    out,
                    "list-backups",
                    new Json(),
                    table,
                    backup -> List.of(
                            backup.text("time"),
                            Units.bytes(backup.number("bytes")),
                            String.join(", ", backup.texts("nodes"))));
        }
    }

    @Command(
            name = "save",
            description = "Write a new backup to a file. It holds every name, but no object's bytes and no master key.",
            footer = "tarn backup save metadata.backup")
    static final class Save extends AdminCommand {
        @Parameters(paramLabel = "FILE", description = "Replaced only once the new backup is whole.")
        private Path file = Path.of("");

        @Override
        protected void run(Output out) throws IOException {
            Path folder = file.toAbsolutePath().resolveSibling(".").normalize();
            if (!Files.isDirectory(folder) || (Files.exists(file) && !Files.isRegularFile(file))) {
                throw new IllegalArgumentException(file + " is not a plain file in a folder that exists");
            }
            // Only its owner can read it.
            Path draft = Files.createTempFile(folder, ".tarn-backup-", ".draft");
            try {
                Json saved = download(draft);
                Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
                DurableFiles.syncDirectory(folder);
                out.show(
                        saved,
                        "Saved the metadata as of %s to %s (%s)."
                                .formatted(saved.text("time"), file, Units.bytes(saved.number("bytes"))));
            } finally {
                Files.deleteIfExists(draft);
            }
        }

        private Json download(Path draft) throws IOException {
            try (Lines lines = server().stream("export-backup", new Json());
                    FileChannel channel = FileChannel.open(draft, WRITE)) {
                OutputStream bytes = Channels.newOutputStream(channel);
                for (Json piece = lines.next(); piece != null; piece = lines.next()) {
                    bytes.write(Base64.getDecoder().decode(piece.text("base64")));
                }
                channel.force(true);
                return lines.summary();
            }
        }
    }
}
