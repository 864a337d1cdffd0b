package io.tarn.objects;

import io.tarn.cache.PeerDirectory;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Located;
import io.tarn.metadata.Namespace;
import io.tarn.objects.backup.Backups;
import io.tarn.objects.crypto.Keyring;
import io.tarn.objects.mirror.Mirrors;
import io.tarn.objects.qos.Qos;
import io.tarn.objects.remote.Remotes;
import io.tarn.objects.tier.Tiers;
import io.tarn.placement.Placement;
import io.tarn.placement.Stats;
import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Joins names to bytes. Calls block, and are meant for virtual threads. Failures are {@link StoreException}s. */
public final class ObjectStore implements AutoCloseable {
    // Under the 60 seconds after which AWS's clients give up on a silent server.
    private static final Duration MEMORY_PATIENCE = Duration.ofSeconds(25);

    private final Managers managers;
    private final UUID id;
    private final ClusterControl cluster;
    private final @Nullable StoreCache cache;
    private final ReadPath direct;
    private final Staging staging;
    private final Housekeeping housekeeping;
    private final Qos qos;
    private final Remotes remotes;
    private final Mirrors mirrors;
    private final Tiers tiers;
    private final Backups backups;

    private ObjectStore(StoreConfig config, Managers managers) {
        this.managers = managers;
        Namespace namespace = managers.namespace();
        Placement placement = managers.placement();
        Pacer pacer = managers.pacer();
        id = namespace.storeId();
        cluster = new ClusterControl(namespace, placement.admin());
        qos = new Qos(managers);
        remotes = new Remotes(managers);
        tiers = new Tiers(managers, remotes);
        backups = new Backups(managers, config);
        MemoryBudget memory = new MemoryBudget(config.memoryBytes(), MEMORY_PATIENCE);
        BackEnd backEnd = new BackEnd(namespace, placement);
        namespace.db().serveOnLeader(PeerDirectory.ANNOUNCE, new PeerDirectory()::announce);
        File data = config.site().dirs().getFirst().toFile();
        SharedDisk disk = new SharedDisk(data, config.placement().reserveBytes(data.getTotalSpace()));
        cache = config.cache() == null ? null : new StoreCache(config.cache(), config.site(), disk, backEnd, pacer);
        TarIndexes indexes = new TarIndexes(backEnd, memory, pacer, cache == null ? null : cache.tier);
        direct = new ReadPath(backEnd, memory, pacer, indexes, managers.keyring());
        staging = new Staging(
                backEnd,
                memory,
                pacer,
                target -> tiers.upload(cluster.schemeOf(target.bucket()), target.storageClass()));
        housekeeping = new Housekeeping(namespace, placement, managers.lease(), pacer, config.upkeep());
        mirrors = new Mirrors(managers, remotes, this);
    }

    /** Opens or makes a store, or joins one. The message of an IOException is one line for the user. */
    public static ObjectStore open(StoreConfig config) throws IOException {
        Managers managers = Managers.open(config);
        try {
            return config.site().untilAvailable(() -> new ObjectStore(config, managers));
        } catch (StoreException e) {
            managers.close();
            throw new IOException(e.getMessage(), e);
        }
    }

    public UUID id() {
        return id;
    }

    public ClusterControl cluster() {
        return cluster;
    }

    public SharedSecret sharedSecret(String name) {
        return new SharedSecret(namespace().documents(), keyring(), name);
    }

    /** For all that moves no bytes. */
    public Namespace namespace() {
        return managers.namespace();
    }

    public Keyring keyring() {
        return managers.keyring();
    }

    public Qos qos() {
        return qos;
    }

    public Remotes remotes() {
        return remotes;
    }

    public Mirrors mirrors() {
        return mirrors;
    }

    public Tiers tiers() {
        return tiers;
    }

    public Backups backups() {
        return backups;
    }

    public Staging staging() {
        return staging;
    }

    /** Opens an object for reading from its containers. */
    public ObjectReader read(String bucket, String key, Function<Located, ByteRange> chooser) {
        return direct.read(bucket, key, chooser);
    }

    /** Reads that leave the cache alone. */
    public ReadPath direct() {
        return direct;
    }

    /** Reads through the cache. */
    public ReadPath cached() {
        return direct.through(cache());
    }

    public boolean hasCache() {
        return cache != null;
    }

    public StoreCache cache() {
        if (cache == null) {
            throw new StoreException(Reason.NO_SUCH_CACHE, "This server runs with its cache off.");
        }
        return cache;
    }

    /** Seals what is open, and does all the background work that is due before it returns. */
    public void settle() {
        housekeeping.settle();
        tiers.settle();
        backups.settle();
        if (cache != null) {
            cache.settle();
        }
    }

    /** Why writes fail until a restart, if they do. */
    public Optional<String> failure() {
        return managers.namespace().failure().or(managers.placement()::failure);
    }

    public Stats stats() {
        return managers.placement().stats();
    }

    @Override
    public void close() {
        mirrors.close();
        backups.close();
        if (cache != null) {
            cache.close();
        }
        housekeeping.close();
        tiers.close();
        qos.close();
        managers.close();
        remotes.close();
        staging.close();
    }
}
