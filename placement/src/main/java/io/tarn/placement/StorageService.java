package io.tarn.placement;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.protobuf.BytesValue;
import com.google.protobuf.Empty;
import com.google.protobuf.UnsafeByteOperations;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.net.Network;
import io.tarn.placement.wire.Close;
import io.tarn.placement.wire.Length;
import io.tarn.placement.wire.Read;
import io.tarn.placement.wire.Target;
import io.tarn.placement.wire.Truncate;
import io.tarn.placement.wire.Write;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Serves this process's nodes to the others.
 *
 * <p>A remote writer is a <em>session</em> in memory, whose calls are numbered. Only call 0 starts one, and any other
 * must follow the one before. So a sync is answered only by the process that took every write before it: not after a
 * restart, which may have lost them, nor after a lost message. {@link FencedFolder} deals with calls that come late.
 */
final class StorageService {
    // Reads and writes have a connection each, so that a small read never queues behind an upload.
    static final Call<Empty, Empty> PROBE = new Call<>("read.probe", Empty.parser(), Empty.parser());
    /** Gives fewer bytes than were asked for if the file is short or missing. */
    static final Call<Read, BytesValue> READ = new Call<>("read.shard", Read.parser(), BytesValue.parser());

    static final Call<Target, Length> LENGTH = new Call<>("read.length", Target.parser(), Length.parser());
    static final Call<Write, Empty> WRITE = new Call<>("write.shard", Write.parser(), Empty.parser());
    static final Call<Close, Empty> CLOSE = new Call<>("write.close", Close.parser(), Empty.parser());
    static final Call<Truncate, Empty> TRUNCATE = new Call<>("write.truncate", Truncate.parser(), Empty.parser());

    /** Above the largest batch of plain copies. */
    static final int LARGEST_CALL_BYTES = 5 << 20;

    /** Calls past this are refused, and go to other nodes. A busy writer has about 5 MiB on its way to each. */
    static final int BYTES_IN_FLIGHT = 128 << 20;

    /** What a call costs besides its bytes, chiefly its thread's stack. */
    private static final int CALL_BYTES = 16 << 10;

    private static final int READ_STEP_BYTES = 256 << 10;

    /** Longer than a container stays open, so only the sessions of dead writers expire. */
    private static final Duration SESSION_LIFE = Duration.ofHours(2);

    /** Each holds a file open. */
    private static final int SESSIONS = 4096;

    private static final Empty NOTHING = Empty.getDefaultInstance();

    private record Session(Target target, Node.Writer file, AtomicLong next) {}

    private interface Work<R> {
        R on(Folder folder, ShardId shard) throws IOException;
    }

    private final UUID store;
    private final Nodes nodes;
    private final SpaceReserve space;
    private final Semaphore memory = new Semaphore(BYTES_IN_FLIGHT);
    private final BufferPool readBuffers = new BufferPool(64);
    private final BufferPool writeBuffers = new BufferPool(DiskThreads.THREADS);
    private final Cache<Long, Session> sessions = Caffeine.newBuilder()
            .maximumSize(SESSIONS)
            .expireAfterAccess(SESSION_LIFE)
            .<Long, Session>removalListener((_, session, _) -> close(Objects.requireNonNull(session)))
            .build();

    StorageService(UUID store, Nodes nodes, SpaceReserve space) {
        this.store = store;
        this.nodes = nodes;
        this.space = space;
    }

    void serveOn(Network network) {
        network.serve(PROBE, _ -> NOTHING);
        network.serve(READ, this::read);
        network.serve(WRITE, this::write);
        network.serve(CLOSE, close -> {
            sessions.invalidate(close.getWriter());
            return NOTHING;
        });
        network.serve(
                LENGTH,
                target -> serve(
                        target,
                        0,
                        0,
                        (folder, shard) -> Length.newBuilder()
                                .setLength(folder.length(shard))
                                .build()));
        network.serve(TRUNCATE, this::truncate);
    }

