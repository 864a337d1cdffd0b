package io.tarn.cluster;

/** Says how new the reads of one request must be. Outside these scopes, each read includes all that was acknowledged. */
public final class Freshness {
    private static final ScopedValue<Freshness> CURRENT = ScopedValue.newInstance();

    private Freshness() {}

    /** The reads inside include all that was acknowledged before this call, and the request's own writes. */
    public static void sinceNow(Runnable request) {
        ScopedValue.where(CURRENT, new Freshness()).run(request);
    }

    /** The reads inside include the commands that were announced before this call, and the request's own writes. */
    public static void announced(Runnable request) {
        ScopedValue.where(CURRENT, new Freshness()).run(request);
    }
}
