package io.tarn.objects;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarn.cache.BlobRef;
import io.tarn.cache.CacheTier;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Located;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.tar.TarIndex;
import io.tarn.objects.tar.TarScanner;
import io.tarn.placement.Hold;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * The index of each tar that is read by member, built once for its blob. Those in use are in memory. The cache tier
 * keeps them too, across restarts, as two blobs of negative ID: the length, and the bytes, encrypted if the tar is.
 */
final class TarIndexes {
    private static final int MEMORY_BYTES = 32 << 20;
    private static final int ENTRY_BYTES = 200;
    private static final int MOST_UNREADABLE = 256;
    // Each may take three times the largest index in heap.
    private static final int LOADS_AT_ONCE = 2;
    private static final int VERSION_SHIFT = 56;

    private final BackEnd backEnd;
    private final MemoryBudget memory;
    private final Pacer pacer;
    private final @Nullable CacheTier tier;
    private final Semaphore loads = new Semaphore(LOADS_AT_ONCE, true);
    // Finding an archive's fault may take a million reads, during which it holds up other archives.
    private final Cache<Long, StoreException> unreadable = Caffeine.newBuilder()
            .maximumSize(MOST_UNREADABLE)
            .executor(Runnable::run)
            .build();
    private final AsyncCache<Long, TarIndex> inMemory = Caffeine.newBuilder()
            .maximumWeight(MEMORY_BYTES)
            .<Long, TarIndex>weigher((_, index) -> ENTRY_BYTES + index.bytes().length)
            .executor(Runnable::run)
            .buildAsync();

    TarIndexes(BackEnd backEnd, MemoryBudget memory, Pacer pacer, @Nullable CacheTier tier) {
        this.backEnd = backEnd;
        this.memory = memory;
        this.pacer = pacer;
        this.tier = tier;
    }

    /** @param key proves that the caller may read an encrypted archive, and so its index */
    TarIndex of(Located archive, @Nullable DataKey key) {
        StoreException known = unreadable.getIfPresent(archive.object().getBlob());
        if (known != null) {
            throw known;
        }
        AtomicBoolean first = new AtomicBoolean();
        CompletableFuture<TarIndex> index = inMemory.get(archive.object().getBlob(), (_, _) -> {
            first.set(true);
            return new CompletableFuture<>();
        });
        if (first.get()) {
            loads.acquireUninterruptibly();
            try {
                index.complete(load(archive, key));
            } catch (RuntimeException e) {
                if (e instanceof StoreException refusal && refusal.reason() == Reason.INVALID_ARGUMENT) {
                    unreadable.put(archive.object().getBlob(), refusal);
                }
                // Caffeine forgets a failure, and logs any but a cancellation.
                index.completeExceptionally(new Refused(e));
            } finally {
                loads.release();
            }
        }
        if (index.handle((_, failure) -> failure).join() instanceof Refused refused) {
            throw refused.failure;
        }
        return index.join();
    }

    private static final class Refused extends CancellationException {
        private static final long serialVersionUID = 1;
        private final RuntimeException failure;

        Refused(RuntimeException failure) {
            this.failure = failure;
        }
    }

    /** The blob that an ID in the cache tier stands for, or is the index of. */
    static long blobBehind(long id) {
        return id >= 0 ? id : (id & ((1L << VERSION_SHIFT) - 1)) >> 1;
    }

    private TarIndex load(Located archive, @Nullable DataKey key) {
        if (tier == null) {
            return scan(archive, key);
        }
        long id = Long.MIN_VALUE
                | (long) TarIndex.VERSION << VERSION_SHIFT
                | archive.object().getBlob() << 1;
        byte[] length = fetch(tier, new BlobRef(id, Integer.BYTES));
        byte[] kept = length == null
                ? null
                : fetch(tier, new BlobRef(id + 1, ByteBuffer.wrap(length).getInt()));
        byte[] opened = kept == null || key == null ? kept : key.openTarIndex(kept);
        if (opened != null) {
            return new TarIndex(opened);
        }
        TarIndex index = scan(archive, key);
        byte[] toKeep = key == null ? index.bytes() : key.sealTarIndex(index.bytes());
        offer(tier, id + 1, toKeep);
        offer(tier, id, ByteBuffer.allocate(Integer.BYTES).putInt(toKeep.length).array());
        return index;
    }

    private static byte @Nullable [] fetch(CacheTier tier, BlobRef blob) {
        ByteBuffer bytes = ByteBuffer.allocate((int) blob.size());
        try {
            tier.read(blob, 0, bytes, (_, _) -> {
                throw new StoreException(Reason.NO_SUCH_KEY, "The index is not cached.");
            });
            return bytes.array();
        } catch (StoreException _) {
            return null;
        }
    }

    private static void offer(CacheTier tier, long id, byte[] bytes) {
        tier.read(
                new BlobRef(id, bytes.length),
                0,
                ByteBuffer.allocate(bytes.length),
                (offset, into) -> into.put(bytes, (int) offset, into.remaining()));
    }

    /** Past the cache, which would fetch a whole chunk for each header. */
    private TarIndex scan(Located archive, @Nullable DataKey key) {
        Set<Long> containers = new HashSet<>();
        long size = archive.object().getSize();
        Content content = new Content(archive, key, new ByteRange(0, size), backEnd, null, containers);
        try (Chunk chunk = memory.forRead(TarScanner.MOST_READ_BYTES);
                Hold hold = backEnd.hold(containers)) {
            if (hold == null) {
                throw new StoreException(Reason.BUSY, "The archive was being moved. Try again.");
            }
            return TarScanner.scan(
                    (offset, length) -> {
                        pacer.noteClient();
                        content.read(offset, length, chunk.bytes().clear());
                        byte[] bytes = new byte[length];
                        chunk.bytes().get(0, bytes);
                        return bytes;
                    },
                    size);
        }
    }
}
