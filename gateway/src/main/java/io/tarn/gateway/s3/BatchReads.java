package io.tarn.gateway.s3;

import io.tarn.gateway.access.Need;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.objects.BatchEntry;
import io.tarn.objects.BatchReader;
import io.tarn.objects.Chunk;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers a list of keys with a tar. Each list stays in the heap until it is sent, so all share one budget. */
final class BatchReads {
    private static final int MAX_BODY_BYTES = 8 << 20;
    private static final int HEAP_BYTES = 48 << 20;
    private static final int HEAP_PER_BODY_BYTE = 4;
    private static final int HEAP_PER_PIECE = 400;
    private static final int SHORTEST_ENTRY_BYTES = "\"k\",".length();

    private final HeapBudget heap = new HeapBudget(HEAP_BYTES, true, HeapBudget.PATIENCE);

    void readBatch(Call call) {
        boolean skipMissing = skipsMissing(call);
        Payload payload = call.payload();
        if (payload.uploadSize() > MAX_BODY_BYTES) {
            throw S3Error.MaxMessageLengthExceeded.because("A batch's list may have at most 8 MiB.");
        }
        int bodyBytes = (int) payload.uploadSize();
        try (HeapBudget.Share share = heap.emptyShare()) {
            share.resize(heapFor(bodyBytes, Math.min(BatchRequest.MAX_ENTRIES, bodyBytes / SHORTEST_ENTRY_BYTES)));
            List<BatchEntry> entries = BatchRequest.parse(payload.readBudgetedDocument());
            boolean mayGetAll = call.guard().mayGetAll(call.bucket(), "");
            if (entries.isEmpty() && !mayGetAll) {
                // With no key to be refused, the answer would tell anyone whether a snapshot exists.
                call.guard().require(Need.listing(call.bucket(), ""));
            }
            for (BatchEntry entry : entries) {
                KeyRules.check(entry.key());
                if (!mayGetAll) {
                    call.require("s3:GetObject", call.bucket(), entry.key(), null);
                }
            }
            call.schedule();
            try (BatchReader batch = open(call, entries, skipMissing, mayGetAll)) {
                if (batch.missing() > 0) {
                    requireListing(call, entries);
                }
                share.resizeNow(heapFor(bodyBytes, batch.pieceCount()));
                if (skipMissing) {
                    call.exchange().header("x-tarn-missing", Integer.toString(batch.missing()));
                }
                call.ticket().countAs(entries.size(), batch.length());
                send(batch, call);
            }
        }
    }

    private static BatchReader open(Call call, List<BatchEntry> entries, boolean skipMissing, boolean mayGetAll) {
        try {
            return call.readPath()
                    .with(Sse.keyToRead(call))
                    .readBatch(call.bucket(), entries, skipMissing, (key, found) -> {
                        if (!mayGetAll) {
                            call.guard().require(Need.object("s3:GetObject", call.bucket(), key, null), found);
                        }
                    });
        } catch (RuntimeException failure) {
            if (Permissions.isAbsence(failure)) {
                requireListing(call, entries);
            }
            throw failure;
        }
    }

    /** Only who may list a key is told that it is missing. */
    private static void requireListing(Call call, List<BatchEntry> entries) {
        if (!call.guard().may(Need.listing(call.bucket(), ""))) {
            entries.forEach(entry -> call.guard().require(Need.listing(call.bucket(), entry.key())));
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
        Chunk chunk = next(batch, call);
        call.reportCache(batch.cacheSource());
        call.exchange().header("content-type", "application/x-tar");
        call.exchange().beginReply(200, batch.length());
        try {
            for (; chunk != null; chunk = next(batch, call)) {
                call.exchange().write(chunk.bytes(), chunk::close);
            }
        } catch (RuntimeException e) {
            // What was written ends inside a member. Closing sooner could cut between two, which tar takes for the end.
            call.exchange().awaitSent();
            throw e;
        }
    }

    private static @Nullable Chunk next(BatchReader batch, Call call) {
        call.exchange().awaitTurnToSend(batch.length() - call.exchange().sentBytes());
        return batch.next();
    }

    private static int heapFor(int bodyBytes, int pieces) {
        return Math.min(HEAP_BYTES, bodyBytes * HEAP_PER_BODY_BYTE + pieces * HEAP_PER_PIECE);
    }
}
