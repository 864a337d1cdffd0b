package io.tarn.cluster;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.proto.Batch;
import io.tarn.cluster.proto.Outcome;
import io.tarn.cluster.proto.Outcomes;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Group commit for the log. One batch is in flight, and the next is whatever arrived meanwhile. A batch with an unknown
 * outcome may be sent again, to any leader: the state machine applies each number of a session once.
 */
final class Batcher implements AutoCloseable {
    private record Pending(ByteString command, CompletableFuture<Outcome> outcome) {}

    private static final Logger log = LoggerFactory.getLogger(Batcher.class);
    // A batch may pass its limit by one command; together they stay under Ratis's 4 MB an entry.
    private static final int MAX_COMMAND_BYTES = 2 << 20;
    private static final int FULL_BATCH_BYTES = 1 << 20;
    // Far above the connections that one gateway holds.
    private static final int MAX_WAITING = 100_000;

    private final Function<Batch, Outcomes> destination;
    private final BlockingQueue<Pending> queue = new LinkedBlockingQueue<>(MAX_WAITING);
    private final long session = new SecureRandom().nextLong();
    private final Thread thread;
    private volatile boolean closed;

    Batcher(Function<Batch, Outcomes> destination) {
        this.destination = destination;
        this.thread = Thread.ofPlatform().daemon().name("log-batcher").start(this::run);
    }

    ByteString submit(ByteString command) {
        if (command.size() > MAX_COMMAND_BYTES) {
            throw new StoreException(Reason.INVALID_ARGUMENT, "The request's metadata is larger than 2 MiB.");
        }
        Pending pending = new Pending(command, new CompletableFuture<>());
        if (!queue.offer(pending)) {
            throw new StoreException(Reason.BUSY, "Too many changes are waiting.");
        }
        if (closed) {
            refuseWaiting();
        }
        Outcome outcome = pending.outcome().join();
        if (!outcome.getReason().isEmpty()) {
            throw new StoreException(Reason.valueOf(outcome.getReason()), outcome.getMessage());
        }
        return outcome.getResult();
    }

    private void run() {
        List<Pending> batch = new ArrayList<>();
        try {
            for (long number = 1; !closed; number++) {
                int bytes = 0;
                for (Pending next = queue.take(); next != null; next = bytes < FULL_BATCH_BYTES ? queue.poll() : null) {
                    batch.add(next);
                    bytes += next.command().size();
                }
                commit(number, batch);
                batch.clear();
            }
        } catch (InterruptedException _) {
            // Closing.
        } finally {
            closed = true;
            queue.drainTo(batch);
            refuseAsStopping(batch);
        }
    }

    private void commit(long number, List<Pending> batch) {
        Batch.Builder entry = Batch.newBuilder().setSession(session).setNumber(number);
        batch.forEach(pending -> entry.addCommands(pending.command()));
        try {
            Outcomes outcomes = destination.apply(entry.build());
            for (int i = 0; i < batch.size(); i++) {
                batch.get(i).outcome().complete(outcomes.getOutcomes(i));
            }
        } catch (StoreException e) {
            refuse(batch, e.reason(), String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            log.warn("Could not append to the metadata log", e);
            refuse(batch, Reason.UNAVAILABLE, "The metadata log failed. The change may or may not have been made.");
        }
    }

    private void refuseWaiting() {
        List<Pending> waiting = new ArrayList<>();
        queue.drainTo(waiting);
        refuseAsStopping(waiting);
    }

    private static void refuseAsStopping(List<Pending> batch) {
        refuse(batch, Reason.UNAVAILABLE, "The server is stopping.");
    }

    private static void refuse(List<Pending> batch, Reason reason, String message) {
        Outcome refusal = Outcome.newBuilder()
                .setReason(reason.name())
                .setMessage(message)
                .build();
        batch.forEach(pending -> pending.outcome().complete(refusal));
    }

    @Override
    public void close() {
        closed = true;
        thread.interrupt();
        Waits.join(thread);
    }
}
