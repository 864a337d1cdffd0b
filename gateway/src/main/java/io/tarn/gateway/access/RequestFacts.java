package io.tarn.gateway.access;

import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.http.Exchange;
import io.tarn.gateway.policy.ConditionKey;
import io.tarn.gateway.policy.Fact;
import io.tarn.gateway.policy.Facts;
import io.tarn.gateway.policy.Subject;
import io.tarn.gateway.protocol.S3Request;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who asks and how, as a policy sees it. The keys that only one operation has come from that operation.
 *
 * @param wire null, as is the request, for work that goes on in the caller's name
 */
record RequestFacts(
        Caller caller,
        @Nullable S3Request request,
        @Nullable Exchange wire,
        InstantSource clock,
        Facts ofOperation) implements Facts, Subject {
    private static final List<String> ACCOUNT_NAMES =
            List.of(AWS + Identity.ACCOUNT, AWS + Identity.ROOT.arn(), CANONICAL + Acl.OWNER);

    @Override
    public List<String> ownNames() {
        Identity who = caller.identity();
        return switch (who.kind()) {
            case ANONYMOUS -> List.of(ANYONE);
            case ROOT ->
                Stream.concat(Stream.of(ANYONE), ACCOUNT_NAMES.stream()).toList();
            case USER -> List.of(ANYONE, AWS + who.arn(), ID + who.id(), CANONICAL + who.id());
            case SESSION -> List.of(ANYONE, AWS + who.arn(), AWS + who.principalArn(), ID + who.principalId());
            case FEDERATED -> List.of("Federated:" + who.arn());
        };
    }

    @Override
    public List<String> accountNames() {
        return isInAccount() ? ACCOUNT_NAMES : List.of();
    }

    private boolean isInAccount() {
        return !caller.isAnonymous() && caller.identity().kind() != Identity.Kind.FEDERATED;
    }

    @Override
    public @Nullable List<String> valuesOf(ConditionKey key) {
        Identity who = caller.identity();
        return switch (key.fact()) {
            case CURRENT_TIME -> Facts.of(clock.instant().truncatedTo(ChronoUnit.SECONDS));
            case EPOCH_TIME -> Facts.of(clock.instant().getEpochSecond());
            case SECURE_TRANSPORT, TLS_VERSION, SOURCE_IP, USER_AGENT, REFERER ->
                wire == null ? List.of() : fromWire(key.fact(), wire);
            case USER_NAME -> Facts.of(who.kind() == Identity.Kind.USER ? who.name() : null);
            case USER_ID -> Facts.of(who.id());
            case PRINCIPAL_ARN -> Facts.of(isInAccount() ? who.principalArn() : null);
            case PRINCIPAL_ACCOUNT -> Facts.of(isInAccount() ? Identity.ACCOUNT : "anonymous");
            case PRINCIPAL_TYPE -> Facts.of(principalType());
            case PRINCIPAL_TAG -> Facts.of(ignoringCase(who.tags(), key.detail()));
            case RESOURCE_ACCOUNT -> Facts.of(Identity.ACCOUNT);
            case BY_AWS_SERVICE -> Facts.of(isInAccount() ? "false" : null);
            case AUTH_TYPE -> Facts.of(isInAccount() ? caller.signing().authType() : null);
            case SIGNATURE_VERSION -> Facts.of(isInAccount() ? caller.signing().signatureVersion() : null);
            case SIGNATURE_AGE -> Facts.of(isInAccount() ? caller.signing().ageMillis() : null);
            default -> ofOperation.valuesOf(key);
        };
    }

    private static List<String> fromWire(Fact fact, Exchange exchange) {
        return switch (fact) {
            case SECURE_TRANSPORT -> Facts.of(exchange.tlsVersion() != null);
            case TLS_VERSION -> Facts.of(exchange.tlsVersion());
            case SOURCE_IP -> Facts.of(exchange.peerAddress());
            // From the wire, because the request that a form stands for has only the form's fields.
            case USER_AGENT -> Facts.of(exchange.headers().get("user-agent"));
            case REFERER -> Facts.of(exchange.headers().get("referer"));
            default -> List.of();
        };
    }

    Exchange exchange() {
        return Objects.requireNonNull(wire);
    }

    @Override
    public boolean isSettled(ConditionKey key) {
        return ofOperation.isSettled(key);
    }

    private String principalType() {
        return switch (caller.identity().kind()) {
            case ANONYMOUS -> "Anonymous";
            case ROOT -> "Account";
            case USER -> "User";
            case SESSION -> "AssumedRole";
            case FEDERATED -> "WebIdentityUser";
        };
    }

    static <T> @Nullable T ignoringCase(Map<String, T> values, String name) {
        for (Map.Entry<String, T> entry : values.entrySet()) {
            if (entry.getKey().equalsIgnoreCase(name)) {
                return entry.getValue();
            }
        }
        return null;
    }
}
