package io.tarn.gateway.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.access.Authorizer;
import io.tarn.gateway.access.Guard;
import io.tarn.gateway.access.Need;
import io.tarn.gateway.audit.Event;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.payload.ChecksumAlgorithm;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.payload.Payload;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.objects.ObjectStore;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Checks each authenticated admin request, and gives it to the handler of its route. */
public final class AdminApi {
    public static final String PATH = "/_tarn/v1/";

    private static final int MAX_REQUEST_BYTES = 1 << 20;
    /** What the server chose or has checked. Other answers hold secrets. */
    private static final List<String> AUDITED_ANSWERS = List.of("snapshot", "previous", "pin", "url", "ownCa");

    /** Arguments are logged before they are checked, when a URL may hold a password and a CA a private key. */
    private static final List<String> SECRET_ARGUMENTS = List.of("accessKey", "secretKey", "url", "ca");

    private static final Pattern SHA_256 = Pattern.compile("\\p{XDigit}{64}");

    private final Map<String, Route> routes;
    private final Authorizer authorizer;
    private final Function<RuntimeException, S3Exception> translator;

    /** The translator words a failure for the client. */
    public AdminApi(ObjectStore store, Authorizer authorizer, Function<RuntimeException, S3Exception> translator) {
        this.routes = Routes.of(store).stream().collect(Collectors.toMap(Route::name, route -> route));
        this.authorizer = authorizer;
        this.translator = translator;
    }

    public static boolean owns(S3Request request) {
        return request.ownPath().startsWith(PATH);
    }

    public void handle(S3Request request, Caller caller, Exchange exchange, HeapBudget.Share heap) {
        Route route = routeOf(request);
        Guard guard = authorizer.guard(caller, request, exchange);
        guard.requireSigned(route.action());
        try {
            Json arguments = readArguments(request, caller, exchange, heap);
            refuseUnknownFields(route, arguments);
            describe(arguments, guard.event());
            route.scope().check(route.action(), arguments, guard);
            if (route.changes()) {
                guard.event().beginChange();
            }
            switch (route.handler()) {
                case Route.Guarded single -> {
                    Json answer = single.answer(arguments, guard);
                    AUDITED_ANSWERS.forEach(name -> guard.event().detail(name, answer.value(name)));
                    reply(exchange, 200, answer);
                }
                case Route.Filtered streamed -> stream(streamed, arguments, exchange, guard);
            }
        } catch (Json.Malformed e) {
            throw S3Error.InvalidArgument.because(String.valueOf(e.getMessage()));
        }
    }

    public static void refuse(Exchange exchange, S3Exception refusal) {
        reply(exchange, refusal.error().status(), describe(refusal));
    }

    private Route routeOf(S3Request request) {
        String name = request.path().substring(PATH.length());
        Route route = routes.get(name);
        if (route == null) {
            throw S3Exception.notImplemented("the admin call '" + name + "'");
        }
        if (!request.method().equals("POST")) {
            throw S3Error.MethodNotAllowed.because("Every admin call is a POST.");
        }
        return route;
    }

    private static Json readArguments(S3Request request, Caller caller, Exchange exchange, HeapBudget.Share heap) {
        // The body says what to do, so the signature must cover it. A presigned URL's would not.
        String hash = request.header("x-amz-content-sha256");
        if (!request.query().isEmpty() || hash == null || !SHA_256.matcher(hash).matches()) {
            throw S3Error.InvalidRequest.because(
                    "An admin call has no query, and is signed with its body's SHA-256 in x-amz-content-sha256.");
        }
        Payload payload = new Payload(request, caller, exchange::read, ChecksumAlgorithm.inHeaders(request));
        if (payload.uploadSize() > MAX_REQUEST_BYTES) {
            throw S3Error.MaxMessageLengthExceeded.because("An admin call's body may have at most 1 MiB.");
        }
        return Json.parse(Text.utf8(ByteBuffer.wrap(payload.readDocument(heap)))
                .orElseThrow(() -> S3Error.InvalidArgument.because("The body is not UTF-8.")));
    }

    private static void describe(Json arguments, Event event) {
        for (String name : arguments.names()) {
            Object value = SECRET_ARGUMENTS.contains(name) ? null : arguments.value(name);
            // As text, which is cut short: nested, it could make a line of a megabyte.
            event.detail(name, value instanceof Json || value instanceof List ? value.toString() : value);
        }
        if (arguments.value("bucket") instanceof String bucket) {
            event.on(Need.S3_ARN + bucket);
        } else if (arguments.value("snapshot") instanceof String snapshot) {
            event.on(Need.S3_ARN + snapshot);
        }
    }

    private static void refuseUnknownFields(Route route, Json arguments) {
        for (String name : arguments.names()) {
            if (!route.fields().contains(name)) {
                throw S3Error.InvalidArgument.because(
                        "'" + name + "' is not a field of " + route.name() + ", which takes " + route.fields() + ".");
            }
        }
    }

    private void stream(Route.Filtered handler, Json arguments, Exchange exchange, Guard guard) {
        JsonLines lines = JsonLines.open(exchange);
        try {
            lines.end(Json.line(JsonLines.SUMMARY).putAll(handler.answer(arguments, lines, guard)));
        } catch (RuntimeException failure) {
            lines.fail(Json.line(JsonLines.ERROR).putAll(describe(translator.apply(failure))));
            throw failure;
        }
    }

    private static Json describe(S3Exception refusal) {
        return new Json().put("code", refusal.error().name()).put("message", refusal.reason());
    }

    private static void reply(Exchange exchange, int status, Json answer) {
        exchange.reply(status, "application/json", UTF_8.encode(answer + "\n"));
    }
}
