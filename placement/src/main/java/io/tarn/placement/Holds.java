package io.tarn.placement;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Counts this process's readers of each container, and keeps them and its own deletions from overlapping. Other
 * processes hear of a hold with the next heartbeat, and the grace period covers the time until then.
 */
final class Holds {
    private static final int BEING_DROPPED = -1;

    private final ConcurrentMap<Long, Integer> readers = new ConcurrentHashMap<>();

    /** Holds all the containers, or returns null and holds none if one is being dropped or no longer exists. */
    @Nullable
    Hold hold(Collection<Long> containers, LongPredicate exists) {
        Held held = new Held(containers.size());
        boolean complete = false;
        try {
            for (Long container : containers) {
                if (readers.merge(container, 1, (count, _) -> count == BEING_DROPPED ? count : count + 1)
                        == BEING_DROPPED) return null;
                held.containers.add(container);
                if (!exists.test(container)) return null;
            }
            complete = true;
            return held;
        } finally {
            if (!complete) held.close();
        }
    }

    /** The containers that are held now. */
    List<Long> held() {
        return readers.entrySet().stream()
                .filter(entry -> entry.getValue() != BEING_DROPPED)
                .map(Map.Entry::getKey)
                .toList();
    }

    boolean isHeld(long container) {
        return readers.containsKey(container);
    }

    /** Runs {@code drop} with new holds refused, or returns false if the container is held. */
    boolean runUnlessHeld(long container, Runnable drop) {
        if (readers.putIfAbsent(container, BEING_DROPPED) != null) return false;
        try {
            drop.run();
            return true;
        } finally {
            readers.remove(container);
        }
    }

    private final class Held implements Hold {
        private final List<Long> containers;

        Held(int count) {
            containers = new ArrayList<>(count);
        }

        @Override
        public synchronized void close() {
            for (Long container : containers)
                readers.computeIfPresent(container, (_, count) -> count == 1 ? null : count - 1);
            containers.clear();
        }
    }
}
