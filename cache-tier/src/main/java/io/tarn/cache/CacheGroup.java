package io.tarn.cache;

import io.tarn.cache.proto.BlobReply;
import io.tarn.cache.proto.BlobRequest;
import io.tarn.cache.proto.Peer;
import io.tarn.cache.proto.Peers;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.net.Network;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The caches of a group of nodes, as one. Each blob is cached by its owner alone, so a dataset leaves the capacity nodes
 * once and the disks add up. When the owner fails, a read goes to the origin. A lone server is a group of one.
 */
public final class CacheGroup implements AutoCloseable {
    /** Where bytes come from, nearest first. */
    public enum Source {
        HIT,
        /** The cache of another node. Before a read, that is only where they belong. */
        PEER,
        MISS;

        public Source and(Source other) {
            return compareTo(other) >= 0 ? this : other;
        }

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public record Residency(long bytes, boolean pinned) {}

    private static final Duration READ_TIMEOUT = Duration.ofSeconds(2);
    // A blob can have 5 GiB.
    private static final Duration WARM_TIMEOUT = Duration.ofMinutes(30);
    private static final Duration ADMIN_TIMEOUT = Duration.ofSeconds(30);

    private final CacheTier tier;
    private final Network network;
    private final Peer self;
    private final Rendezvous owners;
    private final PeerService service;

    /** @param origins where this node finds a blob that another asks it for */
    public CacheGroup(CacheTier tier, Network network, String name, LongFunction<Origin> origins) {
        this.tier = tier;
        this.network = network;
        self = Peer.newBuilder()
                .setGroup(name)
                .setAddress(network.self())
                .setSizeBytes(tier.stats().sizeBytes())
                .build();
        owners = new Rendezvous(self);
        service = new PeerService(tier, origins);
        network.serve(PeerService.BLOB, service::answer);
    }

    /** Tells the {@link PeerDirectory} of this node, and learns of the others. */
    public void announce(Function<Peer, Peers> directory) {
        owners.learn(directory.apply(self).getPeersList());
    }

    /** This node's own part. */
    public CacheTier tier() {
        return tier;
    }

    /** Where a read of the range would be served from now. */
    public Source sourceOf(BlobRef blob, long offset, long length) {
        if (tier.contains(blob, offset, length)) return Source.HIT;
        return owners.ownerOf(blob.id()) == null ? Source.MISS : Source.PEER;
    }

    /** As {@link CacheTier#read}. */
    public Source read(BlobRef blob, long offset, ByteBuffer into, Origin origin) {
        String owner = owners.ownerOf(blob.id());
        if (owner == null || tier.contains(blob, offset, into.remaining())) {
            return tier.read(blob, offset, into, origin) ? Source.HIT : Source.MISS;
        }
        Source source = Source.PEER;
        for (long position = offset; into.hasRemaining(); ) {
            int length = Math.min(into.remaining(), ChunkFormat.CHUNK_BYTES);
            try {
                BlobReply reply = ask(owner, about(blob).setRead(range(position, length)), READ_TIMEOUT);
                reply.getData().copyTo(into);
                source = reply.getHit() ? source : Source.MISS;
            } catch (StoreException e) {
                if (e.reason() == StoreException.Reason.UNAVAILABLE) owners.avoid(owner);
                origin.read(position, into);
                return Source.MISS;
            }
            position += length;
        }
        return source;
    }

    /** As {@link CacheTier#prefetch}. */
    public void prefetch(BlobRef blob, long offset, long length, Origin origin, Runnable whenDone) {
        String owner = owners.ownerOf(blob.id());
        if (owner == null) {
            tier.prefetch(blob, offset, length, origin, whenDone);
        } else {
            BlobRequest request = about(blob).setPrefetch(range(offset, length)).build();
            var _ = network.send(owner, PeerService.BLOB, request, READ_TIMEOUT).whenComplete((_, _) -> whenDone.run());
        }
    }

    /** Adds a blob to a warming that this node began, or has its owner do the like. */
    public Warming.Result warm(Warming warming, BlobRef blob, Origin origin) {
        String owner = owners.ownerOf(blob.id());
        if (owner == null) return warming.add(blob, origin);
        BlobRequest.Warm.Builder warm =
                BlobRequest.Warm.newBuilder().setPin(warming.pins()).setRun(self.getAddress() + " " + warming.since);
        return Warming.Result.valueOf(
                ask(owner, about(blob).setWarm(warm), WARM_TIMEOUT).getWarmed());
    }

    public Residency residency(BlobRef blob) {
        BlobReply reply = ask(owners.ownerOf(blob.id()), about(blob).setMeasure(true), ADMIN_TIMEOUT);
        return new Residency(reply.getResidentBytes(), reply.getPinned());
    }

    public void unpin(BlobRef blob) {
        tellEveryone(about(blob).setUnpin(true));
    }

    public void evict(BlobRef blob) {
        tellEveryone(about(blob).setEvict(true));
    }

    /** An earlier owner may still have it. */
    private void tellEveryone(BlobRequest.Builder request) {
        ask(null, request, ADMIN_TIMEOUT);
        owners.others().forEach(peer -> ask(peer, request, ADMIN_TIMEOUT));
    }

    private BlobReply ask(@Nullable String node, BlobRequest.Builder request, Duration timeout) {
        return node == null
                ? service.answer(request.build())
                : network.call(node, PeerService.BLOB, request.build(), timeout);
    }

    private static BlobRequest.Builder about(BlobRef blob) {
        return BlobRequest.newBuilder().setBlob(blob.id()).setSize(blob.size());
    }

    private static BlobRequest.Range.Builder range(long offset, long length) {
        return BlobRequest.Range.newBuilder().setOffset(offset).setLength(length);
    }

    @Override
    public void close() {
        service.close();
        tier.close();
    }
}
