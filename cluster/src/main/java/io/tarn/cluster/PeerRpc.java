package io.tarn.cluster;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.proto.PeerReply;
import io.tarn.cluster.proto.PeerRequest;
import io.tarn.cluster.proto.Position;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotResult;
import org.apache.ratis.proto.RaftProtos.RaftRpcReplyProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionReplyProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerRpc;
import org.apache.ratis.server.ServerFactory;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;

/** Sends one member's Ratis messages over the {@link Network}. Ratis opens no port of its own. */
public final class PeerRpc implements ServerFactory, RaftServerRpc {
    /** Public because Ratis makes it by name. */
    public static final class Type implements RpcType {
        @Override
        public String name() {
            return Type.class.getName();
        }

        @Override
        public RpcFactory newFactory(Parameters parameters) {
            return parameters.getNonNull(PARAMETER, PeerRpc.class);
        }
    }

    private static final String PARAMETER = "tarn.rpc";
    private static final Duration VOTE_TIMEOUT = Duration.ofSeconds(1);
    private static final Duration APPEND_TIMEOUT = Duration.ofSeconds(2);

    private final Replica replica;
    private final Host host;
    private final Map<RaftPeerId, Follower> followers = new ConcurrentHashMap<>();

    PeerRpc(Replica replica, Host host) {
        this.replica = replica;
        this.host = host;
    }

    Parameters asParameters() {
        Parameters parameters = new Parameters();
        parameters.put(PARAMETER, this, PeerRpc.class);
        return parameters;
    }

    /** Those of earlier terms, and former members, stay until they are replaced. */
    Map<RaftPeerId, Follower> followers() {
        return followers;
    }

    @Override
    public LogAppender newLogAppender(RaftServer.Division server, LeaderState leader, FollowerInfo info) {
        LogAppender appender = LogAppender.newLogAppenderDefault(server, leader, info);
        followers.put(
                info.getId(), new Follower(appender, leader, server.getInfo().getCurrentTerm()));
        return appender;
    }

    @Override
    public AppendEntriesReplyProto appendEntries(AppendEntriesRequestProto original) throws IOException {
        Follower follower = follower(original.getServerRequest(), original.getLeaderTerm());
        // No member may show a change to its readers before the leader's own readers would see it.
        AppendEntriesRequestProto request = original.toBuilder()
                .setLeaderCommit(Math.min(original.getLeaderCommit(), replica.visibleIndex()))
                .build();
        follower.sending(request);
        long sentNanos = System.nanoTime();
        PeerReply answer = feed(follower, PeerRequest.newBuilder().setAppend(wrap(request.toByteArray())));
        AppendEntriesReplyProto reply = AppendEntriesReplyProto.parseFrom(body(answer));
        if (reply.getResult() != AppendEntriesReplyProto.AppendResult.NOT_LEADER) {
            follower.confirm(sentNanos);
        }
        return reply;
    }

    /** Only says how far the follower must get. It copies a checkpoint by itself, and Ratis asks until it has. */
    @Override
    public InstallSnapshotReplyProto installSnapshot(InstallSnapshotRequestProto request) throws IOException {
        Follower follower = follower(request.getServerRequest(), request.getLeaderTerm());
        Position.Builder position = Position.newBuilder()
                .setTerm(request.getSnapshotChunk().getTermIndex().getTerm())
                .setIndex(request.getSnapshotChunk().getTermIndex().getIndex());
        boolean done = false;
        try {
            if (!replica.isQuiet()) {
                done = feed(follower, PeerRequest.newBuilder().setCatchUp(position))
                        .getCaughtUp();
            }
        } finally {
            if (!done) {
                // Ratis would ask again at once.
                LockSupport.parkNanos(Duration.ofMillis(100).toNanos());
            }
        }
        return InstallSnapshotReplyProto.newBuilder()
                .setServerReply(RaftRpcReplyProto.newBuilder().setSuccess(done))
                .setResult(done ? InstallSnapshotResult.SUCCESS : InstallSnapshotResult.IN_PROGRESS)
                .build();
    }

    @Override
    public RequestVoteReplyProto requestVote(RequestVoteRequestProto request) throws IOException {
        if (!request.getPreVote()) {
            replica.syncVote();
        }
        PeerRequest.Builder message = PeerRequest.newBuilder().setVote(wrap(request.toByteArray()));
        return RequestVoteReplyProto.parseFrom(body(send(voter(request.getServerRequest()), message, VOTE_TIMEOUT)));
    }

    @Override
    public StartLeaderElectionReplyProto startLeaderElection(StartLeaderElectionRequestProto request)
            throws IOException {
        PeerRequest.Builder message = PeerRequest.newBuilder().setStartElection(wrap(request.toByteArray()));
        return StartLeaderElectionReplyProto.parseFrom(
                body(send(voter(request.getServerRequest()), message, VOTE_TIMEOUT)));
    }

    private Follower follower(RaftRpcRequestProto request, long term) throws IOException {
        Follower follower = followers.get(RaftPeerId.valueOf(request.getReplyId()));
        if (follower == null || follower.term() != term) {
            throw new IOException("term " + term + " is over");
        }
        return follower;
    }

    private RaftPeer voter(RaftRpcRequestProto request) throws IOException {
        RaftPeer voter = replica.members().getPeer(RaftPeerId.valueOf(request.getReplyId()));
        if (voter == null) {
            throw new IOException("no longer a member");
        }
        return voter;
    }

    private PeerReply feed(Follower follower, PeerRequest.Builder request) throws IOException {
        try {
            PeerReply answer = send(follower.peer(), request, APPEND_TIMEOUT);
            follower.heard(answer.getSpaceIsLow());
            return answer;
        } catch (IOException e) {
            follower.missed();
            throw e;
        }
    }

    private PeerReply send(RaftPeer to, PeerRequest.Builder request, Duration timeout) throws IOException {
        return send(to.getId().toString(), host.directory().addressOf(to), request, timeout);
    }

    PeerReply send(String to, String address, PeerRequest.Builder request, Duration timeout) throws IOException {
        request.setGroup(replica.group().toString())
                .setFrom(replica.id())
                .setFromAddress(host.address())
                .setTo(to);
        Call<PeerRequest, PeerReply> call = request.hasReadCheckpoint() ? host.bulkCall() : host.peerCall();
        try {
            return host.network().send(address, call, request.build(), timeout).get();
        } catch (ExecutionException e) {
            throw new IOException(
                    e.getCause() == null ? e.toString() : e.getCause().getMessage(), e);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    static ByteString wrap(byte[] bytes) {
        return UnsafeByteOperations.unsafeWrap(bytes);
    }

    private static byte[] body(PeerReply reply) {
        return reply.getBody().toByteArray();
    }

    @Override
    public RpcType getRpcType() {
        return new Type();
    }

    @Override
    public RaftServerRpc newRaftServerRpc(RaftServer server) {
        return this;
    }

    @Override
    public InetSocketAddress getInetSocketAddress() {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }

    @Override
    public void start() {}

    @Override
    public void close() {}

    @Override
    public void addRaftPeers(Collection<RaftPeer> peers) {}

    @Override
    public void handleException(RaftPeerId peer, Exception e, boolean reconnect) {}
}
