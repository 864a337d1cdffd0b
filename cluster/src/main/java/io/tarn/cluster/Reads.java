package io.tarn.cluster;

import io.tarn.cluster.proto.SyncReply;
import io.tarn.cluster.proto.SyncRequest;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds a view that is new enough: the leader's own under its lease, else this process's member after a barrier, else
 * the leader's from afar.
 *
 * <p>{@code floor} is the newest index that this process knows the leader to have applied. No read goes below it. A
 * barrier raises it, and so does the long poll that keeps the read lease.
 */
final class Reads {
    // A member that has been told to apply takes about a round trip.
    private static final Duration MEMBER_WAIT = Duration.ofMillis(100);
    private static final Duration POLL_WHILE_IDLE = Duration.ofMinutes(1);

    private final Host host;
    private final LocalMembers members;
    private final LeaderLink link;
    private final RemoteDb remote;
    private final SharedCall<SyncReply> barrier;
    private final SharedCall<SyncReply> remoteBarrier;
    private final AtomicLong floor = new AtomicLong(-1);
    private final AtomicBoolean polling = new AtomicBoolean();
    private volatile boolean allowsAnnounced;
    private volatile long leaseEndNanos = System.nanoTime();
    private volatile long pollUntilNanos = System.nanoTime();
    private volatile long missedIndex = -1;
    private volatile boolean spaceWasLow;

    Reads(Host host, LocalMembers members, LeaderLink link) {
        this.host = host;
        this.members = members;
        this.link = link;
        remote = new RemoteDb(link);
        barrier = new SharedCall<>(() -> sync(forAnyReader()));
        remoteBarrier = new SharedCall<>(() -> sync(SyncRequest.newBuilder()));
    }

    void allowAnnounced() {
        allowsAnnounced = true;
    }

    <T extends @Nullable Object> T read(Function<View, T> reader) {
        Moment moment = enterAsLeader();
        if (moment == null) {
            link.checkOpen();
            long sinceNanos = Freshness.neededSince(this);
            if (!allowsAnnounced || !Freshness.onlyAnnounced() || !holdsLease()) {
                barrier.sentAfter(sinceNanos);
            }
            long index = floor.get();
            moment = enterMember(index);
            if (moment == null) {
                return readRemotely(index, reader);
            }
        } else if (!host.isAlone()) {
            Freshness.noteRead(this);
        }
        try {
            raiseFloor(moment.index());
            return reader.apply(moment);
        } finally {
            moment.leave();
        }
    }

    private @Nullable Moment enterAsLeader() {
        Leadership leader = members.leadership();
        return leader == null ? null : leader.enter();
    }

    private @Nullable Moment enterMember(long index) {
        Replica member = keepingUp();
        if (member == null) {
            return null;
        } else if (!member.db().awaitIndex(index, MEMBER_WAIT)) {
            missedIndex = index;
            return null;
        }
        Moment moment = member.db().enter();
        if (moment != null && member.isQuiet()) {
            moment.leave();
            return null;
        }
        return moment;
    }

    private @Nullable Replica keepingUp() {
        Replica member = members.readable();
        return member != null && member.db().index() >= missedIndex ? member : null;
    }

    private <T extends @Nullable Object> T readRemotely(long index, Function<View, T> reader) {
        if (remote.index() < index) {
            syncRemotely();
        }
        try (RemoteView view = new RemoteView(remote, this::syncRemotely)) {
            raiseFloor(remote.index());
            return reader.apply(view);
        }
    }

    private void syncRemotely() {
        remoteBarrier.sentAfter(System.nanoTime());
    }

    private SyncRequest.Builder forAnyReader() {
        Replica member = keepingUp();
        return SyncRequest.newBuilder().setMember(member == null ? "" : member.id());
    }

    private SyncReply sync(SyncRequest.Builder request) {
        SyncReply reply = remote.sync(request);
        raiseFloor(reply.getIndex());
        spaceWasLow = reply.getSpaceIsLow();
        return reply;
    }

    private void raiseFloor(long index) {
        if (floor.get() < index) {
            floor.accumulateAndGet(index, Math::max);
        }
    }

    /** Also has a lease fetched, and kept while such reads go on. */
    private boolean holdsLease() {
        if (Waits.isPast(pollUntilNanos - POLL_WHILE_IDLE.toNanos() / 2)) {
            pollUntilNanos = Waits.nanosAfter(POLL_WHILE_IDLE);
        }
        if (!polling.get() && polling.compareAndSet(false, true)) {
            // Not a virtual thread, which would queue behind the very readers that it serves.
            Thread.ofPlatform().daemon().name("read-lease").start(this::poll);
        }
        return !Waits.isPast(leaseEndNanos);
    }

    private void poll() {
        try {
            while (!link.isClosed() && !Waits.isPast(pollUntilNanos)) {
                long sentNanos = System.nanoTime();
                SyncReply reply = sync(forAnyReader().setWantsLease(true).setFloor(floor.get()));
                leaseEndNanos = sentNanos + reply.getLeaseNanos();
            }
        } catch (StoreException _) {
            // Readers find the same cause at their barrier, and start the next poll.
        } finally {
            polling.set(false);
        }
    }

    /** As the leader last said. Bad news is checked again, as refused writes would never bring better. */
    boolean spaceIsLow() {
        Leadership leader = members.leadership();
        if (leader != null && leader.isCurrent()) {
            return leader.spaceIsLow();
        }
        return spaceWasLow && barrier.sentAfter(System.nanoTime()).getSpaceIsLow();
    }
}
