package io.tarn.placement;

import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TierPolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;

/**
 * Applies the {@link TierPolicy}: goes through the containers a page at a time, and records the tier in which each
 * belongs. The planner then finds those that are elsewhere, as it finds any other fault.
 *
 * <p>Reads are counted in the leader's memory. Only the time of the last is stored, and that coarsely, so a new leader
 * takes an hour to learn what is hot, and may move a container a little early.
 */
final class Tiering {
    private static final int CONTAINERS_A_STEP = 4096;

    /** A million containers are gone through every four minutes. */
    private static final Duration REST_A_PAGE = Duration.ofSeconds(1);

    private static final Duration HOT_WINDOW = Duration.ofHours(1);
    private static final int MOST_USES = 200_000;

    /** A read is stored once the last that was is older than this share of the idle time that would move it. */
    private static final int USE_PRECISION = 8;

    /** A full fast class is drained to this share of its limit, and hot containers may take as much. */
    private static final double LOW_WATER = 0.9;

    /** The reads of one window. Those of the window before still count, or all would turn cold as a new one began. */
    record Use(long firstMillis, long lastMillis, long bytes, long bytesBefore) {
        static Use of(long millis, long bytes) {
            return new Use(millis, millis, bytes, 0);
        }

        Use then(Use later) {
            return later.lastMillis - firstMillis > HOT_WINDOW.toMillis()
                    ? new Use(later.firstMillis, later.lastMillis, later.bytes, bytes)
                    : new Use(firstMillis, later.lastMillis, bytes + later.bytes, bytesBefore);
        }

        long heatBytes() {
            return Math.max(bytes, bytesBefore);
        }
    }

    private record Resident(long container, boolean hot, long usedMillis, long bytes) {}

    private static final Comparator<Resident> FIRST_TO_GO =
            Comparator.comparing(Resident::hot).thenComparingLong(Resident::usedMillis);

    /** What one pass has seen of the fast class. */
    private static final class Pass {
        final Queue<Resident> leastUsed = new PriorityQueue<>(FIRST_TO_GO.reversed());
        long next;
        int pages;
        long fastBytes;

        /** Hot or pinned. */
        long firmBytes;
    }

    private final ContainerManager manager;
    private final PlacementConfig config;
    private final Map<Long, Use> uses = Caffeine.newBuilder()
            .maximumSize(MOST_USES)
            .expireAfterWrite(HOT_WINDOW)
            .executor(Runnable::run)
            .<Long, Use>build()
            .asMap();

    private TierPolicy policy = TierPolicy.getDefaultInstance();
    private Pass pass = new Pass();
    private long dueAt;

    /** What the fast class may still take of containers that have become hot. */
    private long roomForHot;

    Tiering(ContainerManager manager, PlacementConfig config) {
        this.manager = manager;
        this.config = config;
    }

    /** Returns whether another step would get further at once. */
    boolean step(Topology topology) {
        long now = System.currentTimeMillis();
        manager.pulse().takeReads().forEach((id, bytes) -> uses.merge(id, Use.of(now, bytes), Use::then));
        boolean apart = topology.classes().areApart(config.schemeIn(topology));
        if (!apart && topology.cold() == null) return false;
        if (!topology.policy().equals(policy)) {
            policy = topology.policy();
            pass = new Pass();
        } else if (pass.pages == 0 && manager.pulse().now() - dueAt < 0) {
            return false;
        }
        List<ContainerState> states =
                manager.db().read(view -> Tables.containers(view, 0, pass.next, CONTAINERS_A_STEP));
        List<Command.Builder> changes = new ArrayList<>();
        for (ContainerState state : states) {
            if (state.isLive() && state.length() > 0) judge(state, topology, apart, now, changes);
        }
        boolean more = states.size() == CONTAINERS_A_STEP;
        if (more) {
            pass.next = states.getLast().id() + 1;
            pass.pages++;
        } else {
            Duration rest = Collections.min(List.of(REST_A_PAGE, config.idleSeal()));
            dueAt = manager.pulse().now()
                    + rest.plus(REST_A_PAGE.multipliedBy(pass.pages)).toNanos();
            if (apart) drain(limitBytes(topology), changes);
            pass = new Pass();
        }
        manager.submit(changes);
        return more || !changes.isEmpty();
    }

