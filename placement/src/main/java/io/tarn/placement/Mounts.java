package io.tarn.placement;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Tells a disk that is not mounted from one that was wiped. Rebuilding the first would fill the file system under it. */
final class Mounts {
    private Mounts() {}

    /** The mount point of the file system that the folder is on, or would be made on. Empty if a disk cannot say. */
    static String of(Path folder) {
        try {
            Path at = folder.toAbsolutePath();
            while (!Files.isDirectory(at)) at = Objects.requireNonNull(at.getParent());
            at = at.toRealPath();
            while (!isMountPoint(at)) at = Objects.requireNonNull(at.getParent());
            return at.toString();
        } catch (IOException _) {
            return "";
        }
    }

    /** Throws unless a file system is mounted at what {@link #of} returned. */
    static void require(String mount) throws IOException {
        if (!mount.isEmpty() && !isMountPoint(Path.of(mount)))
            throw new IOException("no disk is mounted at " + mount + ". Mount one, or drain and remove the node");
    }

    private static boolean isMountPoint(Path dir) throws IOException {
        Path parent = dir.getParent();
        return parent == null || (Files.isDirectory(dir) && !device(dir).equals(device(parent)));
    }

    private static Object device(Path dir) throws IOException {
        return Files.getAttribute(dir, "unix:dev");
    }
}
