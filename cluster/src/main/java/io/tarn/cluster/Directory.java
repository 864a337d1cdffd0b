package io.tarn.cluster;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.server.RaftConfiguration;

/**
 * Where members are, as far as this process has heard. Ratis cannot change a member's address alone, so what a member
 * says of itself counts before what the log says.
 */
final class Directory {
    private final List<String> peers;
    private final Map<String, String> heard = new ConcurrentHashMap<>();
    private volatile List<String> roster = List.of();

    Directory(List<String> peers) {
        this.peers = peers;
    }

    void heardFrom(String member, String address) {
        if (!address.equals(heard.get(member))) {
            heard.put(member, address);
        }
    }

    String addressOf(RaftPeer member) {
        return heard.getOrDefault(member.getId().toString(), member.getAddress());
    }

    List<String> addressesOf(RaftConfiguration members) {
        return members.getAllPeers().stream().map(this::addressOf).distinct().toList();
    }

    /** The members' addresses, as a leader last gave them. */
    List<String> roster() {
        return roster;
    }

    void setRoster(List<String> addresses) {
        roster = addresses;
    }

    List<String> peers() {
        return peers;
    }
}
