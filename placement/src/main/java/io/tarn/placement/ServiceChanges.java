package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.ServiceReply;
import io.tarn.placement.stored.ServiceRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntPredicate;

/** Decides, on the manager's leader, whether nodes may be drained, put in maintenance, resumed or forgotten. */
final class ServiceChanges {
    private static final int CONTAINERS_A_READ = 4096;
    private static final int LOOKS = 30;
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(200);

    private final ContainerManager manager;

    ServiceChanges(ContainerManager manager) {
        this.manager = manager;
    }

    /** One at a time, so that two hosts cannot each go into maintenance on the strength of the other. */
    synchronized ServiceReply change(ServiceRequest request) {
        Topology topology = settledTopology();
        String target = request.getTarget().strip();
        List<Entry> nodes = topology.nodes().stream()
                .filter(node ->
                        node.address().equalsIgnoreCase(target) || target.equals(Integer.toString(node.number())))
                .toList();
        if (nodes.isEmpty())
            throw new StoreException(Reason.INVALID_ARGUMENT, "No storage node has the number or address " + target);
        switch (request.getService()) {
            case DRAINING -> checkOthersSuffice(topology, nodes);
            case MAINTENANCE -> nodes.forEach(node -> checkReadableWithout(topology, node, nodes));
            case FORGOTTEN -> nodes.forEach(ServiceChanges::checkDrainingOrDead);
            default -> {}
        }
        manager.submit(nodes.stream()
                .map(node -> Command.newBuilder()
                        .setSetService(Command.SetService.newBuilder()
                                .setNode(node.number())
                                .setService(request.getService())))
                .toList());
        return ServiceReply.newBuilder()
                .addAllNodes(nodes.stream().map(Entry::number).toList())
                .build();
    }

    /** A new leader needs a heartbeat or two to know which nodes are up. */
    private Topology settledTopology() {
        for (int look = 0; look < LOOKS; look++) {
            Topology topology = manager.db().read(manager.pulse()::topology);
            if (topology.isSettled()) return topology;
            LockSupport.parkNanos(BETWEEN_LOOKS.toNanos());
        }
        throw new StoreException(Reason.UNAVAILABLE, "The container manager has yet to hear from every node");
    }

    private static void checkOthersSuffice(Topology topology, List<Entry> leaving) {
        if (topology.count(node -> node.isMember() && !node.isLost() && !leaving.contains(node), Entry::number) < 2)
            throw new StoreException(
                    Reason.CONFLICT, "Too few nodes would be left to keep two copies. Add a node first");
    }

    private static void checkDrainingOrDead(Entry node) {
        if (node.isMember() && !node.isLost())
            throw new StoreException(
                    Reason.CONFLICT, "Node %d is neither drained nor dead. Drain it first".formatted(node.number()));
    }

    private void checkReadableWithout(Topology topology, Entry node, List<Entry> leaving) {
        // Its going makes nothing worse.
        if (!node.isUp()) return;
        IntPredicate stays = number -> {
            Entry other = topology.node(number);
            return other != null
                    && other.isUp()
                    && other.record().getService() != Service.MAINTENANCE
                    && !leaving.contains(other);
        };
        for (long next = 0; ; ) {
            long first = next;
            List<ContainerState> states =
                    manager.db().read(view -> Tables.containers(view, node.number(), first, CONTAINERS_A_READ));
            if (states.isEmpty()) return;
            for (ContainerState state : states) {
                Layout layout = state.layout();
                long left = Arrays.stream(
                                Shards.in(Shards.all(layout) & ~state.damage().getShards()))
                        .filter(shard -> stays.test(layout.nodes().get(shard)))
                        .count();
                if (state.isLive() && left < layout.scheme().data()) {
                    throw new StoreException(
                            Reason.CONFLICT,
                            "Container %d would be unreadable: it needs %d shards, and %d would be left"
                                    .formatted(state.id(), layout.scheme().data(), left));
                }
            }
            next = states.getLast().id() + 1;
        }
    }
}
