package io.tarn.gateway.manifest;

import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.UriCodec;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.function.Consumer;

/** Writes a {@link Manifest} a line at a time, and keeps none of them. */
public final class ManifestWriter {
    private final Consumer<String> lines;
    private final MessageDigest root = Digests.sha256();
    private long objects;
    private long bytes;

    public ManifestWriter(Manifest.Header header, Consumer<String> lines) {
        this.lines = lines;
        write("tarn-manifest " + Manifest.VERSION);
        write("snapshot " + header.snapshot());
        write("snapshot-id " + header.snapshotId());
        write("created " + header.created());
        write("store " + header.store());
    }

    /** Call it in key order. */
    public void add(Manifest.Entry entry) {
        objects++;
        bytes += entry.size();
        write(entry.sha256() + " " + entry.size() + " " + UriCodec.encodePath(entry.key()));
    }

    public void finish(SigningKey key) {
        write("objects " + objects);
        write("bytes " + bytes);
        String rootLine = "root " + Digests.hex(root.digest());
        lines.accept(rootLine);
        lines.accept("public-key " + key.publicKey());
        lines.accept("signature " + Base64.getEncoder().encodeToString(key.sign(Manifest.bytesOf(rootLine))));
    }

    private void write(String line) {
        root.update(Manifest.bytesOf(line));
        lines.accept(line);
    }
}
