package io.tarn.cli.versions;

import io.tarn.gateway.manifest.Manifest;
import io.tarn.gateway.protocol.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The files below a folder. Keys are made from paths, and never paths from keys, and links are not followed: so nothing
 * in a manifest can lead outside. Sorting each folder's names, with a slash after those of folders, gives key order.
 */
final class FolderHoldings implements Holdings {
    private static final int READ_BYTES = 256 << 10;

    private record Child(String key, Path path, BasicFileAttributes attributes) {}

    private final Deque<Child> waiting = new ArrayDeque<>();
    private final Path manifest;

    /** @param manifest left out, if it is kept beside the files that it lists */
    FolderHoldings(Path folder, Path manifest) throws IOException {
        if (!Files.isDirectory(folder)) {
            throw new IllegalArgumentException(folder + " is not a folder");
        }
        this.manifest = manifest.toRealPath();
        enter(folder.toRealPath(), "");
    }

    @Override
    public @Nullable Item next() throws IOException {
        while (!waiting.isEmpty()) {
            Child child = waiting.pop();
            if (child.attributes.isDirectory()) {
                enter(child.path, child.key);
            } else if (!child.path.equals(manifest)) {
                return new Item(
                        child.key,
                        child.attributes.isRegularFile() ? child.attributes.size() : -1,
                        readBytes -> sha256(child, readBytes));
            }
        }
        return null;
    }

    @Override
    public Finding absent(Manifest.Entry entry) {
        if (entry.key().endsWith("/") && entry.size() == 0) {
            return new Finding(Finding.Kind.SKIPPED, entry.key(), "an empty marker for a folder");
        }
        boolean possible = Collections.disjoint(List.of(entry.key().split("/", -1)), List.of("", ".", ".."));
        return new Finding(Finding.Kind.MISSING, entry.key(), possible ? null : "no file can have this name");
    }

    private void enter(Path folder, String prefix) throws IOException {
        List<Child> children = new ArrayList<>();
        try (DirectoryStream<Path> paths = Files.newDirectoryStream(folder)) {
            for (Path path : paths) {
                BasicFileAttributes attributes =
                        Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
                children.add(new Child(
                        prefix + path.getFileName() + (attributes.isDirectory() ? "/" : ""), path, attributes));
            }
        }
        children.sort(Comparator.comparing(Child::key, Manifest.KEY_ORDER));
        children.reversed().forEach(waiting::push);
    }

    private static String sha256(Child file, LongConsumer readBytes) throws IOException {
        MessageDigest digest = Digests.sha256();
        byte[] piece = new byte[Math.clamp(file.attributes.size(), 1, READ_BYTES)];
        try (InputStream in = Files.newInputStream(file.path, LinkOption.NOFOLLOW_LINKS)) {
            for (int count = in.read(piece); count >= 0; count = in.read(piece)) {
                digest.update(piece, 0, count);
                readBytes.accept(count);
            }
        }
        return Digests.hex(digest.digest());
    }
}
