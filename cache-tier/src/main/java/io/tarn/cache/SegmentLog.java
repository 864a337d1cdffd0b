package io.tarn.cache;

import io.tarn.cache.ChunkTable.Place;
import io.tarn.cache.Medium.State;
import io.tarn.cache.Policy.Candidate;
import io.tarn.cache.Victims.Victim;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntPredicate;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The cache's space. Chunks are appended to one open segment. Room is made by cleaning a segment: its worthier chunks
 * move to the open one and it is deleted. One segment's worth stays free for that, so the size is never exceeded.
 *
 * <p>One thread calls everything but {@link #mayAdmit} and the figures. All I/O is the {@link Medium}'s.
 */
final class SegmentLog {
    private final ChunkTable table;
    private final Policy policy;
    private final Medium medium;
    private final long sizeBytes;
    private final int segmentBytes;
    private final NavigableMap<Integer, Segment> segments = new TreeMap<>();
    private final IntList.Pool entryLists;
    private final Victims victims;
    private final AtomicLong usedBytes = new AtomicLong();
    private final AtomicLong evictedChunks = new AtomicLong();
    private final AtomicLong refusedBytes = new AtomicLong();
    private @Nullable Segment open;
    private @Nullable Victim victim;
    private int lastSegment;

    /** Room made by eviction is kept for chunks that are better than the evicted, not for a scan that comes by. */
    private int worthOfRoom = Policy.REMOVED;

    /** The claim that the last candidate had to exceed. */
    private volatile int bar = Policy.REMOVED;

    SegmentLog(Arena arena, ChunkTable table, Policy policy, Medium medium, long sizeBytes) {
        entryLists = new IntList.Pool(arena);
        this.table = table;
        this.policy = policy;
        this.medium = medium;
        this.sizeBytes = sizeBytes;
        // Four whole chunks at least, and up to 64 MiB; more only to keep the open files to about 16,000.
        long largest = Math.clamp(sizeBytes >> 14, 64 << 20, 1 << 30);
        long smallest = Segment.OVERHEAD_BYTES + 4L * Segment.footprint(ChunkFormat.CHUNK_BYTES);
        segmentBytes = (int) Math.clamp(sizeBytes / 128, smallest, largest);
        victims = new Victims(segments, table, policy);
    }

    /** A quick guess, so that few chunks are queued in vain. It lets one through now and then to have the bar checked. */
    boolean mayAdmit(Candidate candidate) {
        return candidate.claim() > bar
                || refusedBytes.addAndGet(candidate.chunk().length()) >= segmentBytes / 4;
    }

    /** Returns whether the chunk is now cached, with the candidate's flags. */
    boolean admit(Candidate candidate, byte[] stored) {
        Chunk chunk = candidate.chunk();
        int flags = Use.flags(candidate.use());
        if (table.find(chunk) != null) return flags == 0 || refresh(chunk, flags);
        if (Use.isPinned(flags) && !mayPin(Segment.footprint(chunk.length()))) return false;
        Segment segment = makeRoom(candidate) ? append(chunk, stored, candidate.use()) : null;
        if (segment == null) {
            policy.remember(chunk, candidate.use());
            return false;
        }
        enter(segment, chunk, candidate.use());
        return true;
    }

    /** Adds flags to a cached chunk. Fails if it is not cached or would be one pin too many. */
    boolean refresh(Chunk chunk, int flags) {
        Place place = table.find(chunk);
        if (place == null) return false;
        boolean pinning = Use.isPinned(flags) && !Use.isPinned(table.use(place.entry()));
        if (pinning && !mayPin(Segment.footprint(chunk.length()))) return false;
        policy.refresh(place.entry(), flags);
        if (pinning) mark(place, chunk, State.PINNED);
        return true;
    }

    /** Pins may take four fifths of the cache. */
    boolean mayPin(long moreBytes) {
        return policy.pinnedBytes() + moreBytes <= sizeBytes / 5 * 4;
    }

    void unpin(Chunk chunk) {
        Place place = table.find(chunk);
        if (place == null || !Use.isPinned(table.use(place.entry()))) return;
        policy.setUse(place.entry(), table.use(place.entry()) & ~Use.PINNED);
        mark(place, chunk, State.CACHED);
    }

    void remove(Chunk chunk) {
        Place place = table.find(chunk);
        if (place == null) return;
        table.unlink(place.entry());
        policy.setUse(place.entry(), Use.ABSENT);
        Segment segment = Objects.requireNonNull(segments.get(place.segment()));
        if (--segment.cached == 0) clean(segment, Policy.REMOVED);
        else mark(place, chunk, State.REMOVED);
        bar = Policy.REMOVED;
    }

    private void mark(Place place, Chunk chunk, State state) {
        Segment segment = Objects.requireNonNull(segments.get(place.segment()));
        medium.mark(segment.id, segment.ordinal(place.entry(), table), chunk, state);
    }

    private boolean makeRoom(Candidate candidate) {
        int needed = Segment.footprint(candidate.chunk().length()) + Segment.OVERHEAD_BYTES;
        boolean demanded = candidate.claim() == Policy.HIGHEST;
        boolean checkBar = refusedBytes.get() >= segmentBytes / 4;
        while (medium.spareBytes() >= 0) {
            if (roomBytes() > 2L * segmentBytes) worthOfRoom = Policy.REMOVED;
            boolean fits = roomBytes() >= needed;
            if (!fits || checkBar) {
                // A choice is checked before it is acted on, since its chunks may have been read meanwhile.
                if (checkBar || victim == null || candidate.claim() > victim.worth()) choose();
                if (victim == null && demanded && !fits) victim = victims.lastResort();
                checkBar = false;
            }
            int worthOfVictim = victim == null ? Policy.HIGHEST : victim.worth();
            bar = fits ? Math.min(worthOfRoom, worthOfVictim) : worthOfVictim;
            if (candidate.claim() <= bar) return false;
            if (fits) return true;
            worthOfRoom = worthOfVictim;
            clean(Objects.requireNonNull(victim).segment(), worthOfVictim);
        }
        return false;
    }

    private void choose() {
        refusedBytes.set(0);
        victim = victims.next(victim, open);
    }

    private long roomBytes() {
        return Math.min(sizeBytes - usedBytes.get(), medium.spareBytes()) - segmentBytes - Segment.OVERHEAD_BYTES;
    }

    private void clean(Segment segment, int worthEvicted) {
        if (segment == open) open = null;
        if (victim != null && victim.segment() == segment) victim = null;
        for (int i = 0; i < segment.entries.size(); i++) {
            int entry = segment.entries.get(i);
            int worth = policy.worth(entry);
            if (worth > worthEvicted && move(entry, segment)) continue;
            if (worth != Policy.REMOVED) {
                table.unlink(entry);
                int use = policy.setUse(entry, Use.ABSENT);
                if (worth > Policy.STALE) policy.remember(table.chunk(entry), use);
                evictedChunks.incrementAndGet();
            }
            table.free(entry);
        }
        segments.remove(segment.id);
        medium.delete(segment.id);
        usedBytes.addAndGet(-segment.diskBytes());
        segment.entries.clear();
    }

    private boolean move(int entry, Segment from) {
        Chunk chunk = table.chunk(entry);
        byte[] stored = medium.readForMove(from.id, table.offset(entry), ChunkFormat.storedBytes(chunk.length()));
        Segment to = stored == null ? null : append(chunk, stored, table.use(entry));
        if (to == null) return false;
        assign(to, entry);
        to.cached++;
        return true;
    }

    /** Returns the segment that took the bytes, if any did. */
    private @Nullable Segment append(Chunk chunk, byte[] stored, int use) {
        if (open == null || open.diskBytes() + Segment.footprint(chunk.length()) > segmentBytes) {
            open = medium.create(lastSegment + 1) ? newSegment() : null;
        }
        Segment segment = open;
        if (segment == null) return null;
        if (medium.append(segment.id, chunk, stored, Use.isPinned(use) ? State.PINNED : State.CACHED)) return segment;
        open = null;
        if (segment.cached == 0) clean(segment, Policy.REMOVED);
        return null;
    }

    Segment newSegment() {
        Segment segment = new Segment(++lastSegment, entryLists);
        segments.put(segment.id, segment);
        usedBytes.addAndGet(segment.diskBytes());
        return segment;
    }

    private void enter(Segment segment, Chunk chunk, int use) {
        int entry = table.allocate(chunk);
        assign(segment, entry);
        if (use == Use.ABSENT) return;
        segment.cached++;
        policy.setUse(entry, use);
        table.link(entry);
    }

    private void assign(Segment segment, int entry) {
        table.place(entry, segment.id, segment.dataBytes);
        segment.add(entry, table.length(entry));
        usedBytes.addAndGet(Segment.footprint(table.length(entry)));
    }

    /** Takes in a segment's next chunk from an earlier run. A crash during cleaning leaves some twice; the first wins. */
    void restore(Segment segment, Chunk chunk, State state, LongPredicate wasIssued) {
        boolean unwanted = state != State.REMOVED && (table.find(chunk) != null || !wasIssued.test(chunk.blob()));
        if (unwanted) medium.mark(segment.id, segment.entries.size(), chunk, State.REMOVED);
        int use = policy.demand(chunk, state == State.PINNED ? Use.PINNED : 0).use();
        enter(segment, chunk, unwanted || state == State.REMOVED ? Use.ABSENT : use);
    }

    /** Ends the restoring. If the size was lowered, pins go last. */
    void shrinkToSize() {
        for (Segment segment : segments.values().toArray(Segment[]::new)) {
            if (segment.cached == 0) clean(segment, Policy.REMOVED);
        }
        while (!segments.isEmpty() && usedBytes.get() > sizeBytes - segmentBytes) {
            choose();
            Victim chosen = victim == null ? victims.lastResort() : victim;
            if (chosen == null) clean(segments.firstEntry().getValue(), Policy.HIGHEST);
            else clean(chosen.segment(), Policy.HIGHEST - 1);
        }
    }

    /** Frees about so many bytes of the chosen segments, as far as they allow. Pins go last, if at all. */
    void release(IntPredicate isChosen, long bytes, boolean evenPins) {
        long target = usedBytes.get() - bytes;
        cleanDownTo(target, victims.ranked(chosen(isChosen)), Policy.HIGHEST - 1);
        if (evenPins) cleanDownTo(target, chosen(isChosen), Policy.HIGHEST);
    }

    private List<Segment> chosen(IntPredicate isChosen) {
        return segments.values().stream()
                .filter(segment -> isChosen.test(segment.id))
                .toList();
    }

    private void cleanDownTo(long targetBytes, List<Segment> order, int worthEvicted) {
        for (Segment segment : order) {
            if (usedBytes.get() > targetBytes && segments.containsKey(segment.id)) clean(segment, worthEvicted);
        }
    }

    long usedBytes() {
        return usedBytes.get();
    }

    long evictedChunks() {
        return evictedChunks.get();
    }
}
