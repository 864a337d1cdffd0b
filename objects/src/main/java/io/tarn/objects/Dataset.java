package io.tarn.objects;

import io.tarn.cache.BlobRef;
import io.tarn.cache.CacheGroup;
import io.tarn.cache.Warming;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Keys;
import io.tarn.metadata.Listing;
import io.tarn.metadata.Located;
import io.tarn.metadata.proto.StoredObject;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The objects under a prefix, or on a list, as the cache sees them. Each call goes through them afresh. */
public final class Dataset {
    /**
     * How much is cached. Bytes that several keys share count for each.
     *
     * @param missing listed keys that do not exist
     * @param complete false if it stopped at its limit
     */
    public record Residency(
            long objects, long bytes, long residentBytes, long pinnedBytes, List<String> missing, boolean complete) {}

    private static final int PAGE_SIZE = 1000;
    private static final int BLOBS_AT_ONCE = 32;

    private final CacheGroup group;
    private final BackEnd backEnd;
    private final Pacer pacer;
    private final String bucket;
    private final String prefix;
    private final @Nullable List<String> keys;
    private final Runnable checkWanted;

    Dataset(
            CacheGroup group,
            BackEnd backEnd,
            Pacer pacer,
            String bucket,
            String prefix,
            @Nullable List<String> keys,
            Runnable checkWanted) {
        this.group = group;
        this.backEnd = backEnd;
        this.pacer = pacer;
        this.bucket = bucket;
        this.prefix = prefix;
        this.keys = keys;
        this.checkWanted = checkWanted;
    }

    public Residency measure(long mostObjects) {
        var sum = new Object() {
            long objects;
            long bytes;
            long resident;
            long pinned;
        };
        List<String> missing = new ArrayList<>();
        boolean complete = visit(missing::add, blobs -> {
            if (sum.objects == mostObjects) {
                return false;
            }
            sum.objects++;
            for (BlobRef blob : blobs) {
                CacheGroup.Residency resident = group.residency(blob);
                sum.bytes += blob.size();
                sum.resident += resident.bytes();
                sum.pinned += resident.pinned() ? resident.bytes() : 0;
            }
            return true;
        });
        return new Residency(sum.objects, sum.bytes, sum.resident, sum.pinned, missing, complete);
    }

    /**
     * Brings the objects into the cache, and stops at the first that does not fit.
     *
     * @param since {@link StoreCache#now}, or what that was before the first part if this is a part of a larger dataset
     * @param onDone is given the size of each finished blob, on any thread
     * @return whether all fitted
     */
    public boolean warm(boolean pin, long since, LongConsumer onDone) {
        Semaphore turns = new Semaphore(BLOBS_AT_ONCE);
        AtomicReference<Warming.Result> outcome = new AtomicReference<>(Warming.Result.CACHED);
        AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
        try (Warming warming = group.tier().warm(pin, since);
                ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            Consumer<BlobRef> add = blob -> {
                try {
                    pacer.run(() -> outcome.compareAndSet(
                            Warming.Result.CACHED, group.warm(warming, blob, backEnd.whereverIs(blob.id()))));
                    onDone.accept(blob.size());
                } catch (RuntimeException e) {
                    // What was deleted meanwhile is no longer part of the dataset.
                    if (!(e instanceof StoreException refusal && refusal.reason() == Reason.BUSY)) {
                        failure.compareAndSet(null, e);
                    }
                } finally {
                    turns.release();
                }
            };
            visit(_ -> {}, blobs -> {
                for (BlobRef blob : blobs) {
                    turns.acquireUninterruptibly();
                    checkWanted.run();
                    if (failure.get() != null || outcome.get() != Warming.Result.CACHED) {
                        return false;
                    }
                    threads.execute(() -> add.accept(blob));
                }
                return true;
            });
        }
        RuntimeException first = failure.get();
        if (first != null) {
            throw first;
        }
        return outcome.get() == Warming.Result.CACHED;
    }

    public void unpin() {
        forEachBlob(group::unpin);
    }

    public void evict() {
        forEachBlob(group::evict);
    }

    private void forEachBlob(Consumer<BlobRef> action) {
        group.tier().flush();
        visit(_ -> {}, blobs -> {
            blobs.forEach(action);
            return true;
        });
    }

    /** Gives each object's blobs to the visitor until it returns false, and returns whether it saw all. */
    private boolean visit(Consumer<String> onMissing, Predicate<List<BlobRef>> visitor) {
        if (keys == null) {
            return visitPrefix(visitor);
        }
        for (String key : keys) {
            checkWanted.run();
            List<BlobRef> blobs = lookUp(prefix + key);
            if (blobs == null) {
                onMissing.accept(prefix + key);
            } else if (!visitor.test(blobs)) {
                return false;
            }
        }
        return true;
    }

    private boolean visitPrefix(Predicate<List<BlobRef>> visitor) {
        Keys names = backEnd.namespace().keys();
        for (String after = ""; ; ) {
            checkWanted.run();
            Listing<StoredObject> page = names.list(bucket, new Listing.Query(prefix, "", after, PAGE_SIZE));
            for (Listing.Entry<StoredObject> entry : page.entries()) {
                StoredObject object = entry.value();
                List<BlobRef> blobs = object.getPartCount() == 0
                        ? List.of(BlobShape.of(object).blob(object.getBlob(), object.getSize()))
                        : lookUp(entry.key());
                if (blobs != null && !visitor.test(blobs)) {
                    return false;
                }
            }
            if (!page.truncated()) {
                return true;
            }
            after = page.last();
        }
    }

    private @Nullable List<BlobRef> lookUp(String key) {
        return backEnd.namespace().keys().<@Nullable List<BlobRef>>locateMany(bucket, finder -> {
            Located found = finder.apply(key);
            return found == null
                    ? null
                    : found.pieces(0, found.object().getSize()).stream()
                            .map(BlobShape.of(found.object())::blob)
                            .toList();
        });
    }
}
