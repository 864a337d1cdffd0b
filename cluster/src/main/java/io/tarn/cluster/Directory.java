package io.tarn.cluster;

import java.time.Duration;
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
    // It asks every second or so. Once it has stopped, a new store may be made on purpose.
    private static final Duration TOLD_FOR = Duration.ofSeconds(15);

    private final List<String> peers;
    private final Map<String, String> heard = new ConcurrentHashMap<>();
    private volatile List<String> roster = List.of();
    private volatile boolean knowsOfGroup;
    private volatile long toldUntilNanos = System.nanoTime();

    /** @param knowsOfGroup whether this process has files that show that the group once existed */
    Directory(List<String> peers, boolean knowsOfGroup) {
        this.peers = peers;
        this.knowsOfGroup = knowsOfGroup;
    }

    void sawGroup() {
        knowsOfGroup = true;
    }

    boolean knowsOfGroup() {
        return knowsOfGroup;
    }

    /** A process that knows of the group is looking for it. Peers that have lost everything learn of it only so. */
    void toldOfGroup() {
        toldUntilNanos = Waits.nanosAfter(TOLD_FOR);
    }

    boolean groupExisted() {
        return knowsOfGroup || !Waits.isPast(toldUntilNanos);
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