    private void judge(
            ContainerState state, Topology topology, boolean apart, long now, List<Command.Builder> changes) {
        ContainerRecord record = state.stored();
        Use use = uses.getOrDefault(state.id(), Use.of(0, 0));
        long used = Math.max(record.getUsedMillis(), use.lastMillis);
        long bytes = state.layout().bytesOnDisk(state.length());
        boolean hot = policy.getHotReads() > 0 && use.heatBytes() / policy.getHotReads() >= state.length();
        boolean idleForCold = isOver(now - used, policy.hasColdIdleSeconds(), policy.getColdIdleSeconds());
        boolean doneWithFast = isOver(now - used, policy.hasFastIdleSeconds(), policy.getFastIdleSeconds())
                || isOver(now - record.getArrivedMillis(), policy.hasFastAgeSeconds(), policy.getFastAgeSeconds());
        Tier tier = record.getTier();
        if (!record.getPinned()) {
            if (hot && apart && tier != Tier.FAST && bytes <= roomForHot) {
                roomForHot -= bytes;
                tier = Tier.FAST;
            } else if (tier == Tier.COLD && (hot || !topology.hasOpenCold())) {
                tier = Tier.CAPACITY;
            } else if (!hot && idleForCold && topology.hasOpenCold()) {
                tier = Tier.COLD;
            } else if (!hot && doneWithFast && apart && tier == Tier.FAST) {
                tier = Tier.CAPACITY;
            }
            if (tier != record.getTier() || isWorthStoring(used - record.getUsedMillis(), tier))
                changes.add(retier(state.id(), tier, used));
        }
        if (tier != Tier.FAST) return;
        pass.fastBytes += bytes;
        if (hot || record.getPinned()) pass.firmBytes += bytes;
        if (!record.getPinned()) pass.leastUsed.add(new Resident(state.id(), hot, used, bytes));
        if (pass.leastUsed.size() > CONTAINERS_A_STEP) pass.leastUsed.remove();
    }

    private static boolean isOver(long millis, boolean limited, long limitSeconds) {
        return limited && millis / 1000 >= limitSeconds;
    }

    private boolean isWorthStoring(long newerByMillis, Tier tier) {
        long millis = newerByMillis * USE_PRECISION;
        return newerByMillis > 0
                && ((tier == Tier.FAST && isOver(millis, policy.hasFastIdleSeconds(), policy.getFastIdleSeconds()))
                        || (tier != Tier.COLD
                                && isOver(millis, policy.hasColdIdleSeconds(), policy.getColdIdleSeconds())));
    }

    /** Files that only await deletion count as room, or draining would go on until they are gone. */
    private long limitBytes(Topology topology) {
        long bytes = topology.nodes().stream()
                .filter(node -> node.tier() == Tier.FAST && node.isMember())
                .mapToLong(node ->
                        node.storedBytes() + node.status().getUsage().getGarbageBytes() + topology.roomBytes(node))
                .sum();
        return bytes / 100 * policy.getFastFillPercent();
    }

    private void drain(long limitBytes, List<Command.Builder> changes) {
        long lowBytes = (long) (limitBytes * LOW_WATER);
        roomForHot = lowBytes - pass.firmBytes;
        if (pass.fastBytes <= limitBytes) return;
        for (Resident resident : pass.leastUsed.stream().sorted(FIRST_TO_GO).toList()) {
            if (pass.fastBytes <= lowBytes) break;
            pass.fastBytes -= resident.bytes;
            // It must get hot anew to come back.
            uses.remove(resident.container);
            changes.add(retier(resident.container, Tier.CAPACITY, resident.usedMillis));
        }
    }

    private static Command.Builder retier(long container, Tier tier, long usedMillis) {
        return ContainerManager.about(container)
                .setRetier(Command.Retier.newBuilder().setTier(tier).setUsedMillis(usedMillis));
    }
}
