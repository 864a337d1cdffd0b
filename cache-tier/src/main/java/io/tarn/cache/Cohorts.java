package io.tarn.cache;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The policy's clock, and its test for data that nobody reads any more.
 *
 * <p>A tick passes with every 64th of the cache's size that is read. Chunks last read in the same tick are a cohort.
 * Within an epoch, shuffled or not, an older cohort is at least as likely to be read next as a younger one. So the rate
 * at which younger ghosts return says how many hits a cohort should get. Each cohort scores the hits expected, less four
 * for each hit it got. The oldest cohorts are stale once their scores add up to more than chance explains, and cease to
 * be if their hits come back. A scan brings no ghost back, so it is no evidence at all.
 *
 * <p>The chunks of a blob are read together, so an event weighs one for the whole blob, not one for each chunk.
 * Counts are updated without a lock; a race with a tick may misplace one, which the test does not notice.
 */
final class Cohorts {
    static final int TICKS_PER_CACHE = 64;

    /** Anything older is counted with the oldest cohort. */
    private static final int WINDOW = 16 * TICKS_PER_CACHE;

    private static final double HIT_PENALTY = 4;

    /** Live cohorts reach this score by chance about once in e^8 tries. */
    private static final double PROOF = 8;

    /** Hits are forgotten in about half a cache's worth of reads, in case their job has ended. */
    private static final double FORGETTING = 31.0 / 32;

    private static final double ONE_EVENT = 1 << 20;

    /** Fingerprints of 15 bits in buckets of eight err at most once in 4,096 times. */
    private static final int FIRST_READS_PER_MISTAKE = 2048;

    private static final int MOST_MISTAKES = 16 * FIRST_READS_PER_MISTAKE;

    private final long tickBytes;
    private final AtomicLong bytesRead = new AtomicLong();
    private final AtomicLong mistakes = new AtomicLong();
    private final AtomicIntegerArray residents = new AtomicIntegerArray(WINDOW);
    private final AtomicIntegerArray ghosts = new AtomicIntegerArray(WINDOW);
    private final AtomicLongArray hits = new AtomicLongArray(WINDOW);
    private final AtomicLongArray returns = new AtomicLongArray(WINDOW);
    private final double[] scores = new double[WINDOW];
    private volatile long now = WINDOW;
    private volatile long staleBefore;
    private double doubt;

    Cohorts(long capacityBytes) {
        tickBytes = Math.max(1, capacityBytes / TICKS_PER_CACHE);
    }

    long now() {
        return now;
    }

    boolean isStale(long tick) {
        return tick < staleBefore;
    }

    void addResidents(long tick, int count) {
        residents.addAndGet(slot(tick), count);
    }

    void addGhosts(long tick, int count) {
        ghosts.addAndGet(slot(tick), count);
    }

    void residentHit(long tick, Chunk chunk, long blobBytes) {
        hits.addAndGet(slot(tick), weight(chunk, blobBytes));
    }

    void firstRead() {
        if (mistakes.get() < MOST_MISTAKES) mistakes.incrementAndGet();
    }

    /** Some first reads match another chunk's ghost. As many returns are ignored, or a long scan would be evidence. */
    void ghostReturned(long tick, Chunk chunk, long blobBytes) {
        if (mistakes.get() >= FIRST_READS_PER_MISTAKE) mistakes.addAndGet(-FIRST_READS_PER_MISTAKE);
        else returns.addAndGet(slot(tick), weight(chunk, blobBytes));
    }

    /** A huge blob counts as several, or a dataset of one file could never prove anything. */
    private long weight(Chunk chunk, long blobBytes) {
        return (long) (ONE_EVENT * Math.min(1, (double) chunk.length() / Math.min(blobBytes, 2 * tickBytes)));
    }

    /** Returns whether a tick passed. */
    boolean advance(int bytes) {
        long after = bytesRead.addAndGet(bytes);
        if (after / tickBytes == (after - bytes) / tickBytes) return false;
        tick();
        return true;
    }

    private synchronized void tick() {
        long oldest = now - WINDOW + 1;
        judge(oldest, score(oldest));
        int reused = slot(oldest);
        int next = slot(oldest + 1);
        residents.addAndGet(next, residents.getAndSet(reused, 0));
        ghosts.addAndGet(next, ghosts.getAndSet(reused, 0));
        scores[next] += scores[reused];
        scores[reused] = 0;
        now = oldest + WINDOW;
    }

    /** Scores the tick that has just ended, and returns the score of the cohorts that are stale already. */
    private double score(long oldest) {
        long allResidents = 0;
        for (int slot = 0; slot < WINDOW; slot++) allResidents += residents.get(slot);
        double youngerGhosts = 0;
        double youngerReturns = 0;
        double ofStale = 0;
        for (long tick = now; tick >= oldest; tick--) {
            int slot = slot(tick);
            // A handful of ghosts says little about a whole cache, hence the floor.
            double rate = youngerReturns / Math.max(youngerGhosts, allResidents / 2.0 + 1);
            double score = Math.max(0, residents.get(slot)) * rate - HIT_PENALTY * take(hits, slot);
            if (isStale(tick)) {
                ofStale += score;
                scores[slot] = 0;
            } else {
                scores[slot] = score + (scores[slot] < 0 ? FORGETTING * scores[slot] : scores[slot]);
            }
            youngerGhosts += Math.max(0, ghosts.get(slot));
            youngerReturns += take(returns, slot);
        }
        return ofStale;
    }

    private void judge(long oldest, double scoreOfStale) {
        doubt = Math.max(0, doubt - scoreOfStale);
        if (doubt > PROOF) {
            staleBefore = 0;
            doubt = 0;
        }
        double sum = 0;
        double best = PROOF;
        for (long tick = oldest; tick < now; tick++) {
            sum += scores[slot(tick)];
            if (sum > best) {
                best = sum;
                staleBefore = tick + 1;
            }
        }
    }

    private static double take(AtomicLongArray events, int slot) {
        return events.get(slot) == 0 ? 0 : events.getAndSet(slot, 0) / ONE_EVENT;
    }

    private int slot(long tick) {
        return (int) (Math.max(tick, now - WINDOW + 1) % WINDOW);
    }
}
