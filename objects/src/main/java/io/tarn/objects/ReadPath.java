package io.tarn.objects;

import io.tarn.cache.CacheGroup;
import io.tarn.cache.CacheGroup.Source;
import io.tarn.cluster.Pacer;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.metadata.Located;
import io.tarn.metadata.proto.StoredObject;
import io.tarn.objects.BatchLayout.Sample;
import io.tarn.objects.crypto.CustomerKey;
import io.tarn.objects.crypto.DataKey;
import io.tarn.objects.crypto.Keyring;
import io.tarn.objects.tar.TarHeader;
import io.tarn.placement.Hold;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads objects, through the cache or not. Names are always looked up afresh, so no read is stale. */
public final class ReadPath {
    // Bounds a batch of objects that have thousands of parts each.
    private static final int MOST_BATCH_PIECES = 50_000;

    private final BackEnd backEnd;
    private final MemoryBudget memory;
    private final Pacer pacer;
    private final TarIndexes indexes;
    private final Keyring keyring;
    private final @Nullable CustomerKey customerKey;
    private final @Nullable StoreCache cache;
    private final @Nullable CacheGroup group;

    ReadPath(BackEnd backEnd, MemoryBudget memory, Pacer pacer, TarIndexes indexes, Keyring keyring) {
        this(backEnd, memory, pacer, indexes, keyring, null, null);
    }

    private ReadPath(
            BackEnd backEnd,
            MemoryBudget memory,
            Pacer pacer,
            TarIndexes indexes,
            Keyring keyring,
            @Nullable CustomerKey customerKey,
            @Nullable StoreCache cache) {
        this.keyring = keyring;
        this.customerKey = customerKey;
        this.indexes = indexes;
        this.backEnd = backEnd;
        this.memory = memory;
        this.pacer = pacer;
        this.cache = cache;
        this.group = cache == null ? null : cache.group;
    }

    ReadPath through(StoreCache storeCache) {
        return new ReadPath(backEnd, memory, pacer, indexes, keyring, customerKey, storeCache);
    }

    /** For Tarn's own copying, which is no reason to bring bytes to a faster tier. */
    public ReadPath unnoticed() {
        return new ReadPath(
                new BackEnd(backEnd.namespace(), backEnd.placement(), false), memory, pacer, indexes, keyring);
    }

    /** Can also read the objects that are encrypted under this key. */
    public ReadPath with(@Nullable CustomerKey key) {
        return key == null ? this : new ReadPath(backEnd, memory, pacer, indexes, keyring, key, cache);
    }

    /** The object's key, or null if it is not encrypted. Refuses if it needs a customer's key that this has not. */
    public @Nullable DataKey unlock(StoredObject object) {
        return keyring.unlock(object.getEncryption(), customerKey);
    }

    public boolean isCached() {
        return cache != null;
    }

    /** Opens an object's current version for reading. */
    public ObjectReader read(String bucket, String key, Function<Located, ByteRange> chooser) {
        return read(bucket, key, null, chooser);
    }

    /**
     * Opens an object for reading.
     *
     * @param version null for the current one
     * @param chooser picks a range within the object, or throws. It may be called more than once
     */
    public ObjectReader read(
            String bucket, String key, @Nullable String version, Function<Located, ByteRange> chooser) {
        pacer.noteClient();
        return BackEnd.untilHeld(() -> backEnd.namespace()
                .keys()
                .locate(bucket, key, version, found -> open(bucket, found, chooser.apply(found))));
    }

    private @Nullable ObjectReader open(String bucket, Located found, ByteRange range) {
        Set<Long> containers = new HashSet<>();
        Content content = new Content(found, unlock(found.object()), range, backEnd, group, containers);
        LongConsumer readAhead = cache == null ? ReadAhead.NONE : cache.readAhead.plan(found, content);
        Hold hold = backEnd.hold(containers);
        if (hold == null) {
            return null;
        }
        LongConsumer beforeRead = end -> {
            pacer.noteClient();
            readAhead.accept(end);
        };
        return new ObjectReader(found.object(), content, memory, beforeRead, () -> {
            hold.close();
            if (cache != null && range.length() > 0) {
                int misses = content.source() == Source.MISS ? 1 : 0;
                cache.count(bucket, 1 - misses, misses);
            }
        });
    }

