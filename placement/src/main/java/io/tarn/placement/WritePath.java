package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** What all uploads share. */
final class WritePath implements AutoCloseable {
    /** Units being encoded or written at once: enough to keep the disks' queues full, at about 2 MiB each. */
    static final int UNITS_IN_FLIGHT = 12;

    final OpenContainers containers;
    final SpaceReserve space;
    final ContainerReader reader;
    final BufferPool buffers = new BufferPool(UNITS_IN_FLIGHT);

    private final Map<Goal, GroupCommit> groupCommits = new ConcurrentHashMap<>();
    private boolean closed;

    WritePath(OpenContainers containers, SpaceReserve space, ContainerReader reader) {
        this.containers = containers;
        this.space = space;
        this.reader = reader;
    }

    GroupCommit groupCommit(Goal goal) {
        GroupCommit running = groupCommits.get(goal);
        return running == null ? startGroupCommit(goal) : running;
    }

    private synchronized GroupCommit startGroupCommit(Goal goal) {
        if (closed) throw new StoreException(Reason.UNAVAILABLE, "The store is shutting down");
        return groupCommits.computeIfAbsent(goal, _ -> new GroupCommit(containers, goal));
    }

    @Override
    public synchronized void close() {
        closed = true;
        groupCommits.values().forEach(GroupCommit::close);
    }
}
