package io.tarn.gateway.admin;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.tarn.gateway.http.ClientFailure;
import io.tarn.gateway.http.Exchange;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A long answer: one JSON object a line, of which the last is a summary or an error. Sending waits for a client that is
 * behind.
 *
 * <p>Lines go out in batches. Every second a thread of its own sends what has gathered and a progress line, so the
 * connection is never silent, however long the handler takes. This object's lock guards the batch and the exchange.
 */
public final class JsonLines {
    public static final String SUMMARY = "summary";
    public static final String ERROR = "error";
    public static final String PROGRESS = "progress";

    private static final int BATCH_BYTES = 64 << 10;
    private static final Duration HEARTBEAT = Duration.ofSeconds(1);

    private final Exchange exchange;
    private final StringBuilder batch = new StringBuilder();
    private final CountDownLatch ended = new CountDownLatch(1);
    private volatile Supplier<Json> progress = Json::new;
    private volatile @Nullable ClientFailure lost;
    private boolean begun;

    private JsonLines(Exchange exchange) {
        this.exchange = exchange;
    }

    static JsonLines open(Exchange exchange) {
        JsonLines lines = new JsonLines(exchange);
        Thread.startVirtualThread(lines::beat);
        return lines;
    }

    synchronized void send(Json line) {
        checkClient();
        batch.append(line).append('\n');
        if (batch.length() >= BATCH_BYTES) {
            flush();
        }
    }

    /** Sets the fields of the progress lines. Another thread calls the supplier. */
    void reportProgress(Supplier<Json> fields) {
        progress = fields;
    }

    /** Throws if the client is gone. For work that runs long between lines; any thread may call it. */
    void checkClient() {
        ClientFailure failure = lost;
        if (failure != null) {
            throw failure;
        }
    }

    synchronized void end(Json last) {
        ended.countDown();
        batch.append(last).append('\n');
        flush();
        exchange.endStream();
    }

    /** Ends with this line, unless nothing was sent yet: then the caller can still answer with an error's status. */
    synchronized void fail(Json error) {
        ended.countDown();
        try {
            if (begun) {
                end(error);
            }
        } catch (ClientFailure e) {
            lost = e;
        }
    }

    private void beat() {
        try {
            while (!ended.await(HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS)) {
                sendProgress();
            }
        } catch (ClientFailure e) {
            lost = e;
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    private synchronized void sendProgress() {
        if (ended.getCount() > 0) {
            batch.append(Json.line(PROGRESS).putAll(progress.get())).append('\n');
            flush();
        }
    }

    private void flush() {
        if (!begun) {
            begun = true;
            exchange.beginStream(200, "application/x-ndjson");
        }
        ByteBuffer piece = ByteBuffer.wrap(batch.toString().getBytes(US_ASCII));
        batch.setLength(0);
        exchange.write(piece, () -> {});
    }
}
