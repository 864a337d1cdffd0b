package io.tarn.cli.versions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Lines;
import io.tarn.cli.client.Output;
import io.tarn.cli.client.S3Path;
import io.tarn.cluster.DurableFiles;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.manifest.Manifest;
import io.tarn.gateway.manifest.ManifestReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "manifest",
        description = "Save each key, size and SHA-256 of a snapshot, signed by the store.",
        footer = "tarn snapshot manifest data--snap-v1 -o v1.manifest")
final class ManifestCommand extends AdminCommand {
    @Parameters(paramLabel = "SNAPSHOT", description = "BUCKET--snap-NAME")
    private String snapshot = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Default: SNAPSHOT.manifest")
    private @Nullable Path output;

    @Option(names = "--force", description = "Replace a file that holds something else.")
    private boolean force;

    @Override
    protected void run(Output out) throws IOException {
        Path file = (output == null ? Path.of(S3Path.bucket(snapshot) + ".manifest") : output).toAbsolutePath();
        Path folder = file.getParent();
        if (folder == null
                || !Files.isDirectory(folder)
                || (Files.exists(file, LinkOption.NOFOLLOW_LINKS)
                        && !Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS))) {
            throw new IllegalArgumentException("cannot write " + file + ": name a plain file in a folder that exists");
        }
        Path draft = folder.resolve(".tarn-" + UUID.randomUUID() + ".part");
        // For Ctrl-C, which skips the finally block.
        draft.toFile().deleteOnExit();
        try {
            long readBytes = download(draft, out).number("bytesRead");
            Manifest manifest = read(draft);
            // It may be the only proof left of an earlier snapshot of this name.
            if (!force && Files.exists(file) && Files.mismatch(file, draft) >= 0) {
                throw new IOException(
                        file + " holds something else: name another with --output, or replace it with --force");
            }
            Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            DurableFiles.syncDirectory(folder);
            out.show(describe(manifest).put("file", file).put("bytesRead", readBytes), () -> {
                out.line(
                        "Wrote %s: %s".formatted(file, SnapshotCommand.contents(manifest.objects(), manifest.bytes())));
                out.line("Root " + manifest.root());
            });
        } finally {
            Files.deleteIfExists(draft);
        }
    }

    private Json download(Path draft, Output out) throws IOException {
        try (FileChannel channel = FileChannel.open(draft, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
                Writer text = new BufferedWriter(Channels.newWriter(channel, UTF_8));
                Lines lines = server().stream("manifest", SnapshotCommand.naming(snapshot))
                        .showProgress(out, "Hashing")) {
            for (Json line = lines.next(); line != null; line = lines.next()) {
                text.append(line.text("text")).append('\n');
            }
            text.flush();
            channel.force(true);
            return lines.summary();
        }
    }

    /** Checks the file against itself: its root, and its signature under the key that it names. */
    static Manifest read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new ManifestReader(in, file.toString()).finish();
        }
    }

    static Json describe(Manifest manifest) {
        return new Json()
                .put("snapshot", manifest.header().snapshot())
                .put("objects", manifest.objects())
                .put("bytes", manifest.bytes())
                .put("root", manifest.root())
                .put("publicKey", manifest.signer());
    }
}
