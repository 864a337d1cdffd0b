package io.tarn.cache;

import static io.tarn.cache.Chunk.mix;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarn.cache.proto.Peer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Gives each blob to one node of a group, in proportion to their sizes (weighted rendezvous hashing). When a node comes
 * or goes, only its own share moves. Nodes that disagree for a moment merely cache something twice.
 */
final class Rendezvous {
    private static final long AVOID_NANOS = Duration.ofSeconds(3).toNanos();

    private record Member(String address, long seed, long weight) {
        Member(Peer peer) {
            this(
                    peer.getAddress(),
                    peer.getAddress().chars().asLongStream().reduce(0, (hash, letter) -> mix(hash + letter)),
                    peer.getSizeBytes());
        }

        double score(long blob) {
            double uniform = ((mix(seed ^ mix(blob)) >>> 11) + 0.5) * 0x1p-53;
            return weight / -Math.log(uniform);
        }
    }

    private final Member self;
    // Outlives a change of leader, whose first answers name only those that have found it yet.
    private final Cache<String, Member> listed =
            Caffeine.newBuilder().expireAfterWrite(PeerDirectory.SILENCE).build();
    private final Map<String, Long> failedAt = new ConcurrentHashMap<>();
    private volatile List<Member> others = List.of();

    Rendezvous(Peer self) {
        this.self = new Member(self);
    }

    synchronized void learn(List<Peer> peers) {
        peers.forEach(peer -> listed.put(peer.getAddress(), new Member(peer)));
        failedAt.values().removeIf(failure -> System.nanoTime() - failure > AVOID_NANOS);
        others = listed.asMap().values().stream()
                .filter(member -> !member.address().equals(self.address()) && !failedAt.containsKey(member.address()))
                .toList();
    }

    /** Others take its share for a few seconds. */
    void avoid(String address) {
        failedAt.put(address, System.nanoTime());
        learn(List.of());
    }

    List<String> others() {
        return others.stream().map(Member::address).toList();
    }

    /** Null if it is this node. */
    @Nullable
    String ownerOf(long blob) {
        List<Member> rivals = others;
        String owner = null;
        double best = rivals.isEmpty() ? 0 : self.score(blob);
        for (Member rival : rivals) {
            double score = rival.score(blob);
            if (score > best) {
                best = score;
                owner = rival.address();
            }
        }
        return owner;
    }
}
