package io.tarn.placement;

import io.tarn.cluster.View;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Liveness;
import io.tarn.placement.stored.Service;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.stream.LongStream;

/**
 * Finds the containers that may need the planner's attention: those in the journal of changes, and those on a node whose
 * state has changed. All are gone through only by a new leader, after nodes join or leave, and hourly.
 */
final class Survey {
    /** Some tens of milliseconds. */
    private static final int CONTAINERS_A_STEP = 4096;

    private static final int ALL = 0;

    /** Those on any of {@link #many}, found in one pass over all. */
    private static final int MANY = -1;

    /** Looking a container up by its node costs about as much as passing over ones with this many shards in all. */
    private static final int SHARDS_A_LOOKUP = 64;

    /** @param gone containers that no longer exist */
    record Batch(List<ContainerState> states, List<Long> gone) {}

    private record Standing(Liveness liveness, Service service) {}

    /** By node, {@link #ALL} or {@link #MANY}: the next container to look at. */
    private final SequencedMap<Integer, Long> scans = new LinkedHashMap<>();

    private final BitSet many = new BitSet();
    private Map<Integer, Standing> standings = Map.of();
    private List<Object> shape = List.of();
    private long seenChange = -1;
    private long lastChange;

    void scanAll() {
        scans.putLast(ALL, 0L);
    }

    /** Whether a pass over all containers is about to begin. */
    boolean isStartingOver() {
        return scans.getOrDefault(ALL, -1L) == 0;
    }

    /** Notes what differs from the last topology, and returns whether anything does. */
    boolean compare(Topology topology) {
        Map<Integer, Standing> now = new HashMap<>();
        List<Object> newShape = new ArrayList<>(List.of(topology.writableRacks(), topology.hasOpenCold()));
        List<Entry> changedNodes = new ArrayList<>();
        for (Entry node : topology.nodes()) {
            Standing standing =
                    new Standing(node.status().getLiveness(), node.record().getService());
            now.put(node.number(), standing);
            if (node.isMember())
                newShape.add(node.record().toBuilder().clearService().build());
            if (!standing.equals(standings.getOrDefault(node.number(), standing))) changedNodes.add(node);
        }
        if (!changedNodes.isEmpty()) scan(changedNodes, topology);
        Entry cold = topology.cold();
        if (cold != null)
            now.put(
                    cold.number(),
                    new Standing(cold.status().getLiveness(), cold.record().getService()));
        boolean reshaped = !newShape.equals(shape);
        boolean changed = reshaped || !now.equals(standings);
        if (reshaped) scanAll();
        standings = now;
        shape = newShape;
        return changed;
    }

    private void scan(List<Entry> nodes, Topology topology) {
        if (shardsOn(nodes) * SHARDS_A_LOOKUP < shardsOn(topology.nodes())) {
            nodes.forEach(node -> scans.putFirst(node.number(), 0L));
            return;
        }
        if (!scans.containsKey(MANY)) many.clear();
        nodes.forEach(node -> many.set(node.number()));
        scans.putFirst(MANY, 0L);
    }

    private static long shardsOn(List<Entry> nodes) {
        return nodes.stream()
                .mapToLong(node -> node.status().getUsage().getShards())
                .sum();
    }

    private boolean isOnMany(ContainerState state) {
        for (int node : state.layout().nodes()) {
            if (many.get(node)) return true;
        }
        return false;
    }

    Batch next(View view) {
        lastChange = Tables.totals(view).getLastChange();
        if (seenChange < 0 || lastChange - seenChange > Tables.JOURNAL_ROWS) {
            seenChange = lastChange;
            scanAll();
        }
        Batch batch = new Batch(new ArrayList<>(), new ArrayList<>());
        long upTo = Math.min(lastChange, seenChange + CONTAINERS_A_STEP);
        LongStream.rangeClosed(seenChange + 1, upTo)
                .map(change -> Tables.changedContainer(view, change))
                .distinct()
                .forEach(id -> Tables.container(view, id).ifPresentOrElse(batch.states::add, () -> batch.gone.add(id)));
        seenChange = upTo;
        for (int room = CONTAINERS_A_STEP; room > 0 && !scans.isEmpty(); ) {
            Map.Entry<Integer, Long> scan = scans.firstEntry();
            int node = scan.getKey();
            List<ContainerState> states = Tables.containers(view, node == MANY ? ALL : node, scan.getValue(), room);
            if (states.size() < room) scans.remove(scan.getKey());
            else scans.put(scan.getKey(), states.getLast().id() + 1);
            states.stream().filter(state -> node != MANY || isOnMany(state)).forEach(batch.states::add);
            room -= states.size();
        }
        return batch;
    }

    long lastChange() {
        return lastChange;
    }

    /** Whether some containers of a node that changed are still to be looked at, and may be the most exposed. */
    boolean isScanningNodes() {
        return !scans.isEmpty() && scans.firstEntry().getKey() != ALL;
    }

    boolean isUpToDate() {
        return scans.isEmpty() && seenChange == lastChange;
    }
}
