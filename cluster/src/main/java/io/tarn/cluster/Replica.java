package io.tarn.cluster;

import java.io.IOException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.ratis.proto.RaftProtos.RaftPeerRole;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SnapshotManagementRequest;
import org.apache.ratis.rpc.CallId;
import org.apache.ratis.server.RaftConfiguration;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.server.storage.RaftStorage;
import org.apache.ratis.util.LifeCycle;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One running member: a Ratis server and its database. It is never reloaded in place. When it has accepted a checkpoint,
 * or Ratis has shut it down, it says that it {@link #hasStopped}, and its {@link Seat} starts another.
 */
final class Replica implements DbStateMachine.Listener, AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Replica.class);
    // The log is kept for a follower that was heard this recently, unless it is hopelessly behind.
    private static final Duration KEEP_LOG_FOR = Duration.ofSeconds(30);
    private static final long MAX_KEPT_ENTRIES = 1_000_000;

    private final Host host;
    private final MemberFolder folder;
    private final MemberFolder.Identity identity;
    private final Consumer<Leadership> onLeading;
    private final LogFolder logFolder;
    private final Ballast ballast;
    private final Database db;
    private final DbStateMachine stateMachine;
    private final PeerRpc rpc;
    private final PeerService service;
    private final Checkpoints checkpoints;
    private final RaftServer server;
    private final RaftServer.Division division;
    private final ClientId client = ClientId.randomId();
    private final CompletableFuture<Boolean> firstLead = new CompletableFuture<>();
    private volatile @Nullable Leadership leadership;
    private volatile long quietUntilNanos = System.nanoTime();
    private volatile boolean stopped;

    Replica(Host host, MemberFolder folder, MemberFolder.Identity identity, Consumer<Leadership> onLeading)
            throws IOException {
        this.host = host;
        this.folder = folder;
        this.identity = identity;
        this.onLeading = onLeading;
        host.directory().heardFrom(identity.member(), host.address());
        folder.prepare(identity);
        logFolder = new LogFolder(folder.segments(identity));
        logFolder.cutTornEntry();
        service = new PeerService(this, logFolder);
        ballast = new Ballast(folder.resolve("ballast"));
        if (ballast.spaceIsLow()) {
            ballast.makeRoom(); // starting needs some
        }
        db = new Database(folder.resolve("db"), host.group().dirs().size(), !host.isAlone());
        try {
            byte[] members = db.read(DbStateMachine::membersEntry);
            if (members != null) {
                folder.recordMembers(identity, members);
            }
            stateMachine = new DbStateMachine(db, host.rules(), folder.resolve("member"), this);
            rpc = new PeerRpc(this, host);
            checkpoints = new Checkpoints(this, folder, rpc);
            server = RaftServer.newBuilder()
                    .setServerId(RaftPeerId.valueOf(identity.member()))
                    .setGroup(RaftGroup.valueOf(groupId(), isFounding() ? List.of(asPeer()) : List.of()))
                    .setProperties(RaftSettings.of(folder.resolve("log"), host.isLone()))
                    .setParameters(rpc.asParameters())
                    .setStateMachine(stateMachine)
                    .setOption(RaftStorage.StartupOption.RECOVER)
                    .build();
            division = server.getDivision(groupId());
        } catch (IOException | RuntimeException e) {
            db.close();
            throw e;
        }
    }

    /** A group of one that is new, or alone in its process, leads when this returns. */
    void start() throws IOException {
        server.start();
        boolean leadsAtOnce = isFounding()
                || (host.isLone() && isVoter() && members().getAllPeers().size() == 1);
        if (leadsAtOnce && !firstLead.join()) {
            throw new IOException("cannot replay the metadata log in " + folder.resolve("log")
                    + stateMachine.failure().map(cause -> ": " + cause).orElse(""));
        }
        if (folder.isNew()) {
            folder.markWhole(identity);
        }
    }

    private boolean isFounding() {
        return identity.founder() && folder.isNew();
    }

    private RaftPeer asPeer() {
        return RaftPeer.newBuilder().setId(id()).setAddress(host.address()).build();
    }

    String id() {
        return identity.member();
    }

    UUID group() {
        return identity.group();
    }

    RaftGroupId groupId() {
        return RaftGroupId.valueOf(identity.group());
    }

    ClientId client() {
        return client;
    }

    RaftServer server() {
        return server;
    }

    RaftServer.Division division() {
        return division;
    }

    RaftConfiguration members() {
        return division.getRaftConf();
    }

    Database db() {
        return db;
    }

    Ballast ballast() {
        return ballast;
    }

    PeerService service() {
        return service;
    }

    Checkpoints checkpoints() {
        return checkpoints;
    }

    boolean isVoter() {
        return members().getPeer(server.getId()) != null;
    }

    /**
     * Ratis neither votes nor stands until it is in both halves of a change of members, or a leader has said so. A group
     * that lost its leader in the middle of a change may need this vote to get one. No public call does this.
     */
    void startVotingIfDue() throws IOException {
        synchronized (division) {
            if (division.getInfo().getLifeCycleState() == LifeCycle.State.STARTING && isVoter()) {
                try {
                    Method start = division.getClass().getDeclaredMethod("startAsPeer", RaftPeerRole.class);
                    start.setAccessible(true);
                    start.invoke(division, RaftPeerRole.FOLLOWER);
                } catch (ReflectiveOperationException e) {
                    throw new IOException("Ratis would not let the member vote", e);
                }
            }
        }
    }

    /** False if the group may have dropped this member, or not know where it is. */
    boolean isInTouch() {
        return isVoter() && (division.getInfo().isLeader() || service.hearsLeader());
    }

    /** True while an earlier leader may still be serving reads that lack what this member has applied. */
    boolean isQuiet() {
        return !Waits.isPast(quietUntilNanos);
    }

    /** How far others may be told to apply. */
    long visibleIndex() {
        long index = db.index();
        return isQuiet() ? -1 : index;
    }

    boolean hasStopped() {
        return stopped || failure().isPresent();
    }

    Optional<String> failure() {
        // With no other member, nothing would start it again.
        return stateMachine
                .failure()
                .or(() -> stopped && host.isLone() ? Optional.of("Ratis shut it down") : Optional.empty());
    }

    /** Ratis renames the file that holds the vote, and syncs no folder. */
    void syncVote() throws IOException {
        DurableFiles.syncDirectory(folder.segments(identity));
    }

    boolean has(TermIndex committed) {
        return db.index() >= committed.getIndex() || division.getRaftLog().contains(committed);
    }

    /** A log that lacks a committed entry holds nothing of worth beyond it, so the checkpoint can replace all of it. */
    void stopFor(TermIndex checkpoint) throws IOException {
        service.exclusively().lock();
        try {
            if (!hasStopped() && !has(checkpoint)) {
                stopped = true;
                folder.acceptCheckpoint();
            }
        } finally {
            service.exclusively().unlock();
        }
    }

    @Override
    public void beforeApply() {
        logFolder.syncIfChanged();
    }

    @Override
    public void logGrew() {
        Thread.startVirtualThread(() -> {
            var _ = server.snapshotManagementAsync(SnapshotManagementRequest.newCreate(
                    client, server.getId(), groupId(), CallId.getAndIncrement(), 10_000, 1));
        });
    }

    @Override
    public long purgeLimit() {
        return rpc.followers().values().stream()
                .filter(follower -> follower.heardWithin(KEEP_LOG_FOR))
                .mapToLong(follower -> Math.max(follower.index() - 1, db.index() - MAX_KEPT_ENTRIES))
                .min()
                .orElse(Long.MAX_VALUE);
    }

    @Override
    public void elected() {
        if (!host.isAlone()) {
            quietUntilNanos = Waits.nanosAfter(Leadership.QUIET);
        }
        leadership = new Leadership(host, this, division.getInfo().getCurrentTerm(), rpc.followers());
    }

    @Override
    public void caughtUpAsLeader(long term) {
        Leadership current = leadership;
        if (current != null && current.term() == term) {
            onLeading.accept(current);
            firstLead.complete(true);
        }
    }

    @Override
    public void deposed() {
        Leadership ended = leadership;
        if (ended != null) {
            ended.end();
        }
    }

    @Override
    public void shutDown() {
        stopped = true;
        firstLead.complete(false);
    }

    /** Waits for readers. */
    @Override
    public void close() {
        stopped = true;
        service.exclusively().lock();
        try {
            db.beginClosing();
        } finally {
            service.exclusively().unlock();
        }
        deposed();
        checkpoints.close();
        try {
            server.close();
        } catch (IOException e) {
            log.warn("The metadata did not close cleanly", e);
        }
        // If Ratis was already closing by itself, that returned at once. It may still be applying, and holds its lock.
        while (division.getInfo().getLifeCycleState() == LifeCycle.State.CLOSING) {
            LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
        }
        db.close();
    }
}
