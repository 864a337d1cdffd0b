package io.tarn.gateway.iam;

import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.auth.Identity;
import io.tarn.gateway.policy.Policy;
import io.tarn.gateway.proto.Entity;
import io.tarn.gateway.proto.Session;
import java.util.List;

/** The STS actions. A session is stored nowhere: its token holds it. */
final class Sessions {
    private static final int MIN_SECONDS = 900;
    private static final int MAX_POLICY_ARNS = 10;

    /** Half of what a request's headers, or its URL, may take. */
    private static final int MAX_TOKEN_CHARS = 8192;

    private static final String TRUST_NOBODY =
            BuiltInPolicies.document("{\"Effect\":\"Deny\",\"Principal\":\"*\",\"Action\":\"sts:*\"}");

    private Sessions() {}

    static String arnOf(Session session) {
        return "arn:aws:sts::" + Identity.ACCOUNT + ":assumed-role/" + session.getRoleName() + "/" + session.getName();
    }

    static String idOf(Session session) {
        return session.getRoleId() + ":" + session.getName();
    }

    static void describeCaller(Call call) {
        Caller caller = call.guard.caller();
        call.xml.add("Arn", caller.arn()).add("UserId", caller.id()).add("Account", Identity.ACCOUNT);
    }

    static void authorise(Call call) {
        call.requireSignature();
        Entity role = role(call);
        call.guardFor(role.getTagsMap()).requireTrust(call.action.permission(), role.getArn(), Roles.trustOf(role));
    }

    static void begin(Call call) {
        Entity role = role(call);
        // As on AWS, a session can give another only an hour.
        boolean chained = call.guard.caller().identity().kind() == Identity.Kind.SESSION;
        int maxSeconds = chained ? Roles.HOUR_SECONDS : role.getMaxSessionSeconds();
        int seconds = call.parameters.number("DurationSeconds", MIN_SECONDS, maxSeconds, Roles.HOUR_SECONDS);
        Session session = limits(call)
                .setSecretKey(Secrets.newSecretKey())
                .setRoleName(role.getName())
                .setRoleId(role.getId())
                .setName(call.parameters.text("RoleSessionName"))
                .setExpiresSeconds(call.directory.now().getEpochSecond() + seconds)
                .build();
        String accessKey = Secrets.newId("ASIA");
        String token = call.directory.seals().seal(accessKey, session);
        if (token.length() > MAX_TOKEN_CHARS) {
            throw IamError.PackedPolicyTooLarge.because("The session's policies are too large for its token.");
        }
        call.guard.event().detail("issuedAccessKey", accessKey);
        call.xml
                .start("Credentials")
                .add("AccessKeyId", accessKey)
                .add("SecretAccessKey", session.getSecretKey())
                .add("SessionToken", token)
                .addTime("Expiration", session.getExpiresSeconds())
                .end();
        call.xml
                .start("AssumedRoleUser")
                .add("Arn", arnOf(session))
                .add("AssumedRoleId", idOf(session))
                .end();
        if (call.webToken != null) {
            call.xml
                    .add("SubjectFromWebIdentityToken", call.webToken.subject())
                    .add("Provider", call.webToken.provider().getArn())
                    .add("Audience", call.webToken.audience());
        }
    }

    private static Session.Builder limits(Call call) {
        Session.Builder session = Session.newBuilder();
        if (call.parameters.optional("Policy") != null) {
            session.setPolicy(
                    Grants.policy(call, "Policy", Policy.Kind.IDENTITY).text());
        }
        List<String> arns = call.parameters.list("PolicyArns", ".arn");
        if (arns.size() > MAX_POLICY_ARNS) {
            throw IamError.ValidationError.because("PolicyArns may have at most " + MAX_POLICY_ARNS + " members.");
        }
        for (String arn : arns) {
            Entity policy = call.records.findByArn(Kind.POLICY, arn);
            if (policy == null) {
                throw IamError.MalformedPolicyDocument.because("The policy " + arn + " does not exist.");
            }
            session.putPolicyIds(arn, policy.getId());
        }
        return session;
    }

    private static Entity role(Call call) {
        String arn = call.parameters.text("RoleArn");
        Entity role = call.findSubject(Kind.ROLE, arn);
        if (role == null) {
            // Trusts nobody, so that the refusal is the one that a real role would give.
            return Entity.newBuilder().setArn(arn).setTrustPolicy(TRUST_NOBODY).build();
        }
        return role;
    }
}
