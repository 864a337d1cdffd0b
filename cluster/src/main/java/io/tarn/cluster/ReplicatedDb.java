package io.tarn.cluster;

import com.google.protobuf.ByteString;
import com.google.protobuf.Empty;
import com.google.protobuf.MessageLite;
import com.google.protobuf.StringValue;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.proto.Batch;
import io.tarn.cluster.proto.Outcomes;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A sorted map that changes only through commands in a Ratis log. Any process may read and write it, whether it holds
 * members or not. Without a leader, calls wait out an election and then fail with {@code UNAVAILABLE} and the cause.
 */
public final class ReplicatedDb implements AutoCloseable {
    private static final Call<Batch, Outcomes> COMMIT = new Call<>("log.commit", Batch.parser(), Outcomes.parser());

    private final Host host;
    private final LocalMembers members;
    private final LeaderLink link;
    private final Steward steward;
    private final Reads reads;
    private final Batcher batcher;

    /**
     * Opens the folders, or makes them. Does not wait for other hosts, but is ready if there are none. The message of
     * an IOException is one line for the user.
     */
    public static ReplicatedDb open(Group group, Rules rules) throws IOException {
        ReplicatedDb db = new ReplicatedDb(new Host(group, rules));
        try {
            db.start();
            return db;
        } catch (IOException | RuntimeException e) {
            db.close();
            throw e;
        }
    }

    private ReplicatedDb(Host host) {
        this.host = host;
        members = new LocalMembers(host);
        link = new LeaderLink(host, members);
        steward = new Steward(host, members, link);
        reads = new Reads(host, members, link);
        batcher = new Batcher(batch -> link.call(COMMIT, batch));
    }

    private void start() throws IOException {
        link.serve(COMMIT, Leadership::commit);
        RemoteReaders.serve(link);
        Membership.serve(host, link);
        host.network().serve(host.peerCall(), members::answer);
        host.network().serve(host.bulkCall(), members::answer);
        members.open();
        link.belongTo(members.group());
        if (!host.isAlone()) {
            // Not before the folders are open: "I have no group" lets a peer found one.
            host.network().serve(host.standingCall(), callerKnowsOfGroup -> {
                link.checkOpen();
                if (callerKnowsOfGroup.getValue()) {
                    host.directory().toldOfGroup();
                }
                return members.standing();
            });
            link.listen();
        }
        steward.start();
        if (host.isAlone()) {
            awaitReady();
        }
    }

    /** Waits until the group is formed and has a leader. Throws, in one line, if this process is refused. */
    public void awaitReady() throws IOException {
        steward.awaitReady();
    }

    /** Applies a command once and returns its result. After {@code UNAVAILABLE} it may have been applied or not. */
    public ByteString submit(ByteString command) {
        try {
            return batcher.submit(command);
        } finally {
            if (!host.isAlone()) {
                Freshness.noteWrite();
            }
        }
    }

    /** Like {@link #submit}, and also visible to reads under {@link Freshness#announced} in every process. */
    public ByteString submitAndAnnounce(ByteString command) {
        ByteString result;
        try {
            result = submit(command);
        } catch (StoreException e) {
            // A refusal can tell the caller of another's command, whose announcement is still on its way.
            if (e.reason() != Reason.UNAVAILABLE) {
                announce();
            }
            throw e;
        }
        announce();
        return result;
    }

    private void announce() {
        if (!host.isAlone()) {
            link.call(RemoteReaders.ANNOUNCE, Empty.getDefaultInstance());
        }
    }

    /** Says that this database's users announce what such reads must see. Until then they take a barrier like others. */
    public void allowAnnouncedReads() {
        reads.allowAnnounced();
    }

    /** Reads one moment, which includes every command that has returned. The reader runs once. */
    public <T extends @Nullable Object> T read(Function<View, T> reader) {
        return reads.read(reader);
    }

    /**
     * Reads every row of one such moment, however long that takes. Under {@link #read}, RocksDB could drop no row that
     * was deleted meanwhile, and listings would wade through them all.
     */
    public void readAll(Consumer<Cursor> reader) {
        Optional<Cursor> local = read(view -> {
            if (view instanceof Moment) {
                return Optional.of(view.scanAll());
            }
            lend(view.scanAll(), reader);
            return Optional.empty();
        });
        local.ifPresent(rows -> lend(rows, reader));
    }

    private static void lend(Cursor rows, Consumer<Cursor> reader) {
        try (rows) {
            reader.accept(rows);
        }
    }

    /** Why every command fails, if this process holds the whole group and too much of it has failed. */
    public Optional<String> failure() {
        return members.failure();
    }

    /** Throws if the disk is so full that the room left should go to commands that free space. */
    public void checkRoomToGrow() {
        if (reads.spaceIsLow()) {
            throw Leadership.full();
        }
    }

    /** Whether the leader is in this process. No two processes think so at once, but that can change at any time. */
    public boolean leads() {
        Leadership leader = members.leadership();
        return leader != null && leader.isServing();
    }

    /** Answers {@link #callLeader} whenever this process leads. */
    public <Q extends MessageLite, R extends MessageLite> void serveOnLeader(Call<Q, R> call, Function<Q, R> handler) {
        link.serve(call, (_, request) -> handler.apply(request));
    }

    /** Follows the leader through an election, so the handler may run more than once. It may take up to a minute. */
    public <Q extends MessageLite, R extends MessageLite> R callLeader(Call<Q, R> call, Q request) {
        try {
            return link.call(call, request);
        } finally {
            Freshness.noteWrite();
        }
    }

    public List<Member> members() {
        return link.call(Membership.LIST, Empty.getDefaultInstance()).getMembersList().stream()
                .map(m -> new Member(m.getId(), m.getAddress(), m.getLeader(), m.getReachable(), m.getLag()))
                .toList();
    }

    /** Takes the member with this id, or those at this address, out of the group for good. */
    public void removeMember(String idOrAddress) {
        link.call(Membership.REMOVE, StringValue.of(idOrAddress));
    }

    /** If the leader is at this address and another member can take over, has it do so. */
    public void handOverLeadership(String awayFromAddress) {
        link.call(Membership.HAND_OVER, StringValue.of(awayFromAddress));
    }

    /** A leader hands over first, so close the network after this. */
    @Override
    public void close() {
        link.close(String.valueOf(Waits.stopping().getMessage()));
        batcher.close();
        steward.close();
        Leadership leader = members.leadership();
        if (leader != null && !host.isAlone() && leader.isCurrent()) {
            new Membership(host, leader).handOver();
        }
        members.close();
    }
}
