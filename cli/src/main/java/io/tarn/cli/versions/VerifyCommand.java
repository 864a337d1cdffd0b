package io.tarn.cli.versions;

import io.tarn.cli.TextFiles;
import io.tarn.cli.client.AdminCommand;
import io.tarn.cli.client.Lines;
import io.tarn.cli.client.Output;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.admin.JsonLines;
import io.tarn.gateway.manifest.Manifest;
import io.tarn.gateway.manifest.SignerKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "verify",
        description = "Read every byte of a snapshot, or of a folder, and compare it with a manifest.",
        footer = {
            "tarn snapshot verify v1.manifest",
            "# A downloaded copy, with no server",
            "tarn snapshot verify v1.manifest --folder ./v1 --public-key store.pub"
        })
final class VerifyCommand extends AdminCommand {
    @Parameters(paramLabel = "MANIFEST", description = "A file from 'tarn snapshot manifest'.")
    private Path file = Path.of("");

    @Option(names = "--folder", paramLabel = "DIR", description = "Check this folder, not the store. Needs no server.")
    private @Nullable Path folder;

    @Option(
            names = "--public-key",
            paramLabel = "KEY",
            description =
                    "Who must have signed it: what 'tarn snapshot public-key' prints, or a file that holds it. Default: the server's key.")
    private @Nullable String publicKey;

    @Override
    protected void run(Output out) throws IOException {
        // It is read twice, so that nothing is done on the word of a manifest that turns out to be forged.
        if (!Files.isRegularFile(file)) {
            throw new IllegalArgumentException(file + " is not a file: name one that 'tarn snapshot manifest' wrote");
        }
        Manifest manifest = ManifestCommand.read(file);
        Json summary = Json.line(JsonLines.SUMMARY).putAll(ManifestCommand.describe(manifest));
        String signer = checkSigner(manifest, summary);
        Comparison comparison = new Comparison(manifest, out);
        if (folder == null) {
            compareWithStore(manifest, comparison, summary, out);
        } else {
            comparison.run(file, new FolderHoldings(folder, file));
        }
        String subject = folder == null ? "s3://" + manifest.header().snapshot() : folder.toString();
        out.show(comparison.addTotals(summary).put("matches", comparison.passed()), () -> {
            if (comparison.passed()) {
                out.line("%s matches the manifest: %s".formatted(subject, comparison.totalsText()));
            }
            if (summary.has("sameSnapshot") && !summary.flag("sameSnapshot")) {
                out.line("The manifest was made from another snapshot of this name, or in another store.");
            }
            out.line(signer);
        });
        if (!comparison.passed()) {
            throw new IOException(subject + " does not match the manifest: " + comparison.totalsText());
        }
    }

    /** Anyone can sign with a key of their own, so the one in the file must be known from elsewhere. */
    private String checkSigner(Manifest manifest, Json summary) throws IOException {
        SignerKey trusted;
        try {
            trusted = publicKey != null
                    ? givenKey(publicKey)
                    : new SignerKey(server().call("public-key", new Json()).text("publicKey"));
        } catch (IOException | IllegalArgumentException e) {
            if (publicKey != null || folder == null) {
                throw e;
            }
            summary.put("signerChecked", false);
            return "The signer was NOT checked, so anyone could have made this manifest. Give --public-key, or reach the server ("
                    + e.getMessage() + ").";
        }
        String whose = publicKey != null ? "the key that you gave" : "the key of " + server().endpoint();
        if (!trusted.equals(manifest.signer())) {
            throw new IOException(file + " was not signed with " + whose
                    + ": it is forged, or from another store, whose key --public-key takes");
        }
        summary.put("signerChecked", true);
        return "Signed with " + whose + ".";
    }

    private static SignerKey givenKey(String keyOrFile) throws IOException {
        boolean literal = SignerKey.FORM.matcher(keyOrFile.strip()).matches();
        Matcher key = SignerKey.FORM.matcher(
                literal || !Files.isRegularFile(Path.of(keyOrFile)) ? keyOrFile : TextFiles.text(Path.of(keyOrFile)));
        if (!key.find()) {
            throw new IllegalArgumentException(
                    "--public-key takes what 'tarn snapshot public-key' prints, or a file that holds it");
        }
        return new SignerKey(key.group());
    }

    private void compareWithStore(Manifest manifest, Comparison comparison, Json summary, Output out)
            throws IOException {
        Manifest.Header header = manifest.header();
        try (Lines lines = server().stream("hash-snapshot", SnapshotCommand.naming(header.snapshot()))
                .showProgress(out, "Verifying")) {
            comparison.run(file, () -> itemOf(lines.next()));
            Json read = lines.summary();
            boolean same = read.text("store").equals(header.store())
                    && Long.toString(read.number("snapshotId")).equals(header.snapshotId());
            summary.put("bytesRead", read.number("bytesRead")).put("sameSnapshot", same);
        }
    }

    private static Holdings.@Nullable Item itemOf(@Nullable Json object) {
        if (object == null) {
            return null;
        }
        return new Holdings.Item(object.text("key"), object.number("size"), _ -> {
            if (!object.has("sha256")) {
                throw new IOException("too few of its shards can be read");
            }
            return object.text("sha256");
        });
    }
}
