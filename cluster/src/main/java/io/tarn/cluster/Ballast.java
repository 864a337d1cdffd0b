package io.tarn.cluster;

import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.SplittableRandom;

/** A file that is given up when something else fills the disk, so that deletes can still be logged. */
final class Ballast {
    private static final int BYTES = 16 << 20;
    // The largest log entry, and what Ratis preallocates after it.
    private static final long ONE_APPEND_BYTES = 5 << 20;

    private final Path file;
    private final FileStore disk;
    private volatile boolean held;

    Ballast(Path file) throws IOException {
        this.file = file;
        this.disk = Files.getFileStore(file.getParent());
        this.held = Files.exists(file);
    }

    boolean spaceIsLow() {
        try {
            return disk.getUsableSpace() < (held ? BYTES : 3L * BYTES);
        } catch (IOException _) {
            return true;
        }
    }

    /** As of the last {@link #makeRoom}. */
    boolean isHeld() {
        return held;
    }

    /** Whether the room left should go to commands that free space. */
    boolean isGivenUp() {
        return !held && spaceIsLow();
    }

    /** Drops or restores the file as needed. False if there is no room for another log entry even so. */
    synchronized boolean makeRoom() throws IOException {
        boolean low = spaceIsLow();
        if (low) {
            Files.deleteIfExists(file);
        } else if (!held) {
            byte[] incompressible = new byte[BYTES];
            new SplittableRandom().nextBytes(incompressible);
            Files.write(file, incompressible);
        }
        held = !low;
        return !low || disk.getUsableSpace() >= ONE_APPEND_BYTES;
    }
}
