package io.tarn.cache;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.ByteString;
import io.tarn.cache.proto.BlobReply;
import io.tarn.cache.proto.BlobRequest;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.LongFunction;

/** Answers the other nodes of a group from this node's own tier. It never forwards, so no request can circle. */
final class PeerService implements AutoCloseable {
    static final Call<BlobRequest, BlobReply> BLOB = new Call<>("cache.blob", BlobRequest.parser(), BlobReply.parser());

    private final CacheTier tier;
    private final LongFunction<Origin> origins;
    private final Buffers buffers = new Buffers(64);
    // When each run of warming first came here, by this tier's clock.
    private final Cache<String, Long> runs =
            Caffeine.newBuilder().expireAfterAccess(Duration.ofMinutes(10)).build();
    // The tier's memory must not be freed under a call.
    private final ReadWriteLock open = new ReentrantReadWriteLock();
    private volatile boolean closing;

    PeerService(CacheTier tier, LongFunction<Origin> origins) {
        this.tier = tier;
        this.origins = origins;
    }

    BlobReply answer(BlobRequest request) {
        // Without the flag, overlapping calls would pass a waiting close for ever.
        if (closing || !open.readLock().tryLock()) {
            throw new StoreException(Reason.UNAVAILABLE, "The cache node is stopping.");
        }
        try {
            return act(new BlobRef(request.getBlob(), request.getSize()), origins.apply(request.getBlob()), request);
        } finally {
            open.readLock().unlock();
        }
    }

    private BlobReply act(BlobRef blob, Origin origin, BlobRequest request) {
        BlobReply.Builder reply = BlobReply.newBuilder();
        switch (request.getActionCase()) {
            case READ ->
                reply.setData(buffers.lend((int) request.getRead().getLength(), buffer -> {
                    reply.setHit(tier.read(blob, request.getRead().getOffset(), buffer, origin));
                    return ByteString.copyFrom(buffer.flip());
                }));
            case PREFETCH -> {
                BlobRequest.Range range = request.getPrefetch();
                CompletableFuture<Boolean> done = new CompletableFuture<>();
                tier.prefetch(blob, range.getOffset(), range.getLength(), origin, () -> done.complete(true));
                done.join();
            }
            case WARM -> {
                BlobRequest.Warm warm = request.getWarm();
                try (Warming warming = tier.warm(warm.getPin(), runs.get(warm.getRun(), _ -> tier.now()))) {
                    reply.setWarmed(warming.add(blob, origin).name());
                }
            }
            case MEASURE -> {
                long resident = tier.residentBytes(blob);
                reply.setResidentBytes(resident).setPinned(resident > 0 && tier.isPinned(blob));
            }
            case UNPIN -> {
                if (tier.isPinned(blob)) tier.unpin(blob);
            }
            case EVICT -> {
                if (tier.residentBytes(blob) > 0) tier.evict(blob);
            }
            case ACTION_NOT_SET -> throw new StoreException(Reason.INTERNAL, "The cache call is from a newer Tarn.");
        }
        return reply.build();
    }

    /** Waits for the calls under way, and refuses later ones. */
    @Override
    public void close() {
        closing = true;
        open.writeLock().lock();
    }
}
