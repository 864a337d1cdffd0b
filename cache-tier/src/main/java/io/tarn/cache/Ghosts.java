package io.tarn.cache;

import java.lang.foreign.Arena;

/**
 * Chunks that were read but are not cached, four to eight caches' worth, in buckets of eight.
 *
 * <pre>
 * | fingerprint: 15 | tick of the last read: 13 | reads: 4 |
 * </pre>
 *
 * A full bucket forgets its oldest ghost, where age counts for less the more often a ghost was read. One ghost in 16
 * also ages 12 times slower, so that a loop over far more than the table holds still shows some repeats.
 */
final class Ghosts {
    private static final int WAYS = 8;
    private static final int CACHES_REMEMBERED = 8;
    private static final int MOST_SLOTS_PER_RESIDENT = 4;
    private static final int TICK_MASK = (1 << 13) - 1;
    private static final int FINGERPRINT_SHIFT = 17;

    /** A sweep of this many ticks removes ghosts before their tick wraps around. */
    private static final int SWEEP_TICKS = 1024;

    private static final int OLDEST_TICKS = TICK_MASK - 2 * SWEEP_TICKS;

    /** Lets a dataset of small objects displace one of large objects, for at most 64 MiB. */
    private static final long SLOTS_ALWAYS_ALLOWED = 16 << 20;

    private final NativeInts slots;
    private final Cohorts cohorts;
    private final long capacityBytes;
    private long buckets;
    private double meanLength = ChunkFormat.CHUNK_BYTES;

    Ghosts(Arena arena, Cohorts cohorts, long capacityBytes) {
        this.slots = new NativeInts(arena);
        this.cohorts = cohorts;
        this.capacityBytes = capacityBytes;
    }

    /** Forgets the chunk, and returns its {@link Use}. */
    synchronized int take(Chunk chunk) {
        if (buckets == 0) return Use.ABSENT;
        long first = firstSlot(chunk);
        for (long slot = first; slot < first + WAYS; slot++) {
            int ghost = slots.get(slot);
            if (ghost != 0 && ghost >>> FINGERPRINT_SHIFT == fingerprint(chunk)) {
                clear(slot);
                return Use.of(cohorts.now() - age(ghost), ghost & Use.MOST_READS, 0);
            }
        }
        return Use.ABSENT;
    }

    synchronized void add(Chunk chunk, int use, long residents) {
        long tick = Use.tick(use, cohorts.now());
        if (cohorts.now() - tick > OLDEST_TICKS) return;
        fit(chunk.length(), residents);
        long first = firstSlot(chunk);
        long chosen = first;
        for (long slot = first + 1; slot < first + WAYS; slot++) {
            if (dullness(slots.get(slot)) > dullness(slots.get(chosen))) chosen = slot;
        }
        clear(chosen);
        int reads = Math.max(1, use & Use.MOST_READS);
        slots.set(chosen, fingerprint(chunk) << FINGERPRINT_SHIFT | ((int) tick & TICK_MASK) << 4 | reads);
        cohorts.addGhosts(tick, 1);
    }

    /** To be called once a tick. */
    synchronized void sweep() {
        long part = cohorts.now() % SWEEP_TICKS;
        long count = buckets * WAYS;
        for (long slot = count * part / SWEEP_TICKS; slot < count * (part + 1) / SWEEP_TICKS; slot++) {
            if (age(slots.get(slot)) > OLDEST_TICKS) clear(slot);
        }
    }

    /** Fingerprints cannot be rehashed, so growing forgets everything. It is rare: chunks must have become smaller. */
    private void fit(int length, long residents) {
        meanLength += (length - meanLength) / 64;
        long allowed = Math.max(SLOTS_ALWAYS_ALLOWED, MOST_SLOTS_PER_RESIDENT * residents);
        long wanted = Math.min(allowed, (long) (CACHES_REMEMBERED * capacityBytes / meanLength)) / WAYS + 1;
        if (wanted * 3 <= buckets * 4) return;
        for (long slot = 0; slot < buckets * WAYS; slot++) clear(slot);
        // Straight to the size that the present chunks need, if that is near.
        buckets = Math.max(wanted, Math.min(2 * wanted, MOST_SLOTS_PER_RESIDENT * residents / WAYS));
        slots.growTo(buckets * WAYS);
    }

    private double dullness(int ghost) {
        if (ghost == 0) return Double.MAX_VALUE;
        boolean slow = ((ghost >>> FINGERPRINT_SHIFT) + (ghost >>> 4)) % 16 == 0;
        return (age(ghost) + 1.0) / (ghost & Use.MOST_READS) / (slow ? 12 : 1);
    }

    private void clear(long slot) {
        int ghost = slots.get(slot);
        if (ghost == 0) return;
        cohorts.addGhosts(cohorts.now() - age(ghost), -1);
        slots.set(slot, 0);
    }

    private int age(int ghost) {
        return (int) (cohorts.now() - (ghost >>> 4)) & TICK_MASK;
    }

    private long firstSlot(Chunk chunk) {
        return Math.unsignedMultiplyHigh(chunk.hash(), buckets) * WAYS;
    }

    private static int fingerprint(Chunk chunk) {
        return (int) chunk.hash() >>> FINGERPRINT_SHIFT;
    }
}
