package io.tarn.gateway.s3;

import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.BatchEntry;
import io.tarn.objects.BatchReader;
import io.tarn.objects.Chunk;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Answers a list of keys with a tar. Each list stays in the heap until it is sent, so all share one budget. */
final class BatchReads {
    private static final int MAX_BODY_BYTES = 8 << 20;
    private static final int HEAP_BYTES = 48 << 20;
    private static final int HEAP_PER_BODY_BYTE = 4;
    private static final int HEAP_PER_PIECE = 400;
    private static final int SHORTEST_ENTRY_BYTES = "\"k\",".length();
    private static final Duration PATIENCE = Duration.ofSeconds(25);

    private final Semaphore heap = new Semaphore(HEAP_BYTES, true);

    void readBatch(Call call) {
        boolean skipMissing = skipsMissing(call);
        Payload payload = call.payload();
        if (payload.uploadSize() > MAX_BODY_BYTES) {
            throw S3Error.MaxMessageLengthExceeded.because("A batch's list may have at most 8 MiB.");
        }
        int bodyBytes = (int) payload.uploadSize();
        try (Share share = new Share(bodyBytes)) {
            share.fit(Math.min(BatchRequest.MAX_ENTRIES, bodyBytes / SHORTEST_ENTRY_BYTES), PATIENCE);
            List<BatchEntry> entries = BatchRequest.parse(payload.readDocument());
            for (BatchEntry entry : entries) {
                call.checkMayRead(entry.key());
            }
            try (BatchReader batch = call.readPath().readBatch(call.bucket(), entries, skipMissing)) {
                share.fit(batch.pieceCount(), Duration.ZERO);
                if (skipMissing) {
                    call.exchange().header("x-tarn-missing", Integer.toString(batch.missing()));
                }
                send(batch, call);
            }
        }
    }

    private static boolean skipsMissing(Call call) {
        return switch (call.request().query().getOrDefault("missing", "fail")) {
            case "skip" -> true;
            case "fail" -> false;
            default -> throw S3Error.InvalidArgument.because("The parameter 'missing' must be skip or fail.");
        };
    }

    private static void send(BatchReader batch, Call call) {
        Chunk chunk = batch.next();
        call.reportCache(batch.isCacheHit());
        call.exchange().header("content-type", "application/x-tar");
        call.exchange().beginReply(200, batch.length());
        try {
            for (; chunk != null; chunk = batch.next()) {
                call.exchange().write(chunk.bytes(), chunk::close);
            }
        } catch (RuntimeException e) {
            // What was written ends inside a member. Closing sooner could cut between two, which tar takes for the end.
            call.exchange().awaitSent();
            throw e;
        }
    }

    /** One request's part of the budget. */
    private final class Share implements AutoCloseable {
        private final int bodyBytes;
        private int heldBytes;

        Share(int bodyBytes) {
            this.bodyBytes = bodyBytes;
        }

        void fit(int pieces, Duration patience) {
            int bytes = Math.min(HEAP_BYTES, bodyBytes * HEAP_PER_BODY_BYTE + pieces * HEAP_PER_PIECE);
            if (bytes <= heldBytes) {
                heap.release(heldBytes - bytes);
            } else if (!acquire(bytes - heldBytes, patience)) {
                throw S3Error.SlowDown.because("Too many batches are under way. Please reduce your request rate.");
            }
            heldBytes = bytes;
        }

        private boolean acquire(int bytes, Duration patience) {
            try {
                return patience.isZero()
                        ? heap.tryAcquire(bytes)
                        : heap.tryAcquire(bytes, patience.toNanos(), TimeUnit.NANOSECONDS);
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
                return false;
            }
        }

        @Override
        public void close() {
            heap.release(heldBytes);
        }
    }
}
