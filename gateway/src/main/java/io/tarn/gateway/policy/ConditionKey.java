package io.tarn.gateway.policy;

import java.util.regex.Pattern;

/**
 * A condition key, resolved when its policy is compiled.
 *
 * @param detail the tag's key, for a fact about tags; the whole name, for a supplied one; else what follows the colon
 */
public record ConditionKey(Fact fact, String detail) {
    private static final Pattern WEB_IDENTITY_CLAIM =
            Pattern.compile("(?!(aws|s3|sts|iam|saml):)\\S+:(sub|aud)", Pattern.CASE_INSENSITIVE);

    static ConditionKey parse(String name, Policy.Kind kind) {
        for (Fact fact : Fact.values()) {
            for (String known : fact.names()) {
                if (known.endsWith("/")) {
                    if (name.length() > known.length() && name.regionMatches(true, 0, known, 0, known.length())) {
                        return new ConditionKey(fact, name.substring(fact == Fact.SUPPLIED ? 0 : known.length()));
                    }
                } else if (known.equalsIgnoreCase(name)) {
                    return new ConditionKey(fact, known.substring(fact == Fact.SUPPLIED ? 0 : known.indexOf(':') + 1));
                }
            }
        }
        if (kind == Policy.Kind.TRUST && WEB_IDENTITY_CLAIM.matcher(name).matches()) {
            return new ConditionKey(Fact.SUPPLIED, name);
        }
        throw new Policy.Malformed("Tarn cannot evaluate the condition key " + name + ".");
    }

    /** Whether it says what a request will write, and so nothing of what the same request reads. */
    public boolean describesWrite() {
        return switch (fact) {
            case COPY_SOURCE, WRITE_CONDITION, OBJECT_CREATION, LOCATION, REQUEST_TAG, REQUEST_TAG_KEYS -> true;
            case LOCK_MODE, LOCK_UNTIL, LOCK_DAYS, LEGAL_HOLD -> true;
            case AMZ_HEADER -> !detail.equals("x-amz-content-sha256");
            default -> false;
        };
    }
}
