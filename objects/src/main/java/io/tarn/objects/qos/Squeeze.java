package io.tarn.objects.qos;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/**
 * Steers the window that some tenants are held to for the sake of another, the claimant.
 *
 * <p>It narrows while the claimant has less than its due. But the neighbours may not be the cause: the claimant may have
 * too few connections, or need another disk. So if the narrowest window does not satisfy it, its latency there is noted,
 * and for a while the neighbours get whatever leaves it near that latency. TCP's BBR finds a path's delay in this way.
 */
final class Squeeze {
    private record Calm(double latency, long untilNanos) {}

    private static final double FASTEST_NARROWING = 0.5;
    private static final double FASTEST_WIDENING = 1.2;

    /** Long enough for other gateways to have heard and acted. */
    private static final int STEPS_AT_NARROWEST = 10;

    /** A claimant that has more of its due than this is only making up for a shortfall. */
    private static final double FAR_SHORT = 0.75;

    /** A latency that is bettered by so much was noted while the whole store stalled. */
    private static final double OUTDATED = 1.5;

    /** With fewer turns a second, chance alone betters a latency by as much. */
    private static final double ENOUGH_TURNS = 200;

    private final Map<Object, Calm> calms = new HashMap<>();
    private final Duration calmLife;
    private double window = Lane.OPEN;
    private int stepsAtNarrowest;

    /** A noted latency is trusted for {@code calmLife}: the dearer the narrowest window, the longer that should be. */
    Squeeze(Duration calmLife) {
        this.calmLife = calmLife;
    }

    double window() {
        return window;
    }

    /** One step with no claimant. */
    void relax(long now) {
        forgetOldCalms(now);
        window = Math.min(Lane.OPEN, window * FASTEST_WIDENING);
        stepsAtNarrowest = 0;
    }

    /**
     * One step for a backlogged claimant.
     *
     * @param probe whose latency shows how far the neighbours fill the store
     * @param met what it gets over what it is due
     * @param inUse the most that any neighbour has under way, above which a window does nothing
     */
    void steer(Object claimant, Load load, Load probe, double met, double narrowest, double inUse, long now) {
        forgetOldCalms(now);
        double factor = met;
        Calm calm = calms.get(claimant);
        if (calm != null) {
            // A claimant with few requests under way gains little from what costs the neighbours much.
            double tolerance = 1.1 + 1 / Math.max(1, load.present());
            factor = Math.max(met, tolerance * calm.latency() / probe.latency());
            if (probe.turns() >= ENOUGH_TURNS && calm.latency() > OUTDATED * probe.latency()) {
                calms.remove(claimant);
            }
        }
        factor = Math.clamp(factor, FASTEST_NARROWING, FASTEST_WIDENING);
        window = Math.clamp((factor < 1 ? Math.min(window, inUse) : window) * factor, narrowest, Lane.OPEN);
        stepsAtNarrowest = window <= narrowest && met < FAR_SHORT ? stepsAtNarrowest + 1 : 0;
        if (stepsAtNarrowest == STEPS_AT_NARROWEST) {
            calms.put(claimant, new Calm(probe.latency(), now + calmLife.toNanos()));
            stepsAtNarrowest = 0;
        }
    }

    private void forgetOldCalms(long now) {
        calms.values().removeIf(calm -> now - calm.untilNanos() > 0);
    }
}
