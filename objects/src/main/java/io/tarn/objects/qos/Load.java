package io.tarn.objects.qos;

/**
 * What some requests have lately asked of this gateway. Time spent waiting for a client or a ceiling is no part of it.
 *
 * @param present how many were waiting for the server or being served, on average
 * @param held how many of those were waiting for a turn
 * @param peak the most that were at once
 * @param turns finished in a second, as are {@code iops} and {@code bandwidth}
 */
record Load(double present, double held, double peak, double turns, double iops, double bandwidth) {
    static final Load NONE = new Load(0, 0, 0, 0, 0, 0);

    /** A starved client's other requests are in its own hands, or in sockets that are yet to be read. */
    private static final double BACKLOGGED_FROM_SHARE_OF_PEAK = 1.0 / 3;

    private static final double BACKLOGGED_FROM = 0.4;

    /** One a step. Below it, the count of turns says only whether one happened to end just now. */
    private static final double FEWEST_TURNS = 20;

    /** Whether the server is what it waits for: otherwise it has all that it asks. */
    boolean isBacklogged() {
        return present >= Math.max(BACKLOGGED_FROM, peak * BACKLOGGED_FROM_SHARE_OF_PEAK);
    }

    /** Seconds a turn, by Little's law, apart from the time that the scheduler held it. */
    double latency() {
        return Math.max(present - held, Double.MIN_NORMAL) / Math.max(turns, FEWEST_TURNS);
    }

    Load plus(Load other) {
        return mix(1, other, 1);
    }

    Load mix(double ownWeight, Load other, double weight) {
        return new Load(
                present * ownWeight + other.present * weight,
                held * ownWeight + other.held * weight,
                peak * ownWeight + other.peak * weight,
                turns * ownWeight + other.turns * weight,
                iops * ownWeight + other.iops * weight,
                bandwidth * ownWeight + other.bandwidth * weight);
    }
}
