package io.tarn.cache;

import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the segment to clean next, by a hand that goes round them all. */
final class Victims {
    /** Cleaning the segment evicts its chunks of this worth or less, which frees these bytes, and moves the others. */
    record Victim(Segment segment, int worth, long freedBytes) {
        boolean isBetterThan(@Nullable Victim other) {
            return other == null || worth < other.worth || (worth == other.worth && freedBytes > other.freedBytes);
        }
    }

    private static final int SEGMENTS_COMPARED = 16;

    /** Cleaning frees at least a sixth of a segment where it can, so it moves at most five bytes to admit one. */
    private static final int LEAST_SHARE_FREED = 6;

    private final NavigableMap<Integer, Segment> segments;
    private final ChunkTable table;
    private final Policy policy;
    private int hand;

    Victims(NavigableMap<Integer, Segment> segments, ChunkTable table, Policy policy) {
        this.segments = segments;
        this.table = table;
        this.policy = policy;
    }

    /** The best of the next few segments and the former choice. */
    @Nullable
    Victim next(@Nullable Victim former, @Nullable Segment open) {
        Victim best = former != null && segments.containsKey(former.segment.id) ? assess(former.segment) : null;
        for (int i = Math.min(SEGMENTS_COMPARED, segments.size()); i > 0; i--) {
            if (best != null && best.worth <= Policy.STALE && 2 * best.freedBytes > best.segment.dataBytes) break;
            Segment segment = Objects.requireNonNullElse(segments.higherEntry(hand), segments.firstEntry())
                    .getValue();
            hand = segment.id;
            Victim victim = segment == open ? null : assess(segment);
            if (victim != null && victim.isBetterThan(best)) best = victim;
        }
        return best;
    }

    /** For when room must be found: the segment that frees most, however little that is. */
    @Nullable
    Victim lastResort() {
        Victim best = null;
        for (Segment segment : segments.values()) {
            long[] bytes = bytesByWorth(segment);
            long freed = segment.diskBytes() - Segment.OVERHEAD_BYTES - bytes[Policy.HIGHEST];
            Victim victim = new Victim(segment, Policy.HIGHEST - 1, freed);
            if (freed > 0 && victim.isBetterThan(best)) best = victim;
            if (2 * freed > segment.dataBytes) break;
        }
        if (best != null) hand = best.segment.id; // Its neighbours are likely to be like it.
        return best;
    }

    /** Those of the segments that are worth cleaning, the least valuable first. */
    List<Segment> ranked(List<Segment> among) {
        return among.stream()
                .flatMap(segment -> Stream.ofNullable(assess(segment)))
                .sorted(Comparator.comparingInt(Victim::worth))
                .map(Victim::segment)
                .toList();
    }

    private @Nullable Victim assess(Segment segment) {
        long[] bytes = bytesByWorth(segment);
        long freed = 0;
        for (int worth = 0; worth < Policy.HIGHEST; worth++) {
            freed += bytes[worth];
            if (freed * LEAST_SHARE_FREED >= segment.dataBytes) return new Victim(segment, worth, freed);
        }
        return null;
    }

    private long[] bytesByWorth(Segment segment) {
        long[] bytes = new long[Policy.HIGHEST + 1];
        for (int i = 0; i < segment.entries.size(); i++) {
            int entry = segment.entries.get(i);
            bytes[policy.worth(entry)] += Segment.footprint(table.length(entry));
        }
        return bytes;
    }
}
