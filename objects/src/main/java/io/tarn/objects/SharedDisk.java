package io.tarn.objects;

import io.tarn.cache.BlobRef;
import io.tarn.cache.CacheTier;
import io.tarn.cache.Warming;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.slf4j.LoggerFactory;

/**
 * Makes a cache on the data's own disk give its space back before uploads are refused. The tier never grows into the
 * disk's last GiB (or quarter), but it checks only when it admits something, and the data may grow while it is idle.
 */
record SharedDisk(CacheTier tier, File data) {
    /** Warming this makes the tier evict until it has its headroom again. No blob or index has the ID. */
    private static final BlobRef PLACEHOLDER = new BlobRef(Long.MIN_VALUE, 1);

    static boolean isShared(Path data, List<Path> cacheDirs) {
        return cacheDirs.stream().anyMatch(dir -> {
            try {
                return Files.getAttribute(dir, "unix:dev").equals(Files.getAttribute(data, "unix:dev"));
            } catch (IOException _) {
                return false; // The tier has left that folder out.
            }
        });
    }

    void giveWay() {
        // Uploads are refused below 256 MiB, or an eighth of a small disk.
        long floorBytes = Math.min(768 << 20, data.getTotalSpace() / 5);
        if (data.getUsableSpace() >= floorBytes || tier.stats().usedBytes() == 0) {
            return;
        }
        tier.evict(PLACEHOLDER);
        try (Warming warming = tier.warm(false, tier.now())) {
            warming.add(PLACEHOLDER, (_, into) -> into.put((byte) 0));
        }
        if (data.getUsableSpace() < floorBytes / 4 * 3 && tier.stats().pinnedBytes() > 0) {
            LoggerFactory.getLogger(SharedDisk.class)
                    .warn("The disk of {} is nearly full, so the cache drops what is pinned", data);
            tier.evictPinned(_ -> true);
        }
    }
}
