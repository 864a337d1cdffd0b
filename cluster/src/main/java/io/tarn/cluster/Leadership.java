package io.tarn.cluster;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.proto.Batch;
import io.tarn.cluster.proto.Outcomes;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.CallId;
import org.apache.ratis.server.RaftConfiguration;
import org.jspecify.annotations.Nullable;

/**
 * One term in which a member of this process leads, and the lease that lets it answer reads by itself.
 *
 * <p>Ratis's own read check lets a leader that is cut off go on answering, so we keep a lease. If a majority accepted
 * requests sent at time t, every later leader is elected after t, as it needs one of their votes. So this leader may
 * answer until t + {@link #LEASE}, provided that every new leader stays {@link #QUIET} for longer. Only the rates of
 * monotonic clocks matter. The lease is checked after the view is taken, so a pause in between does no harm.
 *
 * <p>With every member in one process there is no lease: a leader serves until the process picks the next.
 */
final class Leadership {
    static final Duration LEASE = Duration.ofSeconds(1);
    static final Duration QUIET = LEASE.plusMillis(100);
    private static final String FORMED = "formed";
    private static final Duration LOOK_AGAIN = Duration.ofMillis(10);
    private static final Duration APPEND_TIMEOUT = Duration.ofSeconds(10);

    private final Host host;
    private final Replica replica;
    private final long term;
    private final Map<RaftPeerId, Follower> followers;
    private final RemoteReaders readers = new RemoteReaders(this);
    private volatile long leaseEndNanos = Follower.longAgo();
    private volatile boolean formed;
    private volatile boolean ended;
    private volatile boolean superseded;

    Leadership(Host host, Replica replica, long term, Map<RaftPeerId, Follower> followers) {
        this.host = host;
        this.replica = replica;
        this.term = term;
        this.followers = followers;
    }

    long term() {
        return term;
    }

    Replica replica() {
        return replica;
    }

    RemoteReaders readers() {
        return readers;
    }

    @Nullable
    Follower follower(RaftPeerId id) {
        Follower follower = followers.get(id);
        return follower != null && follower.term() == term ? follower : null;
    }

    /** Ratis has made the member step down. Called before it votes for another. */
    void end() {
        ended = true;
        readers.close();
    }

    /** Another member of this process is about to serve. */
    void supersede() {
        superseded = true;
    }

    /** Whether it is known to be the only leader. It may yet be too early to serve. */
    boolean isCurrent() {
        return host.isAlone() ? !superseded : (!Waits.isPast(leaseEndNanos) || !Waits.isPast(renewLease())) && !ended;
    }

    boolean hasEnded() {
        return ended;
    }

    /** When the lease ends. That counts only if {@link #isCurrent} holds afterwards. */
    long renewLease() {
        long now = System.nanoTime();
        RaftConfiguration members = replica.members();
        long age = Math.max(majorityAge(members.getCurrentPeers(), now), majorityAge(members.getPreviousPeers(), now));
        long end = now - age + LEASE.toNanos();
        leaseEndNanos = end;
        return end;
    }

    private long majorityAge(Collection<RaftPeer> voters, long now) {
        long[] ages =
                voters.stream().mapToLong(voter -> age(voter, now)).sorted().toArray();
        return ages.length == 0 ? 0 : ages[ages.length / 2];
    }

    private long age(RaftPeer voter, long now) {
        if (isSelf(voter)) {
            return 0;
        }
        Follower follower = follower(voter.getId());
        return Math.max(0, now - (follower == null ? Follower.longAgo() : follower.confirmedNanos()));
    }

    boolean isSelf(RaftPeer voter) {
        return voter.getId().equals(replica.server().getId());
    }

    /** Whether the first members have all joined. Until then a command would rest on fewer disks than was asked. */
    boolean isFormed() {
        if (!formed && !host.isAlone() && isMarked(FORMED)) {
            formed = true;
        }
        return formed;
    }

    /** A process that is alone decides this at each start, so its folder forms anew if it is given peers. */
    void setFormed() {
        if (host.isAlone()) {
            formed = true;
        } else {
            mark(FORMED);
        }
    }

