package io.tarn.placement;

import java.time.Duration;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The background work that is waiting, in memory. Finding that there is none costs the same for any size of store. */
final class Agenda {
    /** In order of priority: deleting is quick and makes room for the rest. */
    enum Chore {
        /** Delete the files of discarded layouts. */
        SWEEP,
        /** End a retired container's grace period. */
        DROP,
        REPAIR,
        REENCODE
    }

    record Task(Chore chore, long container) {}

    private record Entry(long dueNanos, long container) {}

    private final long origin = System.nanoTime();
    private final Map<Chore, NavigableSet<Entry>> byTime = new EnumMap<>(Chore.class);
    private final Set<Task> scheduled = new HashSet<>();
    private final Map<Task, BooleanSupplier> parked = new HashMap<>();
    private final Set<Task> postponed = new HashSet<>();

    /** Does nothing if the task is already scheduled. */
    synchronized void add(Task task, Duration delay) {
        parked.remove(task);
        postponed.remove(task);
        if (!scheduled.add(task)) return;
        byTime.computeIfAbsent(
                        task.chore,
                        _ -> new TreeSet<>(
                                Comparator.comparingLong(Entry::dueNanos).thenComparingLong(Entry::container)))
                .add(new Entry(now() + delay.toNanos(), task.container));
    }

    /** Sets a task aside until a condition holds. Only for waits that are few and short: each is checked often. */
    synchronized void park(Task task, BooleanSupplier ready) {
        parked.put(task, ready);
    }

    /** Sets a failed task aside until {@link #retryPostponed}. */
    synchronized void postpone(Task task) {
        postponed.add(task);
    }

    synchronized void retryPostponed(Predicate<Task> which) {
        postponed.stream().filter(which).toList().forEach(task -> add(task, Duration.ZERO));
    }

    @Nullable
    Task takeDue() {
        parkedNow().forEach((task, ready) -> {
            if (ready.getAsBoolean()) add(task, Duration.ZERO);
        });
        synchronized (this) {
            for (Map.Entry<Chore, NavigableSet<Entry>> queue : byTime.entrySet()) {
                if (queue.getValue().isEmpty() || queue.getValue().first().dueNanos > now()) continue;
                Task task = new Task(queue.getKey(), queue.getValue().removeFirst().container);
                scheduled.remove(task);
                return task;
            }
            return null;
        }
    }

    private synchronized Map<Task, BooleanSupplier> parkedNow() {
        return Map.copyOf(parked);
    }

    synchronized long count(Chore chore) {
        NavigableSet<Entry> queue = byTime.get(chore);
        return (queue == null ? 0 : queue.size())
                + Stream.concat(parked.keySet().stream(), postponed.stream())
                        .filter(task -> task.chore == chore)
                        .count();
    }

    private long now() {
        return System.nanoTime() - origin;
    }
}
