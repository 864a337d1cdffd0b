package io.tarn.cluster;

import com.google.protobuf.Empty;
import com.google.protobuf.StringValue;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.proto.JoinReply;
import io.tarn.cluster.proto.JoinRequest;
import io.tarn.cluster.proto.MemberList;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.rpc.CallId;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The leader's side of adding, replacing and removing members, and of handing over. */
final class Membership {
    static final Call<JoinRequest, JoinReply> JOIN =
            new Call<>("member.join", JoinRequest.parser(), JoinReply.parser());
    static final Call<Empty, MemberList> LIST = new Call<>("member.list", Empty.parser(), MemberList.parser());
    static final Call<StringValue, Empty> REMOVE = new Call<>("member.remove", StringValue.parser(), Empty.parser());
    static final Call<StringValue, Empty> HAND_OVER =
            new Call<>("member.hand-over", StringValue.parser(), Empty.parser());

    static final Call<Empty, Empty> PROVE_MAJORITY =
            new Call<>("member.prove-majority", Empty.parser(), Empty.parser());

    private static final Logger log = LoggerFactory.getLogger(Membership.class);
    private static final Duration JOIN_WAIT = Duration.ofSeconds(2);
    private static final Duration HAND_OVER_WAIT = Duration.ofSeconds(2);

    private final Host host;
    private final Leadership leader;
    private final Replica replica;

    Membership(Host host, Leadership leader) {
        this.host = host;
        this.leader = leader;
        this.replica = leader.replica();
    }

    static void serve(Host host, LeaderLink link) {
        link.serveEarly(JOIN, (leader, request) -> new Membership(host, leader).join(request));
        link.serveEarly(LIST, (leader, _) -> new Membership(host, leader).list());
        link.serveEarly(PROVE_MAJORITY, (leader, nothing) -> {
            leader.appendNothing();
            return nothing;
        });
        link.serve(REMOVE, (leader, target) -> new Membership(host, leader).remove(target.getValue()));
        link.serve(HAND_OVER, (leader, address) -> {
            if (address.getValue().equals(host.address())) {
                new Membership(host, leader).handOver();
            }
            return Empty.getDefaultInstance();
        });
    }

    /** Starts adding the member. It asks again until it is in. */
    private JoinReply join(JoinRequest request) {
        host.directory().heardFrom(request.getMember(), request.getAddress());
        List<RaftPeer> voters = voters();
        if (voters.stream().anyMatch(voter -> id(voter).equals(request.getMember()))) {
            return JoinReply.getDefaultInstance();
        } else if (leader.isMarked(removal(request.getMember()))) {
            return JoinReply.newBuilder().setRemovedByAdmin(true).build();
        }
        List<RaftPeer> next = new ArrayList<>(voters);
        voters.stream()
                .filter(voter -> address(voter).equals(request.getAddress()) || host.isAlone())
                .filter(voter -> !request.getNeighboursList().contains(id(voter)) && !leader.isSelf(voter))
                .findFirst()
                .ifPresent(next::remove);
        next.add(RaftPeer.newBuilder()
                .setId(request.getMember())
                .setAddress(request.getAddress())
                .build());
        CompletableFuture<RaftClientReply> change = change(voters, next);
        try {
            long deadline = Waits.nanosAfter(JOIN_WAIT);
            while (Waits.result(change, JOIN_WAIT.dividedBy(10)) == null && !Waits.isPast(deadline)) {
                leader.appendNothing();
            }
        } catch (ExecutionException _) {
            // Another change is under way, and will not end before Ratis knows how far its member is.
            leader.appendNothing();
        }
        return JoinReply.getDefaultInstance();
    }