    boolean isServing() {
        return isCurrent() && (host.isAlone() || !replica.isQuiet()) && isFormed();
    }

    /** Waits out the quiet time. */
    void awaitServing() {
        while (!isServing()) {
            if (!isCurrent()) {
                throw lost();
            } else if (!isFormed()) {
                throw new NoLeader("its first members have not all joined");
            }
            Waits.sleep(LOOK_AGAIN);
        }
    }

    /** A moment that has every acknowledged command, or null if this member cannot vouch for one. Leave it after use. */
    @Nullable
    Moment enter() {
        Moment moment = replica.db().enter();
        if (moment != null && !isServing()) {
            moment.leave();
            return null;
        }
        return moment;
    }

    NoLeader lost() {
        return new NoLeader("the leader at " + host.address() + " has lost touch with most members");
    }

    /** Whether the room left on the leader, or on every majority, should go to commands that free space. */
    boolean spaceIsLow() {
        if (replica.ballast().isGivenUp()) {
            return true;
        } else if (followers.isEmpty()) {
            return false;
        }
        Collection<RaftPeer> voters = replica.members().getCurrentPeers();
        long low = voters.stream()
                .map(voter -> follower(voter.getId()))
                .filter(follower -> follower != null && follower.spaceIsLow())
                .count();
        return 2 * low >= voters.size();
    }

    static StoreException full() {
        return new StoreException(Reason.STORAGE_FULL, "The metadata disk is full. Delete objects or free space.");
    }

    /** Logs the commands, and returns once they are applied here. */
    Outcomes commit(Batch batch) {
        try {
            if (!replica.ballast().makeRoom()) {
                throw full();
            }
        } catch (IOException e) {
            throw new NoLeader("the leader's disk failed: " + e.getMessage());
        }
        return append(batch.toBuilder());
    }

    void mark(String fact) {
        append(Batch.newBuilder().addMarks(fact));
    }

    boolean isMarked(String fact) {
        Moment moment = replica.db().enter();
        if (moment == null) {
            return false;
        }
        try {
            return DbStateMachine.isMarked(moment, fact);
        } finally {
            moment.leave();
        }
    }

    /** Ratis learns how far a follower is only from a new entry. */
    void appendNothing() {
        append(Batch.newBuilder());
    }

    private Outcomes append(Batch.Builder batch) {
        byte[] entry = batch.setTimeMillis(System.currentTimeMillis()).build().toByteArray();
        RaftClientRequest request = RaftClientRequest.newBuilder()
                .setClientId(replica.client())
                .setServerId(replica.server().getId())
                .setGroupId(replica.groupId())
                .setCallId(CallId.getAndIncrement())
                .setType(RaftClientRequest.writeRequestType())
                .setMessage(DbStateMachine.message(entry))
                .build();
        try {
            // The server would hand the request to another thread and wait for it; its division takes it directly.
            var reply = ((RaftClientAsynchronousProtocol) replica.division()).submitClientRequestAsync(request);
            return View.parse(await(reply).getMessage().getContent().toByteArray(), Outcomes.parser());
        } catch (IOException | IllegalStateException e) {
            throw new NoLeader("the log took no entry: " + e.getMessage());
        }
    }

    /** Gives up soon after the lease lapses: Ratis can take much longer to notice. */
    RaftClientReply await(CompletableFuture<RaftClientReply> future) {
        long slowAfter = Waits.nanosAfter(LEASE.multipliedBy(2));
        long deadline = Waits.nanosAfter(APPEND_TIMEOUT);
        try {
            RaftClientReply reply;
            while ((reply = Waits.result(future, LEASE.dividedBy(4))) == null) {
                if ((Waits.isPast(slowAfter) && !isCurrent()) || replica.hasStopped()) {
                    throw lost();
                } else if (Waits.isPast(deadline)) {
                    throw new NoLeader("the log does not answer");
                }
            }
            // In a later term the member may have come through an election, and still be bound to stay quiet.
            if (!reply.isSuccess() || ended) {
                throw lost();
            }
            return reply;
        } catch (ExecutionException e) {
            throw new NoLeader("the log took no entry: " + e.getCause());
        }
    }
}
