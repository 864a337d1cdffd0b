package io.tarn.gateway.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarn.gateway.access.Need;
import io.tarn.gateway.admin.Json;
import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.monitor.Traffic;
import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the audit log and the metrics want to know of one request, noted by its thread as it goes. On the way of a read
 * it only keeps references: no text is made unless a line is due.
 *
 * <p>A line holds only what is picked by name. No error's message is among that, since one may repeat a credential.
 */
public final class Event {
    private static final Set<String> DENIALS_WITH_STATUS_400 = Set.of(
            "AuthorizationHeaderMalformed",
            "AuthorizationQueryParametersError",
            "ExpiredToken",
            "ExpiredTokenException",
            "InvalidIdentityToken",
            "InvalidToken");
    private static final Pattern SHOWN_HEADER =
            Pattern.compile("x-amz-(acl|grant-[a-z-]{4,12}|object-(ownership|lock-(mode|retain-until-date|legal-hold))"
                    + "|bucket-object-lock-enabled|bypass-governance-retention|copy-source)");
    private static final List<String> SHOWN_PARAMETERS = List.of("versionId", "prefix", "member");

    private final Source source;
    private @Nullable AuditLog log;
    private @Nullable Traffic traffic;
    private String requestId = "";
    private @Nullable Caller caller;
    private @Nullable String claimedKey;
    private String api = "";
    private String action = "";
    private @Nullable S3Request s3Request;
    private @Nullable String resource;
    private @Nullable Json details;
    private @Nullable List<Json> refused;
    private String outcome = "OK";
    private int status;
    private boolean denied;
    private boolean changing;
    private boolean brokenOff;

    /** Asked only when a line is due. */
    public interface Source {
        String peerAddress();
    }

    public Event(Source source) {
        this.source = source;
    }

    public void open(@Nullable AuditLog log, String requestId) {
        this.log = log;
        this.requestId = requestId;
    }

    /** Null if this gateway keeps none. */
    public @Nullable AuditLog log() {
        return log;
    }

    public void countIn(Traffic traffic) {
        this.traffic = traffic;
    }

    /** The totals that this request will be added to. */
    public Traffic traffic() {
        return Objects.requireNonNull(traffic);
    }

    public String api() {
        return api;
    }

    /** May be any text that the client chose. */
    public String action() {
        return action;
    }

    /** Empty unless it is an S3 request that names one. */
    public String bucket() {
        return s3Request == null ? "" : s3Request.bucket();
    }

    public Identity identity() {
        return caller == null ? Identity.ANONYMOUS : caller.identity();
    }

    /** "OK", or the code of an error. */
    public String outcome() {
        return outcome;
    }

    /** Zero if nothing failed. */
    public int failureStatus() {
        return status;
    }

    public void by(Caller caller) {
        this.caller = caller;
    }

    public void named(String api, String action) {
        this.api = api;
        this.action = action;
    }

    public void namedS3(String operation, S3Request request) {
        named("s3", operation);
        s3Request = request;
    }

    /** The first that is given stands. */
    public void on(String arn) {
        if (resource == null) {
            resource = arn;
        }
    }

    /** Never a secret. */
    public void detail(String name, @Nullable Object value) {
        if (details == null) {
            details = new Json();
        }
        details.put(name, value);
    }

    /** A policy's conditions may hold a shared secret, so only its digest is kept. */
    public void policy(byte[] document) {
        detail("policySha256", Digests.sha256Hex(document));
    }

    public void document(byte[] xml) {
        detail("document", new String(xml, 0, Math.min(xml.length, AuditLog.MAX_TEXT_CHARS + 1), UTF_8));
    }

    /** A right that the caller lacks. The request may go on without it, as DeleteObjects does. */
    public void refuse(String permission, String arn) {
        if (refused == null) {
            refused = new ArrayList<>();
        }
        refused.add(new Json().put("action", permission).put("resource", arn));
    }

    /** Call it once a change is authorised, and before it is made. */
    public void beginChange() {
        if (log != null && !changing) {
            changing = true;
            log.intend(requestId, describe("Unknown"));
        }
    }

    /** Whatever is wrong with a signature, it is a denial. */
    public Caller authenticate(Supplier<Caller> check) {
        denied = true;
        Caller signer = check.get();
        denied = false;
        by(signer);
        return signer;
    }

    public void fail(S3Exception refusal) {
        fail(refusal.error().status(), refusal.error().name());
        // What is sent as a key that does not exist may be a secret in the wrong place.
        claimedKey = outcome.equals("SignatureDoesNotMatch") ? refusal.detail("AWSAccessKeyId") : null;
    }

    public void fail(int status, String code) {
        this.status = status;
        outcome = code;
        denied = status < 500 && (denied || status == 403 || DENIALS_WITH_STATUS_400.contains(code));
    }

    /** The failure came after the reply had begun, as when a client hangs up, so it undid nothing. */
    public void brokeOff() {
        brokenOff = true;
    }

    /** Writes the request's line, if it is to have one. */
    public void close() {
        if (log == null) {
            return;
        }
        // After a fault, nobody knows whether the change was made.
        if (changing && (status == 0 || brokenOff || (status >= 500 && status != 501))) {
            log.recordChange(requestId, describe(outcome));
            return;
        }
        if (changing) {
            log.forget(requestId);
        }
        if (denied || refused != null) {
            log.recordDenial(this, caller != null && !caller.isAnonymous());
        } else if (log.recordsAccess() && !action.isEmpty()) {
            log.recordAccess(this);
        }
    }

    Json describe() {
        return describe(refused != null && status == 0 ? "PartlyDenied" : outcome);
    }

    private Json describe(String result) {
        Identity who = caller == null ? null : caller.identity();
        if (s3Request != null) {
            pickFrom(s3Request);
        }
        return new Json()
                .put("requestId", requestId)
                .put("caller", who == null ? "unverified" : who.arn().isEmpty() ? "anonymous" : who.arn())
                .put("subject", who != null && who.kind() == Identity.Kind.FEDERATED ? who.name() : null)
                .put("accessKey", caller == null || caller.accessKey().isEmpty() ? claimedKey : caller.accessKey())
                .put("source", source.peerAddress())
                .put("action", api + ":" + action)
                .put("resource", resource == null ? "*" : resource)
                .put("outcome", result)
                .put("refusals", refused == null ? null : refused.size())
                .put("refused", refused)
                .put("details", details);
    }

    private void pickFrom(S3Request request) {
        if (!request.bucket().isEmpty()) {
            resource = Need.S3_ARN + request.bucket() + (request.key().isEmpty() ? "" : "/" + request.key());
        }
        request.amzHeaders().forEach((name, value) -> {
            if (SHOWN_HEADER.matcher(name).matches()) {
                // A copy's source may have been given as a presigned URL.
                detail(name, value.split("\\?", 2)[0]);
            }
        });
        SHOWN_PARAMETERS.stream()
                .filter(request.query()::containsKey)
                .forEach(name -> detail(name, request.query(name)));
    }
}
