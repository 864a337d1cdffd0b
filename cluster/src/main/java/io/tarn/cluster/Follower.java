package io.tarn.cluster;

import java.time.Duration;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;

/** What the leader of one term knows of another member, from the appends that pass between them. */
final class Follower {
    private static final Duration SILENCE = Duration.ofSeconds(2);

    private final LogAppender appender;
    private final LeaderState leader;
    private final long term;
    private volatile long confirmedNanos = longAgo();
    private volatile long heardNanos = longAgo();
    private volatile boolean spaceIsLow;
    private long sentIndex = -1;
    private long sentCommit = -1;
    private long wantedCommit = -1;

    Follower(LogAppender appender, LeaderState leader, long term) {
        this.leader = leader;
        this.appender = appender;
        this.term = term;
    }

    static long longAgo() {
        return System.nanoTime() - Duration.ofDays(1).toNanos();
    }

    long term() {
        return term;
    }

    RaftPeer peer() {
        return appender.getFollower().getPeer();
    }

    synchronized void sending(AppendEntriesRequestProto request) {
        sentIndex = request.getPreviousLog().getIndex() + request.getEntriesCount();
        sentCommit = request.getLeaderCommit();
        hurryCommit();
    }

    /** A reader is waiting for this member to apply so far, which Ratis would tell it only with the next heartbeat. */
    synchronized void wantCommit(long index) {
        wantedCommit = Math.max(wantedCommit, index);
        hurryCommit();
    }

    // Not while entries wait: they carry the news too, and heartbeats would go before them.
    private void hurryCommit() {
        if (sentCommit < wantedCommit && sentIndex + 1 >= appender.getRaftLog().getNextIndex()) {
            appender.triggerHeartbeat();
        }
    }

    void heard(boolean lowOnSpace) {
        heardNanos = System.nanoTime();
        spaceIsLow = lowOnSpace;
    }

    /**
     * Ratis gives up on a silent joiner only when it looks, and a busy leader looks only after that joiner's replies. Until
     * then no other change of members can start. Despite its name, this call only makes it look.
     */
    void missed() {
        if (leader.isFollowerBootstrapping(appender.getFollower())) {
            leader.onFollowerSuccessAppendEntries(appender.getFollower());
        }
    }

    /** It had not moved on to a later term when it got a request sent at this time. */
    void confirm(long sentNanos) {
        confirmedNanos = sentNanos;
    }

    long confirmedNanos() {
        return confirmedNanos;
    }

    boolean heardWithin(Duration time) {
        return !Waits.isPast(heardNanos + time.toNanos());
    }

    boolean isReachable() {
        return heardWithin(SILENCE);
    }

    boolean spaceIsLow() {
        return spaceIsLow;
    }

    /** How far it is known to have the log. */
    long index() {
        FollowerInfo info = appender.getFollower();
        return Math.max(info.getMatchIndex(), info.getCommitIndex());
    }
}
