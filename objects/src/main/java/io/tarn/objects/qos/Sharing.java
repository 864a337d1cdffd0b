package io.tarn.objects.qos;

import io.tarn.objects.qos.Squeeze.Claim;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sets each lane's window, for floors and for fairness.
 *
 * <p>mClock orders one queue by tags, which needs that queue to be where requests wait. Here the bottleneck may be a
 * CPU, a disk or another node, and a fixed number of slots in front of them would be wrong for most loads. But wherever
 * it is, it serves tenants in proportion to what they have under way. So that is what is steered, by the outcome.
 */
final class Sharing {
    /** Neighbours keep this share of one request's time, whatever the floors. */
    private static final double NARROWEST_FOR_FLOOR = 0.125;

    private static final double NARROWEST_FOR_FAIRNESS = 4;

    /** A tenant is held for fairness once it has this many times the requests waiting that another has. */
    private static final double CROWDING = 1.5;

    /** Other gateways are asked to hold back only once holding back here has gone far. */
    private static final double ELSEWHERE_OVER_HERE = 16;

    private static final double GUESS_OF_USE_ELSEWHERE = 64;

    /** How far above its floor a tenant may be before it is held for others. */
    private static final double RESERVED_OVER_FLOOR = 1.15;

    private static final Subject ANYONE = new Subject(false, "");

    private final Squeeze floors = new Squeeze(Duration.ofSeconds(10));
    private final Squeeze fairness = new Squeeze(Duration.ofSeconds(5));
    private double crowdingFrom;
    private double askedOfOthers = Lane.OPEN;

    /** The window of the neighbours of a floor. */
    double floorWindow() {
        return floors.window();
    }

    double askedOfOthers() {
        return askedOfOthers;
    }

    void step(List<Lane> lanes, Map<Subject, Account> accounts, double askedByOthers, long now) {
        Claim claim = steerFloors(lanes, accounts, now);
        fairness.steer(claimsToFairness(lanes), _ -> mostInUse(lanes, this::crowds), now);
        for (Lane lane : lanes) {
            double window = isNeighbour(lane, claim) ? Math.min(floors.window(), askedByOthers) : Lane.OPEN;
            window = crowds(lane) ? Math.min(window, fairness.window()) : window;
            lane.setWindow(Math.max(window, reserve(lane, accounts, window)), now);
        }
    }

    private @Nullable Claim steerFloors(List<Lane> lanes, Map<Subject, Account> accounts, long now) {
        ToDoubleFunction<Claim> inUse = claim -> {
            double here = mostInUse(lanes, lane -> isNeighbour(lane, claim));
            return here >= 1 ? here : GUESS_OF_USE_ELSEWHERE;
        };
        List<Claim> claims = accounts.values().stream()
                .filter(account -> account.hasFloor() && account.load.isBacklogged())
                .map(Sharing::claimToFloor)
                .toList();
        Claim worst = floors.steer(claims, inUse, now);
        // A neighbour with little under way is not what is being held.
        boolean heldHere = mostInUse(lanes, lane -> isNeighbour(lane, worst)) > NARROWEST_FOR_FAIRNESS;
        askedOfOthers = Math.min(Lane.OPEN, floors.window() * (heldHere ? ELSEWHERE_OVER_HERE : 1));
        return worst;
    }

    private static Claim claimToFloor(Account account) {
        // A claimant with few connections cannot use much of what the others give up.
        double narrowest = Math.clamp(1 / account.load.peak(), NARROWEST_FOR_FLOOR, 1);
        return new Claim(account.subject, account.load.present(), account.load, account.met(), narrowest);
    }

    /**
     * Its claimant is the backlogged tenant with the fewest requests. Others may always have as many. Who that is
     * changes often, and it may be slow for reasons of its own, so the crowd's latency shows whether the store is full.
     */
    private List<Claim> claimsToFairness(List<Lane> lanes) {
        Lane modest = lanes.stream()
                .filter(lane -> lane.load().isBacklogged())
                .min(Comparator.comparingDouble(lane -> lane.load().present()))
                .orElse(null);
        if (modest != null) {
            Load load = modest.load();
            double equal = Math.clamp(load.present(), NARROWEST_FOR_FAIRNESS, Lane.OPEN);
            if (lanes.stream().anyMatch(lane -> lane.load().present() > CROWDING * equal)) {
                crowdingFrom = CROWDING * equal;
                Load crowd = lanes.stream().filter(this::crowds).map(Lane::load).reduce(Load.NONE, Load::plus);
                return List.of(new Claim(ANYONE, load.present(), crowd, 0, equal));
            }
        }
        return List.of();
    }

    private boolean crowds(Lane lane) {
        return lane.load().present() > crowdingFrom;
    }

    /** The window that a lane keeps because of its own floors, when it is to be held to another. */
    private static double reserve(Lane lane, Map<Subject, Account> accounts, double imposed) {
        double met = Stream.of(lane.tenant.asBucket(), lane.tenant.asIdentity())
                .map(accounts::get)
                .filter(account -> account != null && account.hasFloor())
                .mapToDouble(Account::met)
                .min()
                .orElse(Double.POSITIVE_INFINITY);
        if (imposed >= Lane.OPEN || Double.isInfinite(met)) {
            lane.reserved = Lane.OPEN;
            return 0;
        }
        double useful = Math.min(lane.reserved, 2 * lane.load().peak() + 1);
        lane.reserved = Math.clamp(useful * Math.clamp(RESERVED_OVER_FLOOR / met, 0.7, 1.5), 1, Lane.OPEN);
        return lane.reserved;
    }

    private static boolean isNeighbour(Lane lane, @Nullable Claim claim) {
        return claim == null
                || !(claim.claimant().equals(lane.tenant.asBucket())
                        || claim.claimant().equals(lane.tenant.asIdentity()));
    }

    private static double mostInUse(List<Lane> lanes, Predicate<Lane> which) {
        return lanes.stream()
                .filter(which)
                .mapToDouble(lane -> lane.load().peak())
                .max()
                .orElse(0);
    }
}
