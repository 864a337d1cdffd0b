package io.tarn.placement;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import com.google.protobuf.UnsafeByteOperations;
import io.tarn.cluster.Futures;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.net.Call;
import io.tarn.placement.wire.Close;
import io.tarn.placement.wire.Read;
import io.tarn.placement.wire.Target;
import io.tarn.placement.wire.Truncate;
import io.tarn.placement.wire.Write;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** A node that another process serves, through its {@link StorageService}. */
record RemoteNode(NodeIdentity identity, Peers.Peer peer) implements Node {
    /** Only a hung disk in a working process takes this long: {@link Peers} ends the calls to a hung process sooner. */
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    private static final SecureRandom WRITER_IDS = new SecureRandom();

    /** Starts a read of at most {@link StorageService#LARGEST_CALL_BYTES}. */
    CompletableFuture<ByteString> fetch(ShardId shard, long position, int length) {
        Read.Builder read = Read.newBuilder().setTarget(target(shard)).setPosition(position);
        long start = System.nanoTime();
        return send(StorageService.READ, read.setLength(length).build()).thenApply(reply -> {
            peer.readTook(System.nanoTime() - start);
            return reply.getValue();
        });
    }

    @Override
    public void read(ShardId shard, long position, ByteBuffer into) throws IOException {
        long origin = position - into.position();
        while (into.hasRemaining()) {
            int length = Math.min(into.remaining(), StorageService.LARGEST_CALL_BYTES);
            ByteString bytes = await(fetch(shard, origin + into.position(), length));
            bytes.copyTo(into);
            if (bytes.size() < length) return;
        }
    }

    @Override
    public long length(ShardId shard) throws IOException {
        return await(send(StorageService.LENGTH, target(shard))).getLength();
    }

    @Override
    public void truncate(ShardId shard, long length) throws IOException {
        await(send(
                StorageService.TRUNCATE,
                Truncate.newBuilder().setTarget(target(shard)).setLength(length).build()));
    }

    /** Costs no call. */
    @Override
    public Writer open(ShardId shard) {
        return new RemoteWriter(this, target(shard), WRITER_IDS.nextLong(), new AtomicLong());
    }

    private record RemoteWriter(RemoteNode node, Target target, long id, AtomicLong calls) implements Writer {
        @Override
        public CompletableFuture<Void> start(long position, ByteBuffer pages, boolean sync, Executor diskThreads) {
            return send(position, UnsafeByteOperations.unsafeWrap(pages), sync);
        }

        @Override
        public void write(long position, ByteBuffer pages) throws IOException {
            await(send(position, UnsafeByteOperations.unsafeWrap(pages), false));
        }

        @Override
        public void sync() throws IOException {
            await(send(0, ByteString.EMPTY, true));
        }

        private CompletableFuture<Void> send(long position, ByteString pages, boolean sync) {
            Write write = Write.newBuilder()
                    .setTarget(target)
                    .setWriter(id)
                    .setSequence(calls.getAndIncrement())
                    .setPosition(position)
                    .setPages(pages)
                    .setSync(sync)
                    .build();
            return node.send(StorageService.WRITE, write).thenAccept(_ -> {});
        }

        /** Does not wait. If the message is lost, the node closes the file by itself in the end. */
        @Override
        public void close() {
            var _ = node.send(
                    StorageService.CLOSE, Close.newBuilder().setWriter(id).build());
        }
    }

    private Target target(ShardId shard) {
        return Target.newBuilder()
                .setStoreHigh(identity.store().getMostSignificantBits())
                .setStoreLow(identity.store().getLeastSignificantBits())
                .setNode(identity.number())
                .setContainer(shard.container())
                .setGeneration(shard.generation())
                .setIndex(shard.index())
                .build();
    }

    private <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(Call<Q, R> call, Q request) {
        return peer.send(call, request, TIMEOUT).exceptionally(failure -> {
            throw new UncheckedIOException(translate(Peers.refusal(failure)));
        });
    }

    private IOException translate(StoreException e) {
        String message = "node " + identity.number() + ": " + e.getMessage();
        return switch (e.reason()) {
            case CONFLICT -> new Refused(message);
            case UNAVAILABLE, BUSY -> new Unreachable(message);
            default -> new IOException(message);
        };
    }

    static <T> T await(CompletableFuture<T> call) throws IOException {
        try {
            return Futures.join(call);
        } catch (UncheckedIOException e) {
            throw Nodes.causeOf(e);
        }
    }
}
