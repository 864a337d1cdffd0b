package io.tarn.gateway.http;

import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Carries a request's body from the event loop, which adds pieces, to the request's thread, which reads them.
 *
 * <p>The reader is woken once a batch or the end has arrived, not for every piece. The socket is left unread while
 * too much is queued, here or in all bodies together. The lock guards everything but the piece being read.
 */
final class RequestBody {
    private static final int BATCH_BYTES = 256 << 10;

    /** Two batches: one arrives while the other is read. */
    private static final int MAX_QUEUED_BYTES = 2 * BATCH_BYTES;

    /** Past this in all bodies, each is allowed a single piece. */
    private static final long MAX_READ_AHEAD_BYTES = 64 << 20;

    /** A tiny piece still holds on to a whole receive buffer, so each counts for this much more than its bytes. */
    private static final int PIECE_OVERHEAD_BYTES = 2048;

    /** A client slower than this, over one stall timeout of waiting for it, is taken to have stalled. */
    private static final int MIN_BYTES_PER_SECOND = 1024;

    private enum State {
        ARRIVING,
        COMPLETE,
        BROKEN
    }

    private final Connection connection;
    private final Duration stallTimeout;
    private final AtomicLong readAheadBytes;
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition readable = lock.newCondition();
    private final Queue<ByteBuf> pieces = new ArrayDeque<>(2);

    private volatile State state = State.ARRIVING;
    private volatile long receivedBytes;
    private int queuedBytes;
    private boolean paused;
    private boolean discarding;
    private long patienceNanos;
    private long bytesDue;
    private @Nullable ByteBuf current;

    RequestBody(Connection connection, Duration stallTimeout, AtomicLong readAheadBytes) {
        this.connection = connection;
        this.stallTimeout = stallTimeout;
        this.readAheadBytes = readAheadBytes;
    }

    /** Takes over the piece. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the event loop writes.
    void add(ByteBuf piece, boolean last) {
        lock.lock();
        try {
            receivedBytes += piece.readableBytes();
            if (discarding || !piece.isReadable()) {
                piece.release();
            } else {
                pieces.add(piece);
                boolean overBudget = account(weight(piece)) > MAX_READ_AHEAD_BYTES;
                if (!last && (overBudget || queuedBytes >= MAX_QUEUED_BYTES)) {
                    paused = true;
                    connection.setReading(false);
                }
            }
            if (last && state == State.ARRIVING) {
                state = State.COMPLETE;
            }
            if (worthWaking()) {
                readable.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    /** No more will arrive. */
    void breakOff() {
        lock.lock();
        try {
            if (state == State.ARRIVING) {
                state = State.BROKEN;
                readable.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    boolean isComplete() {
        return state == State.COMPLETE;
    }

    boolean isArriving() {
        return state == State.ARRIVING;
    }

    boolean hasBegun() {
        return receivedBytes > 0;
    }

    /** Runs {@code beforeWaiting} if the client is behind. */
    int read(ByteBuffer destination, Runnable beforeWaiting) {
        ByteBuf piece = current == null ? take(beforeWaiting) : current;
        if (piece == null) {
            return -1;
        }
        int count = Math.min(piece.readableBytes(), destination.remaining());
        int limit = destination.limit();
        piece.readBytes(destination.limit(destination.position() + count));
        destination.limit(limit);
        current = piece.isReadable() ? piece : null;
        if (current == null) {
            piece.release();
        }
        return count;
    }

    private @Nullable ByteBuf take(Runnable beforeWaiting) {
        lock.lock();
        try {
            if (pieces.isEmpty() && !worthWaking()) {
                beforeWaiting.run();
                awaitBatch();
            }
            if (state == State.BROKEN) {
                throw new ClientFailure(false);
            }
            ByteBuf piece = pieces.poll();
            if (piece != null) {
                boolean overBudget = account(-weight(piece)) > MAX_READ_AHEAD_BYTES;
                if (queuedBytes <= (overBudget ? 0 : BATCH_BYTES)) {
                    resume();
                }
            }
            return piece;
        } finally {
            lock.unlock();
        }
    }

    private void awaitBatch() {
        while (!worthWaking()) {
            if (receivedBytes >= bytesDue) {
                bytesDue = receivedBytes + 1 + stallTimeout.toMillis() * MIN_BYTES_PER_SECOND / 1000;
                patienceNanos = stallTimeout.toNanos();
            } else if (patienceNanos <= 0) {
                state = State.BROKEN;
                throw new ClientFailure(true);
            }
            try {
                patienceNanos = readable.awaitNanos(patienceNanos);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                state = State.BROKEN;
            }
        }
    }

    private boolean worthWaking() {
        return state != State.ARRIVING || paused || queuedBytes >= BATCH_BYTES;
    }

    /** Frees what is queued, and whatever arrives later. For the reader to call, or anyone if there is no reader. */
    void discard() {
        lock.lock();
        try {
            discarding = true;
            if (current != null) {
                current.release();
                current = null;
            }
            if (!pieces.isEmpty()) {
                pieces.forEach(ByteBuf::release);
                pieces.clear();
                account(-queuedBytes);
            }
            resume();
        } finally {
            lock.unlock();
        }
    }

    private void resume() {
        if (paused) {
            paused = false;
            connection.execute(() -> connection.setReading(true));
        }
    }

    private long account(int bytes) {
        queuedBytes += bytes;
        return readAheadBytes.addAndGet(bytes);
    }

    private static int weight(ByteBuf piece) {
        return piece.readableBytes() + PIECE_OVERHEAD_BYTES;
    }
}
