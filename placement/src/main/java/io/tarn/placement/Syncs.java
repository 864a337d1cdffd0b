package io.tarn.placement;

/** The syncs of shard files that a process has made, and the time that they took together. */
public record Syncs(long count, long nanos) {
    static final Syncs NONE = new Syncs(0, 0);

    Syncs plus(Syncs more) {
        return new Syncs(count + more.count, nanos + more.nanos);
    }
}
