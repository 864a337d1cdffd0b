package io.tarn.placement;

import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.SequencedSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * The containers that are not as they should be, in the leader's memory, and whose turn is next. Each is in at most one
 * of: ready, resting, stalled, given up. One that is in none has a job running or nothing to be done yet.
 */
final class Agenda {
    /** A cluster that is too small for its containers must not plan them all again every minute. */
    private static final int RETRIES_AT_ONCE = 10_000;

    private record Turn(int rank, long container) {}

    private final long restNanos;
    private final Map<Long, Diagnosis> ailing = new HashMap<>();
    private final NavigableSet<Turn> ready =
            new TreeSet<>(Comparator.comparingInt(Turn::rank).thenComparingLong(Turn::container));
    private final SequencedMap<Long, Long> restingSince = new LinkedHashMap<>();
    private final SequencedSet<Long> stalled = new LinkedHashSet<>();
    private final Set<Long> givenUp = new HashSet<>();

    /** @param rest how long a container waits to be re-encoded, in case it is deleted first */
    Agenda(Duration rest) {
        restNanos = rest.toNanos();
    }

    /** The same diagnosis again changes nothing, so a job that fails is not repeated at once. */
    void note(long container, Diagnosis found, long now) {
        if (found.equals(ailing.get(container))) return;
        remove(container);
        if (found.isHealthy()) return;
        ailing.put(container, found);
        if (!found.sealed() || !found.needsWork()) return;
        if (found.damage().getGivenUp()) givenUp.add(container);
        else if (found.needsRepair() || found.needsMove() || found.mistiered()) wake(container);
        else restingSince.put(container, now);
    }

    void remove(long container) {
        take(container);
        ailing.remove(container);
    }

    /** Takes the container out of every queue, and keeps its diagnosis. */
    void take(long container) {
        Diagnosis found = ailing.get(container);
        if (found == null) return;
        ready.remove(new Turn(found.rank(), container));
        restingSince.remove(container);
        stalled.remove(container);
        givenUp.remove(container);
    }

    /** Nothing could be done, or it failed. */
    void stall(long container) {
        Diagnosis found = ailing.get(container);
        if (found == null) return;
        take(container);
        (found.damage().getGivenUp() ? givenUp : stalled).add(container);
    }

    private void wake(long container) {
        take(container);
        ready.add(new Turn(Objects.requireNonNull(ailing.get(container)).rank(), container));
    }

    void retryStalled() {
        stalled.stream().limit(RETRIES_AT_ONCE).toList().forEach(this::wake);
    }

    void retryAll() {
        Stream.concat(stalled.stream(), givenUp.stream()).toList().forEach(this::wake);
    }

    /** The first in turn. They stay until they are taken. */
    List<Long> due(int limit, long now) {
        while (!restingSince.isEmpty() && now - restingSince.firstEntry().getValue() >= restNanos)
            wake(restingSince.firstEntry().getKey());
        return ready.stream().limit(limit).map(Turn::container).toList();
    }

    boolean isAiling(long container) {
        return ailing.containsKey(container);
    }

    Collection<Diagnosis> diagnoses() {
        return ailing.values();
    }
}
