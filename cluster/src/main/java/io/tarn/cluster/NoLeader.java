package io.tarn.cluster;

/** A call found no leader that could serve it. It may have taken effect, and is safe to repeat. */
final class NoLeader extends RuntimeException {
    NoLeader(String cause) {
        super(cause, null, false, false);
    }
}