    private BytesValue read(Read read) {
        return serve(read.getTarget(), read.getPosition(), read.getLength(), (_, shard) -> {
            byte[] bytes = new byte[read.getLength()];
            int filled = 0;
            ByteBuffer buffer = readBuffers.take(READ_STEP_BYTES);
            try {
                do {
                    buffer.clear().limit(Math.min(READ_STEP_BYTES, bytes.length - filled));
                    nodes.read(read.getTarget().getNode(), shard, read.getPosition() + filled, buffer);
                    buffer.get(0, bytes, filled, buffer.position());
                    filled += buffer.position();
                } while (filled < bytes.length && !buffer.hasRemaining());
            } finally {
                readBuffers.give(buffer);
            }
            return BytesValue.of(UnsafeByteOperations.unsafeWrap(bytes, 0, filled));
        });
    }

    private Empty write(Write write) {
        int node = write.getTarget().getNode();
        int bytes = write.getPages().size();
        if (bytes % Page.BYTES != 0 || write.getPosition() % Page.BYTES != 0)
            throw new StoreException(Reason.INVALID_ARGUMENT, "a write must be of whole pages");
        return serve(write.getTarget(), write.getPosition(), bytes, (folder, shard) -> {
            if (bytes > 0) space.admitTo(node, bytes);
            Session session = takeTurn(write, folder, shard);
            ByteBuffer pages = writeBuffers.take(bytes);
            try {
                write.getPages().copyTo(pages);
                RemoteNode.await(nodes.write(node, session.file, write.getPosition(), pages.flip(), write.getSync()));
            } finally {
                writeBuffers.give(pages);
                session.next.set(write.getSequence() + 1);
            }
            return NOTHING;
        });
    }

    /** Until the caller sets the next number, every other call of the session is out of turn. */
    private Session takeTurn(Write write, Folder folder, ShardId shard) throws IOException {
        Session session = sessions.getIfPresent(write.getWriter());
        if (session == null && write.getSequence() == 0) {
            session = new Session(write.getTarget(), folder.open(shard), new AtomicLong(-1));
            if (sessions.asMap().putIfAbsent(write.getWriter(), session) == null) return session;
            close(session);
        } else if (session != null
                && session.target.equals(write.getTarget())
                && write.getSequence() > 0
                && session.next.compareAndSet(write.getSequence(), -1)) {
            return session;
        }
        throw new Node.Refused("call %d for %s is out of turn: a message was lost or repeated, or the node restarted"
                .formatted(write.getSequence(), shard.fileName()));
    }

    private static void close(Session session) {
        LayoutWriter.close(shardOf(session.target), session.file);
    }

    private Empty truncate(Truncate truncate) {
        return serve(truncate.getTarget(), truncate.getLength(), 0, (folder, shard) -> {
            RemoteNode.await(
                    nodes.onDisk(truncate.getTarget().getNode(), _ -> folder.truncate(shard, truncate.getLength())));
            return NOTHING;
        });
    }

    private <R> R serve(Target target, long position, int bytes, Work<R> work) {
        UUID named = new UUID(target.getStoreHigh(), target.getStoreLow());
        if (!named.equals(store))
            throw new StoreException(Reason.UNAVAILABLE, "its address serves store %s, not %s".formatted(store, named));
        if (bytes < 0 || bytes > LARGEST_CALL_BYTES || position < 0 || position + bytes < 0) {
            throw new StoreException(
                    Reason.INVALID_ARGUMENT, "%d bytes at %d are out of range".formatted(bytes, position));
        }
        if (!memory.tryAcquire(bytes + CALL_BYTES)) throw new StoreException(Reason.BUSY, "it has too many calls");
        try {
            return work.on(nodes.folder(target.getNode()), shardOf(target));
        } catch (Node.Refused e) {
            throw new StoreException(Reason.CONFLICT, String.valueOf(e.getMessage()));
        } catch (Node.Unreachable e) {
            throw new StoreException(Reason.UNAVAILABLE, String.valueOf(e.getMessage()));
        } catch (IOException | UncheckedIOException e) {
            throw new StoreException(Reason.DATA_LOST, "its disk failed: " + e);
        } finally {
            memory.release(bytes + CALL_BYTES);
        }
    }

    private static ShardId shardOf(Target target) {
        return new ShardId(target.getContainer(), target.getGeneration(), target.getIndex());
    }
}
