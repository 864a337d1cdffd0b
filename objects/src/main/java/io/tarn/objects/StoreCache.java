package io.tarn.objects;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarn.cache.CacheConfig;
import io.tarn.cache.CacheGroup;
import io.tarn.cache.CacheStats;
import io.tarn.cache.CacheTier;
import io.tarn.cache.PeerDirectory;
import io.tarn.cluster.Pacer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The store's cache tier, and how well it serves each dataset: a bucket or a snapshot. */
public final class StoreCache {
    /** Reads since the server started. A GET is one, and so is each sample of a batch. */
    public record Reads(long hits, long misses) {}

    /** The whole cache. {@code fetchedBytes} were read from the containers, for misses, read-ahead and warming */
    public record Totals(
            long sizeBytes,
            long usedBytes,
            long residentBytes,
            long pinnedBytes,
            long fetchedBytes,
            long diskErrors,
            Reads reads) {}

    private record Counter(LongAdder hits, LongAdder misses) {
        Counter() {
            this(new LongAdder(), new LongAdder());
        }

        void add(long moreHits, long moreMisses) {
            hits.add(moreHits);
            misses.add(moreMisses);
        }

        Reads reads() {
            return new Reads(hits.sum(), misses.sum());
        }
    }

    private static final int MOST_DATASETS = 256;
    private static final Duration PIN_CHECK_INTERVAL = Duration.ofMinutes(1);
    private static final Duration SPACE_CHECK_INTERVAL = Duration.ofMillis(200);

    final CacheTier tier;
    final CacheGroup group;
    final ReadAhead readAhead;
    private final BackEnd backEnd;
    private final Pacer pacer;
    private final Counter total = new Counter();
    private final Cache<String, Counter> datasets = Caffeine.newBuilder()
            .maximumSize(MOST_DATASETS)
            .executor(Runnable::run)
            .build();
    private final List<Job> jobs = new ArrayList<>();
    private volatile boolean open = true;

    StoreCache(CacheConfig config, Site site, SharedDisk disk, BackEnd backEnd, Pacer pacer) {
        this.backEnd = backEnd;
        this.pacer = pacer;
        long lastBlob = backEnd.namespace().blobs().lastId();
        boolean shared = disk.holdsAnyOf(config.dirs());
        tier = CacheTier.open(
                shared ? config.withHeadroom(disk.headroomBytes()) : config,
                backEnd.namespace().storeId(),
                id -> TarIndexes.blobBehind(id) <= lastBlob);
        group = new CacheGroup(tier, site.network(), site.cacheGroup(), backEnd::whereverIs);
        readAhead = new ReadAhead(group, backEnd);
        if (!site.isAlone()) {
            jobs.add(Job.repeating(
                    "cache peers",
                    PeerDirectory.ANNOUNCE_INTERVAL,
                    () -> group.announce(self -> backEnd.namespace().db().callLeader(PeerDirectory.ANNOUNCE, self))));
        }
        jobs.add(Job.repeating("cache pins", PIN_CHECK_INTERVAL, this::dropDeletedPins));
        if (shared) {
            jobs.add(Job.repeating("cache space", SPACE_CHECK_INTERVAL, () -> disk.giveWay(tier)));
        }
    }

    void count(String dataset, long hits, long misses) {
        total.add(hits, misses);
        datasets.get(dataset, _ -> new Counter()).add(hits, misses);
    }

    /** Lists a dataset before its first read. */
    public void track(String dataset) {
        count(dataset, 0, 0);
    }

    /**
     * Names some objects of a bucket or snapshot.
     *
     * @param keys each follows the prefix; null for all that are under it
     * @param checkWanted is called often, and throws to stop the work
     */
    public Dataset dataset(String bucket, String prefix, @Nullable List<String> keys, Runnable checkWanted) {
        return new Dataset(group, backEnd, pacer, bucket, prefix, keys, checkWanted);
    }

    /** The cache's own clock. */
    public long now() {
        return tier.now();
    }

    public Totals totals() {
        CacheStats stats = tier.stats();
        return new Totals(
                stats.sizeBytes(),
                stats.usedBytes(),
                stats.residentBytes(),
                stats.pinnedBytes(),
                stats.originBytes(),
                stats.diskErrors(),
                total.reads());
    }

    /** The datasets that were read or warmed since the start; if there are many, the busiest. */
    public SortedMap<String, Reads> datasets() {
        SortedMap<String, Reads> reads = new TreeMap<>();
        datasets.asMap().forEach((name, counter) -> reads.put(name, counter.reads()));
        return reads;
    }

    private void dropDeletedPins() {
        if (tier.stats().pinnedBytes() > 0) {
            tier.evictPinned(
                    blob -> open && backEnd.namespace().blobs().extents(blob).isEmpty());
        }
    }

    void settle() {
        jobs.forEach(Job::step);
        tier.flush();
    }

    void close() {
        open = false;
        jobs.forEach(Job::close);
        readAhead.close();
        group.close();
    }
}
