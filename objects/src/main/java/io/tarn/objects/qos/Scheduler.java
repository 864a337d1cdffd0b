package io.tarn.objects.qos;

import io.tarn.objects.proto.QosOthers;
import io.tarn.objects.proto.QosPolicy.Rates;
import io.tarn.objects.proto.QosReport;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * One process's lanes and ceilings. It has no thread and no clock: each call is told the time, in nanoseconds.
 *
 * <p>Its lock is for the timer and for news of policies and of other gateways. Requests never take it.
 */
final class Scheduler {
    /** How often {@link #tick} is to be called. */
    static final Duration TICK = Duration.ofMillis(10);

    private static final long STEP_NANOS = 50_000_000;
    private static final long IDLE_AFTER_NANOS = 1_000_000_000;

    /** Past this, new tenants share one lane, so that the timer's work is bounded. */
    private static final int MOST_LANES = 4096;

    private static final Tenant THE_REST = new Tenant("", "");

    private final Map<Tenant, Lane> lanes = new ConcurrentHashMap<>();
    private final Sharing sharing = new Sharing();
    private volatile Map<Subject, Account> accounts = Map.of();
    private volatile boolean contended;
    private QosOthers others = silence(0);
    private long heardNanos;
    private long steppedNanos;

    Scheduler(long now) {
        heardNanos = now;
        steppedNanos = now;
    }

    Lane lane(Tenant tenant, long now) {
        Lane lane = lanes.get(tenant);
        return lane != null
                ? lane
                : lanes.computeIfAbsent(lanes.size() < MOST_LANES ? tenant : THE_REST, key -> new Lane(key, now));
    }

    @Nullable
    Account account(Subject subject) {
        return accounts.get(subject);
    }

    boolean hasPolicies() {
        return !accounts.isEmpty();
    }

    /** If not, the tenant is alone and has no policy, and its requests need only touch their lane. */
    boolean meters(Tenant tenant) {
        return contended
                || (hasPolicies() && (account(tenant.asBucket()) != null || account(tenant.asIdentity()) != null));
    }

    synchronized void setPolicies(Map<Subject, Rates> policies, long now) {
        Map<Subject, Account> all = new HashMap<>(accounts);
        policies.keySet().forEach(subject -> all.computeIfAbsent(subject, _ -> new Account(subject, now)));
        for (Account account : all.values()) {
            // One that is removed lets its waiters go.
            account.rates = policies.getOrDefault(account.subject, Rates.getDefaultInstance());
            account.divide(others, now);
        }
        all.keySet().retainAll(policies.keySet());
        accounts = all;
    }

    /** Lets through the requests whose time has come, and now and then steers the windows. */
    synchronized void tick(long now) {
        for (Account account : accounts.values()) {
            account.iops.advance(now);
            account.bandwidth.advance(now);
        }
        lanes.values().forEach(lane -> lane.advance(now));
        if (now - steppedNanos >= STEP_NANOS) {
            step(now);
        }
    }

    private void step(long now) {
        if (now - heardNanos > Board.SILENCE_NANOS) {
            hear(silence(others.getGateways()), now);
        }
        accounts.values().forEach(account -> account.load = Load.NONE);
        List<Lane> active = new ArrayList<>();
        for (Lane lane : List.copyOf(lanes.values())) {
            if (lane.sample(now) > IDLE_AFTER_NANOS) {
                lanes.remove(lane.tenant);
                lane.retire(now);
            } else {
                active.add(lane);
                addLoad(lane.tenant.asBucket(), lane);
                addLoad(lane.tenant.asIdentity(), lane);
            }
        }
        double seconds = (now - steppedNanos) / 1e9;
        steppedNanos = now;
        accounts.values().forEach(account -> account.settle(others, seconds));
        sharing.step(active, accounts, others.getWindow(), now);
        contended = active.size() > 1 || others.getWindow() < Lane.OPEN;
    }

    private void addLoad(Subject subject, Lane lane) {
        Account account = account(subject);
        if (account != null) {
            account.load = account.load.plus(lane.load());
        }
    }

    /** What to tell the other gateways. */
    synchronized QosReport.Builder report(long now) {
        QosReport.Builder report = QosReport.newBuilder().setWindow(sharing.askedOfOthers());
        accounts.values().forEach(account -> account.report(report, now));
        return report;
    }

    synchronized void hear(QosOthers news, long now) {
        others = news;
        heardNanos = now;
        accounts.values().forEach(account -> account.divide(news, now));
    }

    private static QosOthers silence(int gateways) {
        return QosOthers.newBuilder().setGateways(gateways).setWindow(Lane.OPEN).build();
    }

    /** The narrowest window that a floor imposes, here or from elsewhere. */
    synchronized double floorWindow() {
        return Math.min(sharing.floorWindow(), others.getWindow());
    }

    int waitingAtCeilings() {
        return accounts.values().stream()
                .mapToInt(account -> account.iops.waiting() + account.bandwidth.waiting())
                .sum();
    }

    int waitingForTurns() {
        return lanes.values().stream().mapToInt(Lane::waiting).sum();
    }

    int tenants() {
        return lanes.size();
    }
}
