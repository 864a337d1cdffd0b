package io.tarn.gateway.policy;

/** What a policy says of a request, from the weakest answer to the strongest. */
public enum Verdict {
    SILENT,
    /** Allowed to the caller's account, which leaves it to the caller's own policies. */
    DELEGATE,
    ALLOW,
    DENY;

    public Verdict and(Verdict other) {
        return compareTo(other) >= 0 ? this : other;
    }
}
