package io.tarn.gateway;

import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.UriCodec;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The log's lines about requests, each with the ID that the client got. A client's own mistake gets no warning. */
final class RequestLog {
    private static final Logger LOG = LoggerFactory.getLogger(RequestLog.class);

    private final AtomicLong secondOfRefusal = new AtomicLong();
    private final AtomicLong secondOfTrace = new AtomicLong();

    void failed(String requestId, Exchange exchange, S3Exception refusal, RuntimeException failure) {
        if (refusal.error() == S3Error.InternalError) {
            if (isFirstThisSecond(secondOfTrace)) {
                LOG.warn("Request {} failed: {}", requestId, describe(exchange), failure);
            } else {
                LOG.warn("Request {} failed: {}: {}", requestId, describe(exchange), oneLine(failure.toString()));
            }
        } else if (failsAllAlike(refusal.error()) && isFirstThisSecond(secondOfRefusal)) {
            LOG.warn("Request {} failed: {}", requestId, oneLine(refusal.reason()));
        }
    }

    void answered(String requestId, Exchange exchange, long nanos) {
        if (LOG.isDebugEnabled()) {
            LOG.debug(
                    "Request {} from {}: {}: {} {}, {} bytes in, {} out, {} us",
                    requestId,
                    exchange.peerAddress(),
                    describe(exchange),
                    exchange.status(),
                    exchange.event().outcome(),
                    exchange.receivedBytes(),
                    exchange.sentBytes(),
                    nanos / 1000);
        }
    }

    private static boolean failsAllAlike(S3Error error) {
        return error == S3Error.ServiceUnavailable || error == S3Error.InsufficientStorage;
    }

    private static boolean isFirstThisSecond(AtomicLong last) {
        long second = Instant.now().getEpochSecond();
        return last.getAndSet(second) != second;
    }

    /** The query stays out, because a presigned one is a credential. */
    private static String describe(Exchange exchange) {
        return oneLine(exchange.method()) + " " + UriCodec.encodePath(exchange.rawPath());
    }

    private static String oneLine(String text) {
        return text.replaceAll("\\p{Cntrl}", "?");
    }
}
