package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.OpenContainers.Container;
import io.tarn.placement.OpenContainers.Kind;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Shares syncs among small objects and the tails of large ones. There is no timer: a batch is what arrived during the
 * last one.
 *
 * <p>The stripe rule applies to the queue as a whole. If it holds a stripe or more, the batch is its whole stripes,
 * written once with parity and no padding; the object that straddles the end keeps its place at the head of the queue.
 * Less than a stripe goes to m+1 copies. Sending everything to copies would double the bytes written under load, and
 * write them all again later.
 *
 * <p>Syncs are scarcer than bandwidth, so a second batch starts beside the first only when it is large already.
 */
final class GroupCommit implements AutoCloseable {
    private static final int COMMITTERS = 2;
    private static final int OVERLAP_STRIPES = 4;

    /** By this size a batch's write takes several times as long as its sync. */
    private static final int LARGEST_BATCH_BYTES = 4 << 20;

    /** Part of a request, and where it went. The container is pinned once for it. */
    static final class Piece {
        private final Request request;
        private final ByteBuffer bytes;
        private @Nullable Container container;
        private long offset;

        private Piece(Request request, ByteBuffer bytes) {
            this.request = request;
            this.bytes = bytes;
        }
    }

    /** Bytes waiting to be written. Its fields are guarded by the queue's lock until it is done. */
    static final class Request {
        private final ByteBuffer unbatched;
        private final List<Piece> pieces = new ArrayList<>(2);
        private final CompletableFuture<@Nullable Throwable> done = new CompletableFuture<>();
        private int unfinishedBytes;
        private @Nullable Throwable failure;

        private Request(ByteBuffer bytes) {
            this.unbatched = bytes.slice();
            this.unfinishedBytes = bytes.remaining();
        }

        /** Waits until the bytes are no longer needed, and hands over the pins even if some of them failed. */
        List<Extent> await(List<Container> pinned) {
            Throwable cause = done.join();
            List<Extent> extents = new ArrayList<>(pieces.size());
            for (Piece piece : pieces) {
                if (piece.container == null) continue;
                pinned.add(piece.container);
                extents.add(new Extent(piece.container.id(), piece.offset, piece.bytes.remaining()));
            }
            if (cause instanceof StoreException refusal) throw refusal;
            if (cause != null) throw new IllegalStateException("group commit failed", cause);
            return extents;
        }
    }

    private record Batch(Kind kind, List<Piece> pieces) {}

    private final OpenContainers containers;
    private final Goal goal;
    private final int stripeBytes;
    private final BufferPool buffers = new BufferPool(COMMITTERS);
    private final ExecutorService committers = Executors.newThreadPerTaskExecutor(
            Thread.ofPlatform().name("tarn-commit-", 1).daemon().factory());

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition ready = lock.newCondition();
    private final Deque<Request> queue = new ArrayDeque<>();
    private long queuedBytes;
    private int writing;
    private boolean closed;

    GroupCommit(OpenContainers containers, Goal goal) {
        this.containers = containers;
        this.goal = goal;
        this.stripeBytes = goal.stripeBytes();
        for (int i = 0; i < COMMITTERS; i++) committers.execute(this::commitUntilClosed);
    }

    /** Queues at least one byte. They are not copied, so the caller must {@link Request#await} before reusing them. */
    Request submit(ByteBuffer bytes) {
        Request request = new Request(bytes);
        lock.lock();
        try {
            if (closed) throw new StoreException(Reason.UNAVAILABLE, "The store is shutting down");
            queue.addLast(request);
            queuedBytes += bytes.remaining();
            if (batchIsDue()) ready.signal();
        } finally {
            lock.unlock();
        }
        return request;
    }

    private boolean batchIsDue() {
        return writing == 0 ? queuedBytes > 0 : queuedBytes >= (long) OVERLAP_STRIPES * stripeBytes;
    }

    private void commitUntilClosed() {
        for (Batch batch = nextBatch(); batch != null; batch = nextBatch()) {
            Throwable failure = null;
            try {
                write(batch);
            } catch (RuntimeException | Error e) {
                failure = e;
            }
            finish(batch, failure);
        }
    }

    private @Nullable Batch nextBatch() {
        lock.lock();
        try {
            while (!batchIsDue()) {
                if (closed) return null;
                ready.awaitUninterruptibly();
            }
            int waiting = (int) Math.min(queuedBytes, LARGEST_BATCH_BYTES);
            Kind kind = waiting < stripeBytes ? Kind.COPIES : Kind.STRIPED;
            List<Piece> pieces = take(kind == Kind.COPIES ? waiting : waiting - waiting % stripeBytes);
            writing++;
            if (batchIsDue()) ready.signal();
            return new Batch(kind, pieces);
        } finally {
            lock.unlock();
        }
    }

    private List<Piece> take(int batchBytes) {
        List<Piece> pieces = new ArrayList<>();
        for (int left = batchBytes; left > 0; ) {
            Request request = queue.getFirst();
            ByteBuffer unbatched = request.unbatched;
            int bytes = Math.min(left, unbatched.remaining());
            Piece piece = new Piece(request, unbatched.slice(unbatched.position(), bytes));
            request.pieces.add(piece);
            pieces.add(piece);
            if (!unbatched.position(unbatched.position() + bytes).hasRemaining()) queue.removeFirst();
            left -= bytes;
        }
        queuedBytes -= batchBytes;
        return pieces;
    }

    private void write(Batch batch) {
        List<ByteBuffer> payload =
                batch.pieces.stream().map(piece -> piece.bytes).toList();
        for (int attempt = 1; ; attempt++) {
            Container container = containers.checkOut(goal, batch.kind);
            long offset = container.writer.writtenBytes();
            try (Rows rows = container.writer.encode(payload, buffers)) {
                Nodes.await(container.writer.append(rows, true));
                containers.pin(container, payload.size());
                for (Piece piece : batch.pieces) {
                    piece.container = container;
                    piece.offset = offset;
                    offset += piece.bytes.remaining();
                }
                return;
            } catch (StoreException e) {
                if (attempt == containers.attempts()) throw e;
            } finally {
                containers.checkIn(container);
                containers.unpin(container);
            }
        }
    }

    private void finish(Batch batch, @Nullable Throwable failure) {
        List<Request> finished = new ArrayList<>(batch.pieces.size());
        lock.lock();
        try {
            writing--;
            for (Piece piece : batch.pieces) {
                if (failure != null) piece.request.failure = failure;
                piece.request.unfinishedBytes -= piece.bytes.remaining();
                if (piece.request.unfinishedBytes == 0) finished.add(piece.request);
            }
        } finally {
            lock.unlock();
        }
        for (Request request : finished) request.done.complete(request.failure);
    }

    /** Writes what is queued, then stops. */
    @Override
    public void close() {
        lock.lock();
        try {
            closed = true;
            ready.signalAll();
        } finally {
            lock.unlock();
        }
        committers.close();
    }
}
