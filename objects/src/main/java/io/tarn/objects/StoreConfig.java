package io.tarn.objects;

import io.tarn.cache.CacheConfig;
import io.tarn.ec.KernelKind;
import io.tarn.ec.Scheme;
import io.tarn.objects.crypto.MasterKeys;
import io.tarn.placement.HealingConfig;
import io.tarn.placement.PlacementConfig;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * How this process runs its part of a store.
 *
 * @param scheme null to follow the cluster's size
 * @param memoryBytes the budget for objects' bytes on their way in and out
 */
public record StoreConfig(
        Site site,
        MasterKeys masterKeys,
        @Nullable Scheme scheme,
        KernelKind kernel,
        long memoryBytes,
        Upkeep upkeep,
        Duration rebuildAfter,
        Duration backupEvery,
        @Nullable CacheConfig cache) {
    /**
     * When space is tidied.
     *
     * @param settle how long a container is left alone before it is sealed, and again before it is rewritten
     * @param grace how long files stay after their container has been retired or rewritten
     * @param compactAt the share of dead bytes at which a container is compacted
     */
    public record Upkeep(long containerBytes, Duration settle, Duration grace, double compactAt) {
        public static final Upkeep DEFAULT =
                new Upkeep(256L << 20, Duration.ofSeconds(30), Duration.ofSeconds(30), 0.2);
    }

    public static final Duration DEFAULT_REBUILD_AFTER = HealingConfig.DEFAULT.rebuildAfter();
    public static final Duration DEFAULT_BACKUP_EVERY = Duration.ofMinutes(15);

    public StoreConfig {
        if (!backupEvery.isPositive()) {
            throw new IllegalArgumentException("backups cannot be turned off: give an interval of 1s or more");
        }
    }

    /** A whole store in one folder. */
    public static StoreConfig in(Path dir) {
        return at(Site.alone(List.of(dir)), MasterKeys.in(dir));
    }

    public static StoreConfig at(Site site, MasterKeys masterKeys) {
        return new StoreConfig(
                site,
                masterKeys,
                null,
                KernelKind.VECTOR,
                320L << 20,
                Upkeep.DEFAULT,
                DEFAULT_REBUILD_AFTER,
                DEFAULT_BACKUP_EVERY,
                null);
    }

    public StoreConfig with(@Nullable Scheme scheme, KernelKind kernel) {
        return new StoreConfig(site, masterKeys, scheme, kernel, memoryBytes, upkeep, rebuildAfter, backupEvery, cache);
    }

    public StoreConfig with(Upkeep upkeep) {
        return new StoreConfig(site, masterKeys, scheme, kernel, memoryBytes, upkeep, rebuildAfter, backupEvery, cache);
    }

    public StoreConfig with(MasterKeys masterKeys) {
        return new StoreConfig(site, masterKeys, scheme, kernel, memoryBytes, upkeep, rebuildAfter, backupEvery, cache);
    }

    public StoreConfig rebuildingAfter(Duration delay) {
        return new StoreConfig(site, masterKeys, scheme, kernel, memoryBytes, upkeep, delay, backupEvery, cache);
    }

    public StoreConfig backingUpEvery(Duration interval) {
        return new StoreConfig(site, masterKeys, scheme, kernel, memoryBytes, upkeep, rebuildAfter, interval, cache);
    }

    /**
     * Gives the store a cache.
     *
     * @param dirs if empty, {@code cache} in the first data folder
     * @param sizeBytes if empty, a tenth of the free space
     */
    public StoreConfig withCache(List<Path> dirs, OptionalLong sizeBytes) {
        Path usual = site.dirs().getFirst().resolve("cache");
        CacheConfig tier = new CacheConfig(dirs.isEmpty() ? List.of(usual) : dirs, sizeBytes);
        return new StoreConfig(site, masterKeys, scheme, kernel, memoryBytes, upkeep, rebuildAfter, backupEvery, tier);
    }

    PlacementConfig placement() {
        HealingConfig usual = HealingConfig.DEFAULT;
        return new PlacementConfig(
                site.manager(Site.Part.CONTAINERS, scheme),
                site.disks(scheme),
                site.rack(),
                site.deviceClass(),
                scheme,
                kernel,
                upkeep.containerBytes(),
                upkeep.settle(),
                upkeep.grace(),
                new HealingConfig(usual.heartbeat(), rebuildAfter, usual.scrubEvery()));
    }
}
