package io.tarn.placement;

import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Garbage;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongPredicate;

/**
 * The leader's side of deletion. A retired container is dropped, which makes garbage of its files, once its grace period
 * is over and nobody holds it. Each node's garbage is then deleted apart, so one that is away holds up nobody. Both wait
 * until the newest backup no longer names the files: see {@link Coverage}.
 */
final class Reaper {
    private static final int FILES_AT_ONCE = 200;

    /** This process's own readers, which need no heartbeat to be known. */
    interface Readers {
        boolean isHeld(long container);

        /** Runs {@code drop} with new holds refused, or returns false if the container is held. */
        boolean runUnlessHeld(long container, Runnable drop);
    }

    private record Look(long files, long ripeChange) {}

    private record Seen(long change, long at) {}

    private final ContainerManager manager;
    private final Crew crew;
    private final Readers readers;
    private final long graceNanos;
    private final Map<Long, Seen> retiredAt = new LinkedHashMap<>();
    private final Deque<Seen> inGrace = new ArrayDeque<>();
    private final Set<Integer> failing = new HashSet<>();

    /** Nodes whose garbage was all still in its grace period. */
    private final Map<Integer, Look> vainLooks = new HashMap<>();

    /** Garbage from this change or before has had its grace period. */
    private long ripeChange;

    Reaper(ContainerManager manager, Crew crew, Readers readers, Duration grace) {
        this.manager = manager;
        this.crew = crew;
        this.readers = readers;
        this.graceNanos = grace.toNanos();
    }

    void retired(long container) {
        if (retiredAt.containsKey(container)) return;
        long change = manager.totals().getLastChange();
        retiredAt.put(container, new Seen(change, manager.pulse().now()));
        manager.coverage().noteRetirement(change);
    }

    LongPredicate held() {
        Set<Long> outside = manager.pulse().heldOutside(manager.network().self());
        return container -> outside.contains(container) || readers.isHeld(container);
    }

    /** Returns whether it dropped any. */
    boolean drop() {
        if (retiredAt.isEmpty()) return false;
        OptionalLong knownAt = manager.pulse().holdsKnownAt();
        if (knownAt.isEmpty()) return false;
        LongPredicate held = held();
        long covered = manager.coverage().change();
        List<Long> due = retiredAt.entrySet().stream()
                .takeWhile(retired -> knownAt.getAsLong() - retired.getValue().at >= graceNanos)
                .takeWhile(retired -> retired.getValue().change <= covered)
                .map(Map.Entry::getKey)
                .filter(container -> !held.test(container))
                .limit(FILES_AT_ONCE)
                .toList();
        for (long container : due) {
            if (readers.runUnlessHeld(
                    container,
                    () -> manager.change(ContainerManager.about(container).setDrop(true)))) retiredAt.remove(container);
        }
        return !due.isEmpty();
    }

    void sweep(Topology topology, long lastChange) {
        long now = manager.pulse().now();
        if (lastChange > (inGrace.isEmpty() ? ripeChange : inGrace.getLast().change))
            inGrace.add(new Seen(lastChange, now));
        while (!inGrace.isEmpty() && now - inGrace.getFirst().at >= graceNanos)
            ripeChange = inGrace.removeFirst().change;
        long deletable = Math.min(ripeChange, manager.coverage().change());
        for (Entry node : topology.nodesAndCold()) {
            int number = node.number();
            if (node.status().getUsage().getGarbageFiles() == 0 || !node.isUp()) continue;
            if (crew.isSweeping(number) || failing.contains(number)) continue;
            Look look = new Look(node.status().getUsage().getGarbageFiles(), deletable);
            if (look.equals(vainLooks.get(number))) continue;
            vainLooks.remove(number);
            List<Garbage> files = manager.db().read(view -> Tables.garbage(view, number, deletable, FILES_AT_ONCE));
            if (files.isEmpty()) vainLooks.put(number, look);
            else crew.sweep(node, files);
        }
    }

    void sweepFailed(int node) {
        failing.add(node);
    }

    void retry() {
        failing.clear();
    }
}
