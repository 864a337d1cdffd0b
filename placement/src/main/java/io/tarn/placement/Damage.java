package io.tarn.placement;

import io.tarn.placement.Agenda.Chore;
import io.tarn.placement.Agenda.Task;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Turns reports of damage into repairs, without a repair or a log line for every read that meets the same bad page. */
final class Damage {
    private static final Logger LOG = LoggerFactory.getLogger(Damage.class);

    private final Agenda agenda;
    private final Set<Long> reported = ConcurrentHashMap.newKeySet();
    private final Set<Long> beyondRepair = ConcurrentHashMap.newKeySet();

    Damage(Agenda agenda) {
        this.agenda = agenda;
    }

    /** A read met a bad page. */
    void met(long container) {
        if (!reported.contains(container)) suspect(container);
    }

    /** Queues a repair even if one is under way, as that may be past the damage. */
    void suspect(long container) {
        reported.add(container);
        agenda.add(new Task(Chore.REPAIR, container), Duration.ZERO);
    }

    void repaired(long container, long pages, long lostRows) {
        if (pages > 0) LOG.info("Repaired {} pages of container {}", pages, container);
        if (lostRows == 0) {
            clear(container);
        } else if (beyondRepair.add(container)) {
            LOG.error("Container {} has {} rows of pages with more damage than parity can repair", container, lostRows);
        }
    }

    void clear(long container) {
        reported.remove(container);
        beyondRepair.remove(container);
    }

    boolean isUnrepaired(long container) {
        return reported.contains(container);
    }

    boolean isBeyondRepair(long container) {
        return beyondRepair.contains(container);
    }

    int countBeyondRepair() {
        return beyondRepair.size();
    }
}
