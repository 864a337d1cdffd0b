package io.tarn.gateway.iam;

import io.tarn.gateway.access.Authorizer;
import io.tarn.gateway.access.Guard;
import io.tarn.gateway.auth.Authenticator;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.payload.HeapBudget;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.protocol.Text;
import io.tarn.gateway.protocol.XmlWriter;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.InstantSource;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The IAM and STS query APIs. A request's signature covers its form, so it is authenticated here, once that is read. */
public final class IamApi {
    /** Room for the largest policy, with every character escaped. */
    private static final int MAX_FORM_BYTES = 512 << 10;

    /** Nearly every form is smaller, and never waits for room. */
    private static final int SMALL_FORM_BYTES = 32 << 10;

    /** The bytes, and their pieces as text. */
    private static final int HEAP_PER_FORM_BYTE = 8;

    private static final int HEAP_PER_POLICY_BYTE = 32;

    /** Anyone can send a form, so until it is authenticated it takes nothing from the budget that S3 needs. */
    private final HeapBudget forms = new HeapBudget(32 << 20, false, HeapBudget.PATIENCE);

    private final Directory directory;
    private final Authenticator authenticator;
    private final Authorizer authorizer;
    private final WebTokens webTokens;
    private final Actions actions = new Actions();

    public IamApi(Directory directory, Authenticator authenticator, InstantSource clock, Authorizer authorizer) {
        this.directory = directory;
        this.authenticator = authenticator;
        this.authorizer = authorizer;
        this.webTokens = new WebTokens(clock);
    }

    /** Every action as policies name it, such as {@code iam:CreateUser}, with the parameters that it takes. */
    public static Map<String, Set<String>> actions() {
        return new Actions().all().stream().collect(Collectors.toMap(Action::permission, Action::parameters));
    }

    /** S3 takes no form at the root, and no parameter named Action. */
    public static boolean owns(S3Request request) {
        return request.bucket().isEmpty()
                && request.key().isEmpty()
                && (hasForm(request) || request.query("Action") != null);
    }

    private static boolean hasForm(S3Request request) {
        String type = request.header("content-type");
        return request.method().equals("POST")
                && type != null
                && type.toLowerCase(Locale.ROOT).startsWith("application/x-www-form-urlencoded");
    }

    public void handle(S3Request request, Exchange exchange, HeapBudget.Share heap, String requestId) {
        try (HeapBudget.Share unproven = forms.emptyShare()) {
            XmlWriter xml = answer(request, exchange, readForm(request, exchange, unproven), heap);
            exchange.header("x-amzn-RequestId", requestId);
            xml.start("ResponseMetadata").add("RequestId", requestId).send(exchange, 200);
        } catch (IamError.Refusal refusal) {
            exchange.event().fail(refusal.error.status, refusal.error.name());
            refuse(exchange, refusal.error.status, refusal.error.name(), refusal.reason, requestId);
        }
    }

    private XmlWriter answer(S3Request request, Exchange exchange, byte[] form, HeapBudget.Share heap) {
        Parameters parameters = Parameters.parse(request.query(), form);
        String name = parameters.optional("Action");
        if (name == null) {
            throw IamError.MissingAction.because("The request has no parameter named Action.");
        }
        Action action = actions.named(name);
        exchange.event().named(action.service().word, action.name());
        Caller signer =
                exchange.event().authenticate(() -> authenticator.authenticate(request, action.service().word, form));
        heap.resize(signer.isAnonymous() ? 0 : form.length * HEAP_PER_POLICY_BYTE);
        parameters.checkFor(action);
        parameters.describeTo(exchange.event());
        WebTokens.Verified token = action.parameters().contains("WebIdentityToken")
                ? webTokens.verify(parameters.text("WebIdentityToken"), directory.records())
                : null;
        Guard guard = authorizer.guard(token == null ? signer : token.caller(), request, exchange);
        Function<Records, XmlWriter> work =
                records -> new Call(action, parameters, guard, token, records, directory).run();
        return action.changesIdentities() ? directory.change(work) : work.apply(directory.records());
    }

    private static byte[] readForm(S3Request request, Exchange exchange, HeapBudget.Share heap) {
        long declaredBytes = Text.number(Objects.requireNonNullElse(request.header("content-length"), "0"));
        ByteArrayOutputStream form = new ByteArrayOutputStream();
        byte[] piece = new byte[8192];
        for (int count = 0; count >= 0; count = exchange.read(ByteBuffer.wrap(piece))) {
            if (Math.max(declaredBytes, form.size() + count) > MAX_FORM_BYTES) {
                throw IamError.ValidationError.because("A request's form may have at most 512 KiB.");
            }
            heap.resize(Math.max(0, form.size() + count - SMALL_FORM_BYTES) * HEAP_PER_FORM_BYTE);
            form.write(piece, 0, count);
        }
        return form.toByteArray();
    }

    /** Sends a refusal of the gateway's in these APIs' form, and by their name for it. */
    public static void refuse(Exchange exchange, S3Exception refusal, String requestId) {
        S3Error error = refusal.error();
        switch (error) {
            case InvalidAccessKeyId, InvalidToken ->
                refuse(exchange, 403, "InvalidClientTokenId", refusal.reason(), requestId);
            case SlowDown -> refuse(exchange, 400, "Throttling", refusal.reason(), requestId);
            default -> refuse(exchange, error.status(), error.name(), refusal.reason(), requestId);
        }
    }

    private static void refuse(Exchange exchange, int status, String code, String message, String requestId) {
        exchange.header("x-amzn-RequestId", requestId);
        new XmlWriter("ErrorResponse", Action.Service.IAM.namespace())
                .start("Error")
                .add("Type", status < 500 ? "Sender" : "Receiver")
                .add("Code", code)
                .add("Message", message.replaceAll("[\\p{Cntrl}\\x{FFFE}\\x{FFFF}]", "?"))
                .end()
                .add("RequestId", requestId)
                .send(exchange, status);
    }
}
