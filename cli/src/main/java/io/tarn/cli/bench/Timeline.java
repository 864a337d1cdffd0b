package io.tarn.cli.bench;

/**
 * When one accelerator computes. A step starts once its batch is loaded and the step before has ended, and takes exactly
 * the model's time. This is worked out and not timed, so a sleep that overshoots counts neither as work nor as a stall.
 */
final class Timeline {
    private final long stepNanos;
    private final long fromNanos;
    private final long toNanos;
    private long freeAtNanos = Long.MIN_VALUE;
    private long busyNanos;

    /** Only the time between the two instants is measured. */
    Timeline(long stepNanos, long fromNanos, long toNanos) {
        this.stepNanos = stepNanos;
        this.fromNanos = fromNanos;
        this.toNanos = toNanos;
    }

    /** Returns when the step starts. */
    long step(long loadedAtNanos) {
        long start = Math.max(loadedAtNanos, freeAtNanos);
        freeAtNanos = start + stepNanos;
        busyNanos += Math.max(0, Math.min(freeAtNanos, toNanos) - Math.max(start, fromNanos));
        return start;
    }

    double busyShare() {
        return (double) busyNanos / (toNanos - fromNanos);
    }
}
