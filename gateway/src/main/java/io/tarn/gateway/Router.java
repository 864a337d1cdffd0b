package io.tarn.gateway;

import io.tarn.cluster.Freshness;
import io.tarn.gateway.access.Authorizer;
import io.tarn.gateway.admin.AdminApi;
import io.tarn.gateway.audit.AuditLog;
import io.tarn.gateway.audit.Event;
import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.console.ConsoleFiles;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.iam.IamApi;
import io.tarn.gateway.monitor.Monitor;
import io.tarn.gateway.monitor.Traffic;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.VirtualHosts;
import io.tarn.gateway.s3.Operation;
import io.tarn.gateway.s3.S3Api;
import io.tarn.metadata.Names;
import io.tarn.objects.ReadPath;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The path of every request: parse it, authenticate it, hand it to its API, and answer for any failure. */
final class Router {
    private static final String REQUEST_ID = "x-amz-request-id";

    private final VirtualHosts hosts;
    private final Authenticator authenticator;
    private final S3Api s3;
    private final IamApi iam;
    private final AdminApi admin;
    private final Authorizer authorizer;
    private final Monitor monitor;
    private final Traffic traffic;
    private final @Nullable AuditLog audit;
    private final RequestLog log = new RequestLog();
    private final HeapBudget documents = Payload.newDocumentBudget(HeapBudget.PATIENCE);

    Router(
            VirtualHosts hosts,
            Authenticator authenticator,
            S3Api s3,
            IamApi iam,
            AdminApi admin,
            Authorizer authorizer,
            Monitor monitor,
            @Nullable AuditLog audit) {
        this.hosts = hosts;
        this.authenticator = authenticator;
        this.s3 = s3;
        this.iam = iam;
        this.admin = admin;
        this.authorizer = authorizer;
        this.monitor = monitor;
        this.traffic = monitor.traffic();
        this.audit = audit;
    }

    /** Call it once no request runs. */
    void close() {
        if (audit != null) {
            audit.close();
        }
    }

    void handle(Exchange exchange, ReadPath readPath) {
        String requestId =
                HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
        exchange.header(REQUEST_ID, requestId);
        Event event = exchange.event();
        event.open(audit, requestId);
        event.countIn(traffic);
        S3Request request = null;
        try (HeapBudget.Share heap = documents.emptyShare()) {
            request = parse(exchange);
            S3Request parsed = request;
            Runnable work = () -> route(parsed, exchange, readPath, heap, requestId);
            if (readsSnapshot(request)) {
                Freshness.announced(work);
            } else {
                Freshness.sinceNow(work);
            }
        } catch (RuntimeException failure) {
            S3Exception refusal = Failures.translate(failure);
            event.fail(refusal);
            log.failed(requestId, exchange, refusal, failure);
            if (exchange.startOver()) {
                refuse(request, exchange, refusal, requestId);
            } else {
                event.brokeOff();
            }
        } finally {
            event.close();
            long nanos = System.nanoTime() - exchange.arrivedNanos();
            traffic.count(exchange, nanos);
            log.answered(requestId, exchange, nanos);
        }
    }

    private S3Request parse(Exchange exchange) {
        Throwable defect = exchange.defect();
        if (defect != null) {
            throw Failures.ofInvalidHttp(defect);
        }
        return new S3Request(exchange.method(), exchange.rawPath(), exchange.rawQuery(), exchange.headers(), hosts);
    }

    private void route(
            S3Request request, Exchange exchange, ReadPath readPath, HeapBudget.Share heap, String requestId) {
        if (monitor.answerProbe(request.ownPath(), exchange)) {
            exchange.event().named("monitor", "");
        } else if (request.ownPath().equals(Monitor.METRICS_PATH)) {
            exchange.event().named("monitor", "metrics");
            authorizeScrape(request, exchange);
            monitor.sendMetrics(exchange);
        } else if (ConsoleFiles.owns(request)) {
            exchange.event().named("console", "");
            ConsoleFiles.serve(request, exchange);
        } else if (AdminApi.owns(request)) {
            exchange.event().named("admin", request.path().substring(AdminApi.PATH.length()));
            admin.handle(request, authenticate(request, exchange), exchange, heap);
        } else if (IamApi.owns(request)) {
            iam.handle(request, exchange, heap, requestId);
        } else {
            // A browser sends its preflight to a URL that was signed for another method.
            Caller caller = request.method().equals("OPTIONS") ? Caller.ANONYMOUS : signerOf(request, exchange);
            s3.handle(request, caller, exchange, readPath, heap);
        }
    }

    /** In the form of the API that was called. The request is null if it could not be parsed. */
    private void refuse(@Nullable S3Request request, Exchange exchange, S3Exception refusal, String requestId) {
        refusal.headers().forEach(exchange::header);
        exchange.header(REQUEST_ID, requestId);
        if (request != null && AdminApi.owns(request)) {
            AdminApi.refuse(exchange, refusal);
        } else if (request != null && IamApi.owns(request)) {
            IamApi.refuse(exchange, refusal, requestId);
        } else {
            if (request != null && !Failures.isFault(refusal)) {
                s3.addCorsHeaders(request, exchange);
            }
            refusal.toXml(exchange.rawPath(), requestId)
                    .send(exchange, refusal.error().status());
        }
    }

    private void authorizeScrape(S3Request request, Exchange exchange) {
        if (!Monitor.hasBearer(exchange)) {
            Caller caller = authenticate(request, exchange);
            authorizer.guard(caller, request, exchange).require(Monitor.METRICS_ACTION, "*");
        } else if (!monitor.bearsToken(exchange)) {
            throw S3Error.AccessDenied.because("The bearer token is not the server's " + Monitor.TOKEN_VARIABLE + ".");
        }
    }

    private Caller authenticate(S3Request request, Exchange exchange) {
        return exchange.event().authenticate(() -> authenticator.authenticate(request));
    }

    private Caller signerOf(S3Request request, Exchange exchange) {
        try {
            return authenticate(request, exchange);
        } catch (S3Exception refusal) {
            exchange.event().namedS3(Operation.nameOf(request), request);
            throw refusal;
        }
    }

    /** A snapshot never changes, and every change to who may read it is announced. */
    private static boolean readsSnapshot(S3Request request) {
        return Names.isSnapshot(request.bucket())
                && switch (request.method()) {
                    case "GET", "HEAD" -> true;
                    case "POST" -> request.query("batch") != null;
                    default -> false;
                };
    }
}
