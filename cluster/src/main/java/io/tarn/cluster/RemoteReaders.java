package io.tarn.cluster;

import com.google.protobuf.Empty;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.proto.FetchReply;
import io.tarn.cluster.proto.FetchRequest;
import io.tarn.cluster.proto.SyncReply;
import io.tarn.cluster.proto.SyncRequest;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.ratis.protocol.RaftPeerId;
import org.jspecify.annotations.Nullable;

/**
 * The leader's side of reads in other processes, for one term: barriers, the moments that they read at, and their
 * leases. A reader's lease never outlasts the leader's own, so a new leader has none to honour once its quiet time ends.
 */
final class RemoteReaders implements AutoCloseable {
    static final Call<SyncRequest, SyncReply> SYNC = new Call<>("read.sync", SyncRequest.parser(), SyncReply.parser());
    static final Call<FetchRequest, FetchReply> FETCH =
            new Call<>("read.fetch", FetchRequest.parser(), FetchReply.parser());
    static final Call<Empty, Empty> ANNOUNCE = new Call<>("read.announce", Empty.parser(), Empty.parser());

    private static final class Reader {
        final NavigableMap<Long, Moment> moments = new TreeMap<>();
        long readNanos = Follower.longAgo();
        long leaseEndNanos = Follower.longAgo();
        long floor = -1;
    }

    // Well within what is left of the leader's lease just before a heartbeat.
    private static final Duration POLL = Duration.ofMillis(200);
    private static final int FULL_PAGE_BYTES = 1 << 20;

    private final Leadership leader;
    private final Map<Long, Reader> readers = new HashMap<>();
    private long announced = -1;
    private boolean closed;

    RemoteReaders(Leadership leader) {
        this.leader = leader;
    }

    static void serve(LeaderLink link) {
        link.serve(SYNC, (leader, request) -> leader.readers().sync(request));
        // A kept moment never changes, so reading it needs no lease.
        link.serveEarly(FETCH, (leader, request) -> leader.readers().fetch(request));
        link.serve(ANNOUNCE, (leader, _) -> leader.readers().announce());
    }

    private SyncReply sync(SyncRequest request) {
        SyncReply.Builder reply = SyncReply.newBuilder();
        if (request.getWantsLease()) {
            long arrivedNanos = System.nanoTime();
            reply.setLeaseNanos(grantLease(request) - arrivedNanos);
        }
        // Taken after the grant: whatever this lacks, its announcer will see the grant and wait.
        Moment moment = leader.enter();
        if (moment == null) {
            throw leader.lost();
        }
        long index = moment.index();
        if (request.getMember().isEmpty()) {
            keep(request, moment);
            List<byte[]> changed = leader.replica().db().history().between(request.getCached(), index);
            if (changed != null) {
                reply.setKnowsChanges(true);
                changed.forEach(key -> reply.addChanged(PeerRpc.wrap(key)));
            }
        } else {
            moment.leave();
            Follower follower = leader.follower(RaftPeerId.valueOf(request.getMember()));
            if (follower != null) {
                follower.wantCommit(index);
            }
        }
        return reply.setIndex(index).setSpaceIsLow(leader.spaceIsLow()).build();
    }

    /** Waits for an announcement unless the reader's lease is running out, and returns when the new one ends. */
    private synchronized long grantLease(SyncRequest request) {
        Reader reader = reader(request.getReader());
        reader.floor = Math.max(reader.floor, request.getFloor());
        notifyAll();
        long pollEnd = System.nanoTime() + Math.min(POLL.toNanos(), (reader.leaseEndNanos - System.nanoTime()) / 2);
        Waits.until(this, () -> closed || announced > request.getFloor(), pollEnd);
        long leaseEndNanos = leader.renewLease();
        // Looked up again: after a long pause in that wait it has been forgotten.
        reader(request.getReader()).leaseEndNanos = leaseEndNanos;
        return leaseEndNanos;
    }

    /** Returns once no process can start a read that lacks what has been applied by now. */
    private synchronized Empty announce() {
        long index = leader.replica().db().index();
        announced = index;
        notifyAll();
        // Later grants come with a newer moment. The margin is for the readers' clocks.
        long marginNanos = Leadership.QUIET.minus(Leadership.LEASE).toNanos();
        Map<Reader, Long> deadlines = new HashMap<>();
        readers.values().forEach(reader -> deadlines.put(reader, reader.leaseEndNanos + marginNanos));
        deadlines.forEach((reader, deadline) -> Waits.until(this, () -> reader.floor >= index, deadline));
        return Empty.getDefaultInstance();
    }

    private Reader reader(long id) {
        return readers.computeIfAbsent(id, _ -> new Reader());
    }

    private NavigableMap<Long, Moment> momentsToRead(long id) {
        Reader reader = reader(id);
        reader.readNanos = System.nanoTime();
        return reader.moments;
    }

    /** Takes over the caller's use of the moment, and lets go of those that the reader is done with. */
    private synchronized void keep(SyncRequest request, Moment moment) {
        NavigableMap<Long, Moment> moments = momentsToRead(request.getReader());
        moments.headMap(request.getCached()).values().removeIf(old -> {
            boolean done = !request.getInUseList().contains(old.index());
            if (done) {
                old.leave();
            }
            return done;
        });
        if (closed || moments.putIfAbsent(moment.index(), moment) != null) {
            moment.leave();
        }
    }

    private synchronized @Nullable Moment enter(FetchRequest request) {
        Moment moment = momentsToRead(request.getReader()).get(request.getIndex());
        return moment != null && moment.enter() ? moment : null;
    }

    private FetchReply fetch(FetchRequest request) {
        FetchReply.Builder reply = FetchReply.newBuilder();
        Moment moment = enter(request);
        if (moment == null) {
            return reply.setGone(true).build();
        }
        try {
            if (request.getTo().isEmpty()) {
                byte[] value = moment.get(request.getFrom().toByteArray());
                if (value != null) {
                    reply.addKeys(request.getFrom()).addValues(PeerRpc.wrap(value));
                }
            } else {
                readPage(moment, request, reply);
            }
            return reply.build();
        } finally {
            moment.leave();
        }
    }

    private static void readPage(View view, FetchRequest request, FetchReply.Builder reply) {
        try (Cursor rows =
                view.scan(request.getFrom().toByteArray(), request.getTo().toByteArray())) {
            for (int bytes = 0;
                    rows.valid() && bytes < FULL_PAGE_BYTES && reply.getKeysCount() < request.getMaxRows();
                    rows.next()) {
                byte[] value = rows.value();
                reply.addKeys(PeerRpc.wrap(rows.key())).addValues(PeerRpc.wrap(value));
                bytes += rows.key().length + value.length;
            }
            reply.setMore(rows.valid());
        }
    }

    /** A kept moment stops RocksDB from dropping old values. */
    synchronized void forgetIdle(Duration time) {
        readers.values().removeIf(reader -> {
            boolean idle = Waits.isPast(reader.readNanos + time.toNanos());
            if (idle) {
                release(reader);
            }
            return idle && Waits.isPast(reader.leaseEndNanos + Leadership.QUIET.toNanos());
        });
    }

    private static void release(Reader reader) {
        reader.moments.values().forEach(Moment::leave);
        reader.moments.clear();
    }

    @Override
    public synchronized void close() {
        closed = true;
        readers.values().forEach(RemoteReaders::release);
        notifyAll();
    }
}