    private Empty remove(String idOrAddress) {
        List<RaftPeer> voters = voters();
        List<RaftPeer> leaving = voters.stream()
                .filter(voter -> id(voter).equals(idOrAddress) || address(voter).equals(idOrAddress))
                .toList();
        List<RaftPeer> staying =
                voters.stream().filter(voter -> !leaving.contains(voter)).toList();
        if (leaving.isEmpty()) {
            if (leader.isMarked(removal(idOrAddress))) {
                return Empty.getDefaultInstance();
            }
            throw new StoreException(
                    Reason.INVALID_ARGUMENT, "The " + host.name() + " group has no member with that id or address.");
        } else if (staying.isEmpty()) {
            throw new StoreException(Reason.INVALID_ARGUMENT, "The last member cannot be removed.");
        } else if (2 * staying.stream().filter(this::isReachable).count() <= staying.size()) {
            throw new StoreException(Reason.CONFLICT, "Too few of the members that would stay are reachable.");
        } else if (leaving.stream().anyMatch(leader::isSelf)) {
            handOverTo(staying, _ -> true);
            throw new NoLeader("the leader is handing over");
        }
        leaving.forEach(voter -> leader.mark(removal(id(voter))));
        leader.await(change(voters, staying));
        return Empty.getDefaultInstance();
    }

    private static String removal(String member) {
        return "removed " + member;
    }

    private CompletableFuture<RaftClientReply> change(List<RaftPeer> from, List<RaftPeer> to) {
        SetConfigurationRequest.Arguments arguments = SetConfigurationRequest.Arguments.newBuilder()
                .setMode(SetConfigurationRequest.Mode.COMPARE_AND_SET)
                .setServersInCurrentConf(from)
                .setServersInNewConf(to.stream()
                        .map(voter -> RaftPeer.newBuilder(voter)
                                .setAddress(address(voter))
                                .build())
                        .toList())
                .build();
        try {
            return replica.server()
                    .setConfigurationAsync(new SetConfigurationRequest(
                            replica.client(),
                            replica.server().getId(),
                            replica.groupId(),
                            CallId.getAndIncrement(),
                            arguments));
        } catch (IOException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** To a member in another process, if there is one that can take over. */
    void handOver() {
        handOverTo(
                voters().stream()
                        .filter(voter -> !address(voter).equals(host.address()))
                        .toList(),
                _ -> true);
    }

    /** A leader on a full disk would refuse what the others have room for. */
    void handOverToRoomier() {
        handOverTo(voters(), follower -> !follower.spaceIsLow());
    }

    private void handOverTo(List<RaftPeer> candidates, Predicate<Follower> fit) {
        Optional<Follower> heir = candidates.stream()
                .flatMap(voter -> Stream.ofNullable(leader.follower(voter.getId())))
                .filter(follower -> follower.isReachable() && fit.test(follower))
                .max(Comparator.comparingLong(Follower::index));
        if (heir.isPresent()) {
            try {
                leader.appendNothing();
                var request = new TransferLeadershipRequest(
                        replica.client(),
                        replica.server().getId(),
                        replica.groupId(),
                        CallId.getAndIncrement(),
                        heir.get().peer().getId(),
                        HAND_OVER_WAIT.toMillis());
                Waits.result(replica.server().transferLeadershipAsync(request), HAND_OVER_WAIT);
            } catch (IOException | ExecutionException | NoLeader e) {
                log.warn("Could not hand over the lead of the {} group: {}", host.name(), e.getMessage());
            }
        }
    }

    private MemberList list() {
        MemberList.Builder list = MemberList.newBuilder();
        long index = replica.db().index();
        // While the members change, those who are leaving still count.
        for (RaftPeer voter : sorted(replica.members().getAllPeers())) {
            Follower follower = leader.follower(voter.getId());
            list.addMembersBuilder()
                    .setId(id(voter))
                    .setAddress(address(voter))
                    .setLeader(leader.isSelf(voter))
                    .setReachable(isReachable(voter))
                    .setLag(follower == null ? 0 : Math.max(0, index - follower.index()));
        }
        return list.build();
    }

    private boolean isReachable(RaftPeer voter) {
        Follower follower = leader.follower(voter.getId());
        return leader.isSelf(voter) || (follower != null && follower.isReachable());
    }

    private List<RaftPeer> voters() {
        return sorted(replica.members().getCurrentPeers());
    }

    private List<RaftPeer> sorted(Collection<RaftPeer> voters) {
        return voters.stream()
                .sorted(Comparator.comparing(this::address).thenComparing(Membership::id))
                .toList();
    }

    private String address(RaftPeer voter) {
        return host.directory().addressOf(voter);
    }

    private static String id(RaftPeer voter) {
        return voter.getId().toString();
    }
}
