package io.tarn.cache;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Ranks chunks, so that a chunk enters a full cache only on evidence that it is better than what it displaces.
 *
 * <p>A cached chunk has a <i>worth</i> and a missed one a <i>claim</i>, which must be greater. A first read claims only
 * free space, since a first epoch cannot be told from a scan. A repeat also claims the place of chunks that {@link
 * Cohorts} has found stale, and of those read at least twice less often. Epochs never make counts differ that much, so
 * they leave the resident set alone, while skewed traffic is ranked by frequency.
 *
 * <p>LIRS's rule, to admit a chunk read twice since the victim was, lost: in shuffled epochs that victim is about to be
 * hit. Any thread may call this class. It does no I/O and reads no clock.
 */
final class Policy {
    static final int REMOVED = 0;
    static final int STALE = 1;
    private static final int NEVER_READ = 3;

    /** The worth of a chunk that may not be evicted, and the claim of a chunk that must be admitted. */
    static final int HIGHEST = NEVER_READ + Use.MOST_READS + 1;

    /** A chunk that asks for a place, with the {@link Use} it will have there. */
    record Candidate(Chunk chunk, int use, int claim) {}

    private final ChunkTable table;
    private final Cohorts cohorts;
    private final Ghosts ghosts;
    private final AtomicLong chunks = new AtomicLong();
    private final AtomicLong residentBytes = new AtomicLong();
    private final AtomicLong pinnedBytes = new AtomicLong();

    /** The first ticks of the warm-ups under way. */
    private final List<Long> warmUps = new ArrayList<>();

    private volatile long warmingSince = Long.MAX_VALUE;

    Policy(Arena arena, ChunkTable table, long capacityBytes) {
        this.table = table;
        cohorts = new Cohorts(capacityBytes);
        ghosts = new Ghosts(arena, cohorts, capacityBytes);
    }

    /** Reads within one tick count once: they are mostly one reader working through the chunk. */
    void hit(int entry, Chunk chunk, long blobBytes) {
        int use = table.use(entry);
        long now = cohorts.now();
        long tick = Use.tick(use, now);
        if (use == Use.ABSENT || tick == now) return;
        // Otherwise a job's reads would make an old warm-up's chunks look like a new one's.
        int kept = isBeingWarmed(use, tick) ? use : use & ~Use.WARMED;
        if (table.swapUse(entry, use, Use.again(kept, now))) {
            cohorts.residentHit(tick, chunk, blobBytes);
            cohorts.addResidents(tick, -1);
            cohorts.addResidents(now, 1);
        }
    }

    /** The candidate must then be admitted or {@linkplain #remember remembered}. */
    Candidate miss(Chunk chunk, long blobBytes) {
        int ghost = ghosts.take(chunk);
        long now = cohorts.now();
        if (ghost == Use.ABSENT) {
            cohorts.firstRead();
            return new Candidate(chunk, Use.of(now, 1, 0), REMOVED + 1);
        }
        cohorts.ghostReturned(Use.tick(ghost, now), chunk, blobBytes);
        return new Candidate(chunk, Use.again(ghost, now), NEVER_READ + Use.reads(ghost, now) - 1);
    }

    /** A chunk that enters whatever its history. */
    Candidate demand(Chunk chunk, int flags) {
        return new Candidate(chunk, Use.of(cohorts.now(), 1, flags), HIGHEST);
    }

    void remember(Chunk chunk, int use) {
        ghosts.add(chunk, use, chunks.get());
    }

    void advance(int bytesRead) {
        if (cohorts.advance(bytesRead)) ghosts.sweep();
    }

    int worth(int entry) {
        int use = table.use(entry);
        if (use == Use.ABSENT) return REMOVED;
        long now = cohorts.now();
        long tick = Use.tick(use, now);
        if (Use.isPinned(use) || isBeingWarmed(use, tick)) return HIGHEST;
        return cohorts.isStale(tick) ? STALE : NEVER_READ + Use.reads(use, now);
    }

    private boolean isBeingWarmed(int use, long tick) {
        return (use & Use.WARMED) != 0 && tick >= warmingSince;
    }

    long now() {
        return cohorts.now();
    }

    /** Until the returned action is run, chunks warmed since this tick are not evicted. */
    synchronized Runnable protectWarmed(long since) {
        long first = Math.min(since, now());
        warmUps.add(first);
        warmingSince = Math.min(warmingSince, first);
        return () -> endProtection(first);
    }

    private synchronized void endProtection(Long first) {
        warmUps.remove(first);
        warmingSince = warmUps.stream().reduce(Long.MAX_VALUE, Math::min);
    }

    /** Marks a cached chunk as just warmed, or pinned. It is no hit: it says nothing of what jobs read. */
    void refresh(int entry, int flags) {
        int use = table.use(entry);
        long now = cohorts.now();
        setUse(entry, Use.of(now, Use.reads(use, now), Use.flags(use) | flags));
    }

    /** Only the thread that changes the table may call this. Returns the former use. */
    int setUse(int entry, int use) {
        int old = table.use(entry);
        while (!table.swapUse(entry, old, use)) old = table.use(entry);
        count(entry, old, -1);
        count(entry, use, 1);
        return old;
    }

    private void count(int entry, int use, int sign) {
        if (use == Use.ABSENT) return;
        cohorts.addResidents(Use.tick(use, cohorts.now()), sign);
        chunks.addAndGet(sign);
        residentBytes.addAndGet((long) sign * table.length(entry));
        if (Use.isPinned(use)) pinnedBytes.addAndGet((long) sign * Segment.footprint(table.length(entry)));
    }

    long chunks() {
        return chunks.get();
    }

    long residentBytes() {
        return residentBytes.get();
    }

    /** With checksums and index records. */
    long pinnedBytes() {
        return pinnedBytes.get();
    }
}
