package io.tarn.objects;

import io.tarn.cache.CacheTier;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.LoggerFactory;

/**
 * Makes a cache on the data's own disk give its space back before uploads are refused. Three marks stand at equal steps
 * above the reserve. The tier does not grow below the highest, shrinks back to that when the data has grown past the
 * middle one, and gives up pins too past the lowest.
 *
 * @param reserveBytes the free space below which uploads are refused
 */
record SharedDisk(File data, long reserveBytes) {
    /** Lasts from one look at the disk to the next, while uploads write a gigabyte a second. */
    private static final long STEP_BYTES = 256 << 20;

    long headroomBytes() {
        return mark(3);
    }

    private long mark(int steps) {
        return reserveBytes + steps * Math.min(STEP_BYTES, reserveBytes / 3);
    }

    boolean holdsAnyOf(List<Path> cacheDirs) {
        return cacheDirs.stream().anyMatch(dir -> {
            try {
                return device(dir).equals(device(data.toPath()));
            } catch (IOException _) {
                return false; // The tier leaves that folder out.
            }
        });
    }

    /** A folder that is yet to be made will be on its parent's. */
    private static Object device(Path dir) throws IOException {
        Path parent = dir.getParent();
        return parent == null || Files.exists(dir) ? Files.getAttribute(dir, "unix:dev") : device(parent);
    }

    void giveWay(CacheTier tier) {
        long freeBytes = data.getUsableSpace();
        if (freeBytes >= mark(2) || tier.stats().usedBytes() == 0) {
            return;
        }
        long pinnedBytes = tier.stats().pinnedBytes();
        tier.release(data.toPath(), headroomBytes() - freeBytes, false);
        freeBytes = data.getUsableSpace();
        if (freeBytes < mark(1)) {
            tier.release(data.toPath(), mark(2) - freeBytes, true);
        }
        if (tier.stats().pinnedBytes() < pinnedBytes) {
            LoggerFactory.getLogger(SharedDisk.class)
                    .warn("The disk of {} is nearly full, so the cache dropped some of what is pinned", data);
        }
    }
}
