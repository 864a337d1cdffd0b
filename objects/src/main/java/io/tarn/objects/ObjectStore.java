package io.tarn.objects;

import com.google.protobuf.ByteString;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Located;
import io.tarn.metadata.Namespace;
import io.tarn.objects.digest.Md5;
import io.tarn.objects.digest.Md5Lanes;
import io.tarn.placement.Placement;
import io.tarn.placement.PlacementConfig;
import io.tarn.placement.Stats;
import io.tarn.placement.Upload;
import io.tarn.placement.Urgency;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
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
    private final MemoryBudget memory;
    private final BackEnd backEnd;
    private final @Nullable StoreCache cache;
    private final TarIndexes indexes;
    private final ReadPath direct;
    private final Md5Lanes md5Lanes = new Md5Lanes();
    private final Housekeeping housekeeping;

    private ObjectStore(
            StoreConfig config,
            Namespace namespace,
            Placement placement,
            WriterLease lease,
            Pacer pacer,
            SharedDisk disk) {
        this.namespace = namespace;
        this.placement = placement;
        this.pacer = pacer;
        this.memory = new MemoryBudget(config.memoryBytes(), MEMORY_PATIENCE);
        this.backEnd = new BackEnd(namespace, placement);
        this.cache = config.cache() == null ? null : new StoreCache(config.cache(), disk, backEnd);
        this.indexes = new TarIndexes(backEnd, memory, pacer, cache == null ? null : cache.tier);
        this.direct = new ReadPath(backEnd, memory, pacer, indexes, null);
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
            return new ObjectStore(config, namespace.join(), placement, lease, pacer, disk);
        } catch (RuntimeException e) {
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

    /** Reads exactly {@code size} bytes from the source, and returns once every shard of them is synced. */
    public StagedBlob stage(ByteSource source, long size) {
        Upload upload = placement.upload(Urgency.CLIENT);
        int unitBytes = placement.uploadUnitBytes();
        try (Chunk chunk = memory.forUpload((int) Math.min(size, unitBytes));
                Md5 md5 = md5Lanes.open(size)) {
            ByteBuffer buffer = chunk.bytes();
            for (long left = size; ; left -= unitBytes) {
                pacer.noteClient();
                fill(buffer.clear().limit((int) Math.min(left, unitBytes)), source);
                md5.update(buffer.flip());
                if (left <= unitBytes) {
                    ByteString digest = ByteString.copyFrom(md5.digest());
                    return new StagedBlob(namespace, upload, Extents.of(upload.finish(buffer)), size, digest);
                }
                upload.append(buffer);
            }
        } catch (RuntimeException e) {
            upload.close();
            throw e;
        }
    }

    private static void fill(ByteBuffer buffer, ByteSource source) {
        while (buffer.hasRemaining()) {
            if (source.read(buffer) < 0) {
                throw new StoreException(Reason.INVALID_ARGUMENT, "The body is shorter than its declared length.");
            }
        }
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
        return new ReadPath(backEnd, memory, pacer, indexes, cache());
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
        md5Lanes.close();
    }
}
