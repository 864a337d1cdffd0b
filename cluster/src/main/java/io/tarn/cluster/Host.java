package io.tarn.cluster;

import com.google.protobuf.BoolValue;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.net.Network;
import io.tarn.cluster.proto.PeerReply;
import io.tarn.cluster.proto.PeerRequest;
import io.tarn.cluster.proto.Standing;

/** What all parts of one group share within a process. */
record Host(
        Group group,
        Rules rules,
        Directory directory,
        Call<BoolValue, Standing> standingCall,
        Call<PeerRequest, PeerReply> peerCall,
        Call<PeerRequest, PeerReply> bulkCall) {

    Host(Group group, Rules rules) {
        this(
                group,
                rules,
                new Directory(group.peers(), group.used()),
                standingCall(group.name()),
                new Call<>("raft." + group.name(), PeerRequest.parser(), PeerReply.parser()),
                new Call<>("checkpoint." + group.name(), PeerRequest.parser(), PeerReply.parser()));
    }

    /** The request says whether the caller knows that the group once existed. */
    static Call<BoolValue, Standing> standingCall(String group) {
        return new Call<>("standing." + group, BoolValue.parser(), Standing.parser());
    }

    String name() {
        return group.name();
    }

    Network network() {
        return group.network();
    }

    String address() {
        return network().self();
    }

    /** No other process has a member or a reader. */
    boolean isAlone() {
        return group.peers().isEmpty();
    }

    /** There is no other member at all. */
    boolean isLone() {
        return isAlone() && group.dirs().size() == 1;
    }
}
