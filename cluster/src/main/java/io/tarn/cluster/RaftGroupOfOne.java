package io.tarn.cluster;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SnapshotManagementRequest;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.thirdparty.com.google.protobuf.UnsafeByteOperations;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/** A Ratis server whose group has itself as the only member. One thread appends. */
final class RaftGroupOfOne implements AutoCloseable {
    private static final RaftPeerId SELF = RaftPeerId.valueOf("first");
    private static final long SEGMENT_BYTES = 8 << 20;
    private static final Duration APPEND_TIMEOUT = Duration.ofSeconds(10);

    private final RaftGroupId group;
    private final RaftServer server;
    // The server would hand each request to another thread and wait for it; its division takes it directly.
    private final RaftClientAsynchronousProtocol division;
    private final ClientId client = ClientId.randomId();
    private long calls;
    // Starts full, so that a server which is often restarted also purges.
    private long bytesSincePurge = SEGMENT_BYTES;

    /** Returns once the whole log has been applied. */
    RaftGroupOfOne(Path dir, UUID id, DbStateMachine stateMachine) throws IOException {
        group = RaftGroupId.valueOf(id);
        server = RaftServer.newBuilder()
                .setServerId(SELF)
                .setGroup(RaftGroup.valueOf(
                        group, RaftPeer.newBuilder().setId(SELF).build()))
                .setProperties(properties(dir))
                .setStateMachine(stateMachine)
                .setOption(RaftStorage.StartupOption.RECOVER)
                .build();
        try {
            server.start();
            division = (RaftClientAsynchronousProtocol) server.getDivision(group);
            if (!stateMachine.ready().join()) {
                throw new IOException("cannot replay the metadata log in " + dir);
            }
        } catch (IOException | RuntimeException e) {
            server.close();
            throw e;
        }
    }

    /** The group that Ratis has a folder for, or else a new one. */
    static UUID idIn(Path dir) {
        String[] names = dir.toFile().list((_, name) -> name.matches("[0-9a-f-]{36}"));
        return names == null || names.length == 0 ? UUID.randomUUID() : UUID.fromString(names[0]);
    }

    /** Where Ratis keeps the segments and the vote. */
    static Path segmentDir(Path dir, UUID id) {
        return dir.resolve(id.toString()).resolve("current");
    }

    /** Returns what the state machine made of the entry. If this throws, the entry may still be applied. */
    byte[] append(byte[] entry) throws IOException, InterruptedException {
        RaftClientRequest request = RaftClientRequest.newBuilder()
                .setClientId(client)
                .setServerId(SELF)
                .setGroupId(group)
                .setCallId(++calls)
                .setType(RaftClientRequest.writeRequestType())
                .setMessage(Message.valueOf(UnsafeByteOperations.unsafeWrap(entry)))
                .build();
        try {
            RaftClientReply reply =
                    division.submitClientRequestAsync(request).get(APPEND_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
            if (!reply.isSuccess()) {
                throw reply.getException();
            }
            purgeNowAndThen(entry.length);
            return reply.getMessage().getContent().toByteArray();
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException(e);
        }
    }

    // Ratis's own trigger counts entries, and ours range from bytes to megabytes.
    private void purgeNowAndThen(int appendedBytes) {
        bytesSincePurge += appendedBytes;
        if (bytesSincePurge >= SEGMENT_BYTES / 2) {
            bytesSincePurge = 0;
            var _ = server.snapshotManagementAsync(
                    SnapshotManagementRequest.newCreate(client, SELF, group, ++calls, APPEND_TIMEOUT.toMillis(), 1));
        }
    }

    private static RaftProperties properties(Path dir) {
        RaftProperties p = new RaftProperties();
        RaftConfigKeys.Rpc.setType(p, new NoPeersRpc());
        RaftServerConfigKeys.setStorageDir(p, List.of(dir.toFile()));
        RaftServerConfigKeys.Log.setUnsafeFlushEnabled(p, false);
        RaftServerConfigKeys.Log.setAsyncFlushEnabled(p, false);
        RaftServerConfigKeys.Log.setLogMetadataEnabled(p, false);
        RaftServerConfigKeys.Log.setSegmentSizeMax(p, SizeInBytes.valueOf(SEGMENT_BYTES));
        RaftServerConfigKeys.Log.setSegmentCacheNumMax(p, 1);
        RaftServerConfigKeys.Log.setPreallocatedSize(p, SizeInBytes.ONE_MB);
        RaftServerConfigKeys.Log.setPurgeUptoSnapshotIndex(p, true);
        RaftServerConfigKeys.Log.setPurgeGap(p, 1);
        // Retries are recognised by the state machine, which also remembers across restarts.
        RaftServerConfigKeys.RetryCache.setExpiryTime(p, TimeDuration.ONE_SECOND);
        // With no rival there is no reason to wait before an election, or to step down after a pause.
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(p, TimeDuration.valueOf(1, TimeUnit.MILLISECONDS));
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(p, TimeDuration.valueOf(2, TimeUnit.MILLISECONDS));
        TimeDuration never = TimeDuration.valueOf(3650, TimeUnit.DAYS);
        RaftServerConfigKeys.setCloseThreshold(p, never);
        RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(p, never);
        return p;
    }

    @Override
    public void close() throws IOException {
        server.close();
    }
}
