package io.tarn.cluster;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/** How Ratis is set up. */
final class RaftSettings {
    static final long SEGMENT_BYTES = 8 << 20;

    private RaftSettings() {}

    /** @param lone whether this is sure to stay the only member */
    static RaftProperties of(Path logDir, boolean lone) {
        RaftProperties p = new RaftProperties();
        RaftConfigKeys.Rpc.setType(p, new PeerRpc.Type());
        RaftServerConfigKeys.setStorageDir(p, List.of(logDir.toAbsolutePath().toFile()));
        RaftServerConfigKeys.Log.setUnsafeFlushEnabled(p, false);
        RaftServerConfigKeys.Log.setAsyncFlushEnabled(p, false);
        RaftServerConfigKeys.Log.setLogMetadataEnabled(p, false);
        RaftServerConfigKeys.Log.setSegmentSizeMax(p, SizeInBytes.valueOf(SEGMENT_BYTES));
        RaftServerConfigKeys.Log.setSegmentCacheNumMax(p, 1);
        RaftServerConfigKeys.Log.setPreallocatedSize(p, SizeInBytes.ONE_MB);
        RaftServerConfigKeys.Log.setPurgeUptoSnapshotIndex(p, true);
        RaftServerConfigKeys.Log.setPurgeGap(p, 1);
        // Saves a follower a change of thread. It only orders appends that overlap, and ours do not.
        RaftServerConfigKeys.Log.setAppendEntriesComposeEnabled(p, false);
        // Retries are recognised by the state machine, which also remembers across restarts.
        RaftServerConfigKeys.RetryCache.setExpiryTime(p, TimeDuration.ONE_SECOND);
        // A follower looks once per timeout, so it notices a dead leader within two.
        RaftServerConfigKeys.Rpc.setTimeoutMin(p, millis(1000));
        RaftServerConfigKeys.Rpc.setTimeoutMax(p, millis(1400));
        RaftServerConfigKeys.Rpc.setSleepTime(p, millis(100));
        // How long a joining member may be silent. One that copies a checkpoint keeps answering.
        RaftServerConfigKeys.setStagingTimeout(p, millis(10_000));
        // With no rival there is no reason to wait before an election, or to step down after a pause.
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(p, millis(lone ? 1 : 150));
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(p, millis(lone ? 2 : 300));
        TimeDuration never = TimeDuration.valueOf(3650, TimeUnit.DAYS);
        RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(p, lone ? never : millis(2000));
        // Leases make a pause of any length safe.
        RaftServerConfigKeys.setCloseThreshold(p, never);
        return p;
    }

    private static TimeDuration millis(long count) {
        return TimeDuration.valueOf(count, TimeUnit.MILLISECONDS);
    }
}
