package io.tarn.cache;

/**
 * What the policy knows of a chunk, packed in an int. Zero is a chunk that is not cached.
 *
 * <pre>
 * | tick of the last read: 25 | cached: 1 | pinned: 1 | warmed: 1 | reads: 4 |
 * </pre>
 */
final class Use {
    static final int ABSENT = 0;
    static final int MOST_READS = 15;
    static final int WARMED = 1 << 4;
    static final int PINNED = 1 << 5;
    private static final int CACHED = 1 << 6;
    private static final int TICK_SHIFT = 7;

    /** Read counts halve each time this many ticks have passed. */
    private static final int ERA_TICKS = 32 * Cohorts.TICKS_PER_CACHE;

    private Use() {}

    static int of(long tick, int reads, int flags) {
        return (int) tick << TICK_SHIFT | CACHED | flags | Math.min(reads, MOST_READS);
    }

    static int flags(int use) {
        return use & (WARMED | PINNED);
    }

    static boolean isPinned(int use) {
        return (use & PINNED) != 0;
    }

    /** {@code now} must have been read after {@code use}. */
    static long tick(int use, long now) {
        return now - ((now - (use >>> TICK_SHIFT)) & (-1 >>> TICK_SHIFT));
    }

    static int reads(int use, long now) {
        return (use & MOST_READS) >> Math.min(4, now / ERA_TICKS - tick(use, now) / ERA_TICKS);
    }

    /** The same chunk, read once more. */
    static int again(int use, long now) {
        return of(now, reads(use, now) + 1, flags(use));
    }
}
