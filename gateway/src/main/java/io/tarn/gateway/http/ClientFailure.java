package io.tarn.gateway.http;

/** The client stalled, hung up or broke HTTP's framing partway through an exchange. */
public final class ClientFailure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final boolean stalled;

    ClientFailure(boolean stalled) {
        super(stalled ? "the client stalled" : "the client broke off", null, false, false);
        this.stalled = stalled;
    }

    public boolean stalled() {
        return stalled;
    }
}
