package io.tarn.cluster;

import io.tarn.cluster.proto.PeerReply;
import io.tarn.cluster.proto.PeerRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.apache.ratis.proto.RaftProtos.AppendEntriesReplyProto;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.server.protocol.RaftServerAsynchronousProtocol;
import org.apache.ratis.server.protocol.TermIndex;

/** Answers what the other members' {@link PeerRpc} sends to one member. */
final class PeerService {
    // Three heartbeats.
    private static final Duration FORGOTTEN_AFTER = Duration.ofMillis(1500);

    private final Replica replica;
    private final LogFolder logFolder;
    private final ReadWriteLock answering = new ReentrantReadWriteLock();
    private volatile long heardLeaderNanos = Follower.longAgo();

    PeerService(Replica replica, LogFolder logFolder) {
        this.replica = replica;
        this.logFolder = logFolder;
    }

    boolean hearsLeader() {
        return !Waits.isPast(heardLeaderNanos + FORGOTTEN_AFTER.toNanos());
    }

    /** Held while the log is closed or given up for a checkpoint, so that no append slips in. */
    Lock exclusively() {
        return answering.writeLock();
    }

    PeerReply answer(PeerRequest request) throws IOException {
        PeerReply.Builder reply = PeerReply.newBuilder();
        answering.readLock().lock();
        try {
            checkRunning();
            byte[] body = request.getBodyCase() == PeerRequest.BodyCase.APPEND
                    ? append(AppendEntriesRequestProto.parseFrom(
                            request.getAppend().toByteArray()))
                    : answerRare(request, reply);
            return reply.setBody(PeerRpc.wrap(body))
                    .setSpaceIsLow(replica.ballast().isGivenUp())
                    .build();
        } finally {
            answering.readLock().unlock();
        }
    }

    // One at a time: Ratis would acknowledge a repeated append while the first was still being synced.
    private synchronized byte[] append(AppendEntriesRequestProto request) throws IOException {
        checkRunning();
        heardLeaderNanos = System.nanoTime();
        boolean hasCommands = request.getEntriesList().stream().anyMatch(LogEntryProto::hasStateMachineLogEntry);
        // On a full disk a member still votes, and takes what has no commands.
        Ballast ballast = replica.ballast();
        if ((hasCommands || !ballast.isHeld()) && !ballast.makeRoom() && hasCommands) {
            throw new IOException("the metadata disk is full");
        }
        var division = (RaftServerAsynchronousProtocol) replica.division();
        AppendEntriesReplyProto reply = await(division.appendEntriesAsync(request));
        logFolder.syncIfChanged();
        return reply.toByteArray();
    }

    /** When a sync fails, Ratis never answers for the earlier entries that it covered. */
    private <T> T await(CompletableFuture<T> written) throws IOException {
        try {
            T reply;
            while ((reply = Waits.result(written, Duration.ofMillis(250))) == null) {
                checkRunning();
            }
            return reply;
        } catch (ExecutionException e) {
            throw new IOException("the log took no entry: " + e.getCause(), e);
        }
    }

    private void checkRunning() throws IOException {
        if (replica.hasStopped()) {
            throw new IOException("the member has stopped");
        }
    }

    private byte[] answerRare(PeerRequest request, PeerReply.Builder reply) throws IOException {
        Checkpoints checkpoints = replica.checkpoints();
        switch (request.getBodyCase()) {
            case VOTE -> {
                var vote = RequestVoteRequestProto.parseFrom(request.getVote().toByteArray());
                byte[] answer = replica.server().requestVote(vote).toByteArray();
                if (!vote.getPreVote()) {
                    replica.syncVote();
                }
                return answer;
            }
            case START_ELECTION -> {
                var start = StartLeaderElectionRequestProto.parseFrom(
                        request.getStartElection().toByteArray());
                return replica.server().startLeaderElection(start).toByteArray();
            }
            case CATCH_UP -> {
                heardLeaderNanos = System.nanoTime();
                reply.setCaughtUp(replica.has(TermIndex.valueOf(
                        request.getCatchUp().getTerm(), request.getCatchUp().getIndex())));
                if (!reply.getCaughtUp()) {
                    checkpoints.startCopying(request.getFrom(), request.getFromAddress());
                }
            }
            case OPEN_CHECKPOINT -> reply.putAllFileSizes(checkpoints.open(request.getFrom()));
            case READ_CHECKPOINT -> {
                return checkpoints.read(request.getFrom(), request.getReadCheckpoint());
            }
            case CLOSE_CHECKPOINT -> checkpoints.drop(request.getFrom());
            default -> throw new IOException("unknown kind of message: is the sender a newer Tarn?");
        }
        return new byte[0];
    }
}
