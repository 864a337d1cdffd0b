package io.tarn.objects;

import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Located;
import io.tarn.metadata.Namespace;
import io.tarn.objects.crypto.Keyring;
import io.tarn.placement.Placement;
import io.tarn.placement.PlacementConfig;
import io.tarn.placement.Stats;
import io.tarn.placement.Urgency;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Joins names to bytes. Calls block, and are meant for virtual threads. Failures are {@link StoreException}s. */
public final class ObjectStore implements AutoCloseable {
    // Under the 60 seconds after which AWS's clients give up on a silent server.
    private static final Duration MEMORY_PATIENCE = Duration.ofSeconds(25);

    private final Namespace namespace;
    private final Placement placement;
    private final Pacer pacer;
    private final @Nullable StoreCache cache;
    private final ReadPath direct;
    private final Keyring keyring;
    private final Staging staging;
    private final Housekeeping housekeeping;

    private ObjectStore(
            StoreConfig config,
            Namespace namespace,
            Placement placement,
            WriterLease lease,
            Pacer pacer,
            SharedDisk disk,
            Keyring keyring) {
        this.keyring = keyring;
        this.namespace = namespace;
        this.placement = placement;
        this.pacer = pacer;
        MemoryBudget memory = new MemoryBudget(config.memoryBytes(), MEMORY_PATIENCE);
        BackEnd backEnd = new BackEnd(namespace, placement);
        this.cache = config.cache() == null ? null : new StoreCache(config.cache(), disk, backEnd);
        TarIndexes indexes = new TarIndexes(backEnd, memory, pacer, cache == null ? null : cache.tier);
        this.direct = new ReadPath(backEnd, memory, pacer, indexes, keyring);
        this.staging = new Staging(backEnd, memory, pacer, _ -> placement.upload(Urgency.CLIENT));
        this.housekeeping = new Housekeeping(namespace, placement, lease, pacer, config.upkeep());
    }

    /** Opens or makes a store. The message of an IOException is one line for the user. */
    public static ObjectStore open(StoreConfig config) throws IOException {
        // The two managers start side by side.
        CompletableFuture<Namespace> namespace =
                CompletableFuture.supplyAsync(() -> openNamespace(config), task -> new Thread(task).start());
        WriterLease lease = new WriterLease(namespace::join);
        Pacer pacer = new Pacer();
        StoreConfig.Upkeep upkeep = config.upkeep();
        PlacementConfig layout = new PlacementConfig(
                config.metadataDir("containers"),
                config.nodeDirs(),
                config.scheme(),
                config.kernel(),
                upkeep.containerBytes(),
                upkeep.settle(),
                upkeep.grace());
        Placement placement = null;
        try {
            placement = Placement.open(layout, () -> namespace.join().storeId(), lease, pacer);
            File data = config.dir().toFile();
            SharedDisk disk = new SharedDisk(data, layout.reserveBytes(data.getTotalSpace()));
            Keyring keyring = Keyring.open(namespace.join(), config.masterKeys());
            return new ObjectStore(config, namespace.join(), placement, lease, pacer, disk, keyring);
        } catch (IOException | RuntimeException e) {
            if (placement != null) {
                placement.close();
            }
            namespace.thenAccept(Namespace::close).exceptionally(_ -> null).join();
            Throwable cause = e instanceof CompletionException ? e.getCause() : e;
            if (cause instanceof UncheckedIOException failure) {
                throw failure.getCause();
            }
            if (cause instanceof IllegalStateException || cause instanceof StoreException) {
                throw new IOException(cause.getMessage(), cause);
            }
            throw e;
        }
    }

    private static Namespace openNamespace(StoreConfig config) {
        try {
            return Namespace.open(config.metadataDir("namespace"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** For all that moves no bytes. Fetch it for each request: that is how background work knows to yield. */
    public Namespace namespace() {
        pacer.noteClient();
        return namespace;
    }

    public Keyring keyring() {
        return keyring;
    }

    public Staging staging() {
        return staging;
    }

    /** Stages bytes as they are, in the store's own scheme. */
    public StagedBlob stage(ByteSource source, long size) {
        return staging.stage(Staging.Target.object("", null), source, size);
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

    public StoreCache cache() {
        if (cache == null) {
            throw new StoreException(Reason.INVALID_ARGUMENT, "This server runs with its cache off.");
        }
        return cache;
    }

    /** Seals what is open, and does all the background work that is due before it returns. */
    public void settle() {
        housekeeping.settle();
        if (cache != null) {
            cache.settle();
        }
    }

    /** Why writes fail until a restart, if they do. */
    public Optional<String> failure() {
        return namespace.failure().or(placement::failure);
    }

    public Stats stats() {
        return placement.stats();
    }

    @Override
    public void close() {
        if (cache != null) {
            cache.close();
        }
        housekeeping.close();
        placement.close();
        namespace.close();
        staging.close();
    }
}
