package io.tarn.gateway.auth;

import io.tarn.gateway.policy.Policy;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Who a caller is, and the policies that it carries.
 *
 * @param id is never reused, even for the same name
 * @param principalArn a session's role; otherwise the same as {@code arn}, as {@code principalId} is {@code id}
 * @param sessionPolicies if present, one of these must allow a request as well
 */
public record Identity(
        Kind kind,
        String arn,
        String name,
        String id,
        String principalArn,
        String principalId,
        List<Policy> policies,
        @Nullable List<Policy> sessionPolicies,
        Map<String, String> tags) {
    /** The one account. Tools insist on twelve digits. */
    public static final String ACCOUNT = "000000000000";

    public static final String IAM_ARN = "arn:aws:iam::" + ACCOUNT + ":";
    public static final Identity ANONYMOUS = withoutPolicies(Kind.ANONYMOUS, "", "anonymous", "anonymous");
    public static final Identity ROOT = withoutPolicies(Kind.ROOT, IAM_ARN + "root", "root", ACCOUNT);

    public enum Kind {
        ANONYMOUS,
        ROOT,
        USER,
        /** Has assumed a role. */
        SESSION,
        /** Shows an OIDC provider's token in order to assume a role. Its ARN is the provider's. */
        FEDERATED
    }

    public static Identity withoutPolicies(Kind kind, String arn, String name, String id) {
        return new Identity(kind, arn, name, id, arn, id, List.of(), null, Map.of());
    }
}
