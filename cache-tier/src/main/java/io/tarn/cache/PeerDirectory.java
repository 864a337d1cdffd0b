package io.tarn.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarn.cache.proto.Peer;
import io.tarn.cache.proto.Peers;
import io.tarn.cluster.net.Call;
import java.time.Duration;

/** The cache nodes that have been heard from lately. A manager's leader keeps it in memory; losing it costs nothing. */
public final class PeerDirectory {
    public static final Call<Peer, Peers> ANNOUNCE = new Call<>("cache-peers.announce", Peer.parser(), Peers.parser());
    public static final Duration ANNOUNCE_INTERVAL = Duration.ofSeconds(1);
    static final Duration SILENCE = ANNOUNCE_INTERVAL.multipliedBy(10);

    private final Cache<String, Peer> heard =
            Caffeine.newBuilder().expireAfterWrite(SILENCE).build();

    /** Notes a node, and returns its group. */
    public Peers announce(Peer peer) {
        heard.put(peer.getAddress(), peer);
        return Peers.newBuilder()
                .addAllPeers(heard.asMap().values().stream()
                        .filter(other -> other.getGroup().equals(peer.getGroup()))
                        .toList())
                .build();
    }
}
