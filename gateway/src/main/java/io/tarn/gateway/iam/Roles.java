package io.tarn.gateway.iam;

import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.proto.Entity;
import java.util.List;

/** What a role has that a user has not: a trust policy, and a limit on its sessions. */
final class Roles {
    static final int HOUR_SECONDS = 3600;

    private static final int MAX_SESSION_SECONDS = 12 * HOUR_SECONDS;
    private static final int MAX_TRUST_CHARS = 4096;

    private Roles() {}

    static Entity.Builder draft(Call call, Kind kind) {
        Entity.Builder role = Entities.draft(call, kind).setMaxSessionSeconds(maxSessionSeconds(call, HOUR_SECONDS));
        return withTrust(call, role, "AssumeRolePolicyDocument");
    }

    static void update(Call call, Kind kind, Entity role) {
        call.records.put(
                kind,
                role.toBuilder()
                        .setDescription(call.parameters.text("Description", role.getDescription()))
                        .setMaxSessionSeconds(maxSessionSeconds(call, role.getMaxSessionSeconds())));
    }

    static void updateDescription(Call call, Kind kind, Entity role) {
        Entity.Builder changed = role.toBuilder().setDescription(call.parameters.text("Description"));
        call.records.put(kind, changed);
        Entities.get(call, kind, changed.build());
    }

    static void updateTrust(Call call, Kind kind, Entity role) {
        call.records.put(kind, withTrust(call, role.toBuilder(), "PolicyDocument"));
    }

    static void describe(Call call, Entity role) {
        Grants.writeDocument(call, "AssumeRolePolicyDocument", role.getTrustPolicy());
        call.xml.add("MaxSessionDuration", role.getMaxSessionSeconds());
    }

    static Policy trustOf(Entity role) {
        return Policy.parse(role.getTrustPolicy(), Policy.Kind.TRUST).bound(role.getTrustedIdsMap());
    }

    /** The role trusts those who have the ARNs now, and no namesake who comes later. */
    private static Entity.Builder withTrust(Call call, Entity.Builder role, String parameter) {
        Policy trust = Grants.policy(call, parameter, Policy.Kind.TRUST);
        Grants.limitSize(List.of(trust.text()), MAX_TRUST_CHARS, "a trust policy");
        role.setTrustPolicy(trust.text()).clearTrustedIds();
        for (String arn : trust.principalArns()) {
            String id = call.records.idOf(arn);
            if (id != null) {
                role.putTrustedIds(arn, id);
            } else if (arn.startsWith(Kind.USER.arn("/", "")) || arn.startsWith(Kind.ROLE.arn("/", ""))) {
                throw IamError.MalformedPolicyDocument.because("Invalid principal in policy: " + arn);
            }
        }
        return role;
    }

    private static int maxSessionSeconds(Call call, int ifAbsent) {
        return call.parameters.number("MaxSessionDuration", HOUR_SECONDS, MAX_SESSION_SECONDS, ifAbsent);
    }
}