    /** Where a file is in an object that is a tar, or null. The first call for a blob reads all its headers. */
    public @Nullable ByteRange findMember(Located archive, String member) {
        return indexes.of(archive, unlock(archive.object())).find(member);
    }

    /**
     * Looks all the entries up at one moment, and opens the tar that holds them.
     *
     * @param check sees each key and its object before anything of it is read, and throws to refuse
     */
    public BatchReader readBatch(
            String bucket, List<BatchEntry> entries, boolean skipMissing, BiConsumer<String, StoredObject> check) {
        pacer.noteClient();
        return BackEnd.untilHeld(() -> backEnd.namespace().keys().locateMany(bucket, finder -> {
            Set<Long> containers = new HashSet<>();
            List<Sample> samples = resolve(entries, finder, skipMissing, check, containers);
            Hold hold = backEnd.hold(containers);
            return hold == null
                    ? null
                    : new BatchReader(samples, memory, pacer, () -> {
                        hold.close();
                        if (cache != null) {
                            cache.count(bucket, BatchReader.count(samples, true), BatchReader.count(samples, false));
                        }
                    });
        }));
    }

    private List<Sample> resolve(
            List<BatchEntry> entries,
            Function<String, @Nullable Located> finder,
            boolean skipMissing,
            BiConsumer<String, StoredObject> check,
            Set<Long> containers) {
        List<Sample> samples = new ArrayList<>(entries.size());
        int pieces = 0;
        String key = null;
        Located found = null;
        DataKey dataKey = null;
        for (BatchEntry entry : entries) {
            // The files of one sample, or the ranges of one object, usually come together.
            if (!entry.key().equals(key)) {
                key = entry.key();
                found = finder.apply(key);
                if (found != null) {
                    check.accept(key, found.object());
                    dataKey = unlock(key, found);
                }
            }
            ByteRange whole = found == null ? null : wholeOf(entry, found, dataKey);
            if (found != null && whole != null) {
                Content content = new Content(found, dataKey, entry.within(whole), backEnd, group, containers);
                String name = entry.nameInTar(samples.size());
                samples.add(new Sample(
                        new TarHeader(
                                name, content.range().length(), found.object().getModifiedSeconds()),
                        content));
                pieces += content.pieceCount();
            } else if (skipMissing) {
                samples.add(new Sample(new TarHeader(BatchEntry.nameIfMissing(samples.size()), 0, 0), null));
            } else {
                throw new StoreException(
                        Reason.NO_SUCH_KEY,
                        "Entry " + samples.size() + " of the batch, '" + entry.path() + "', does not exist.");
            }
            if (pieces > MOST_BATCH_PIECES) {
                throw new StoreException(
                        Reason.INVALID_ARGUMENT, "A batch may span at most 50,000 objects and multipart parts.");
            }
        }
        return samples;
    }

    private @Nullable DataKey unlock(String key, Located found) {
        try {
            return unlock(found.object());
        } catch (StoreException e) {
            throw naming(key, e);
        }
    }

    private static StoreException naming(String key, StoreException refusal) {
        return new StoreException(refusal.reason(), "'" + key + "': " + refusal.getMessage(), refusal);
    }

    private @Nullable ByteRange wholeOf(BatchEntry entry, Located found, @Nullable DataKey dataKey) {
        if (entry.member() == null) {
            return new ByteRange(0, found.object().getSize());
        }
        try {
            return indexes.of(found, dataKey).find(entry.member());
        } catch (StoreException e) {
            throw naming(entry.key(), e);
        }
    }
}
