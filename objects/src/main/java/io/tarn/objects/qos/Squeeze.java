package io.tarn.objects.qos;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/**
 * Steers the window that some tenants are held to for the sake of another, the claimant.
 *
 * <p>It narrows while the claimant has less than its due. But the neighbours may not be the cause: the claimant may have
 * too few connections, or need another disk. So if the narrowest window does not satisfy it, its latency there is noted,
 * and for a while the neighbours get whatever leaves it near that latency. TCP's BBR finds a path's delay in this way.
 */
final class Squeeze {
    /**
     * What a backlogged claimant asks.
     *
     * @param present how many requests it has waiting
     * @param probe whose latency shows how far the neighbours fill the store
     * @param met what it gets over what it is due
     */
    record Claim(Subject claimant, double present, Load probe, double met, double narrowest) {}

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

    private final Map<Subject, Calm> calms = new HashMap<>();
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

    /**
     * One step, for the claim that needs the narrowest window. Returns that claim.
     *
     * @param inUse the most that any of a claim's neighbours has under way, above which a window does nothing
     */
    @Nullable
    Claim steer(List<Claim> claims, ToDoubleFunction<Claim> inUse, long now) {
        calms.values().removeIf(calm -> now - calm.untilNanos() > 0);
        Claim worst =
                claims.stream().min(Comparator.comparingDouble(this::factor)).orElse(null);
        if (worst == null) {
            window = Math.min(Lane.OPEN, window * FASTEST_WIDENING);
            stepsAtNarrowest = 0;
            return null;
        }
        double factor = Math.clamp(factor(worst), FASTEST_NARROWING, FASTEST_WIDENING);
        double from = factor < 1 ? Math.min(window, inUse.applyAsDouble(worst)) : window;
        window = Math.clamp(from * factor, worst.narrowest(), Lane.OPEN);
        stepsAtNarrowest = isPastHelp(worst) ? stepsAtNarrowest % STEPS_AT_NARROWEST + 1 : 0;
        for (Claim claim : claims) {
            if (stepsAtNarrowest == STEPS_AT_NARROWEST && isPastHelp(claim)) {
                calms.put(claim.claimant(), new Calm(claim.probe().latency(), now + calmLife.toNanos()));
            } else if (claim.probe().turns() >= ENOUGH_TURNS && calmOverLatency(claim) > OUTDATED) {
                calms.remove(claim.claimant());
            }
        }
        return worst;
    }

    /** What the claim would have the window multiplied by. */
    private double factor(Claim claim) {
        // A claimant with few requests under way gains little from what costs the neighbours much.
        double tolerance = 1.1 + 1 / Math.max(1, claim.present());
        return Math.max(claim.met(), tolerance * calmOverLatency(claim));
    }

    private double calmOverLatency(Claim claim) {
        Calm calm = calms.get(claim.claimant());
        return calm == null ? 0 : calm.latency() / claim.probe().latency();
    }

    private boolean isPastHelp(Claim claim) {
        return window <= claim.narrowest() && claim.met() < FAR_SHORT;
    }
}
