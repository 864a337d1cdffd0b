package io.tarn.objects.qos;

import io.tarn.objects.proto.QosPolicy.Rates;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.stream.IntStream;

/** Real schedulers in simulated time, in front of one first-come, first-served back end that they know nothing of. */
final class Simulation {
    private record Event(long at, long order, Runnable action) {}

    /** Connections that each send a request, wait for the reply, pause, and repeat. */
    final class Clients {
        private final Scheduler gateway;
        private final Tenant tenant;
        private final double pauseSeconds;
        private double slowSeconds;
        private long done;
        private boolean stopped;

        private Clients(Scheduler gateway, Tenant tenant, double pauseSeconds) {
            this.gateway = gateway;
            this.tenant = tenant;
            this.pauseSeconds = pauseSeconds;
        }

        /** Over the last measurement. */
        double rate() {
            return done / MEASURED_SECONDS;
        }

        /** Their requests take so much longer, as those to a cold tier do, whatever the others ask. */
        void slowBy(double seconds) {
            slowSeconds = seconds;
        }

        void stop() {
            stopped = true;
        }

        private void request() {
            Account account = gateway.account(tenant.asBucket());
            if (stopped) {
                return;
            }
            if (account == null) {
                enter();
                return;
            }
            Ceiling.Charge charge = new Ceiling.Charge(1, Ceiling.Purpose.OTHER, () -> after(0, this::enter));
            account.iops.charge(charge, now);
            if (charge.isGranted()) {
                enter();
            }
        }

        private void enter() {
            Lane lane = gateway.lane(tenant, now);
            lane.touch();
            lane.count(1, 0);
            Lane.Turn[] turn = new Lane.Turn[1];
            turn[0] = lane.enter(() -> after(0, () -> serve(turn[0])), 0, now);
            if (turn[0].isGranted()) {
                serve(turn[0]);
            }
        }

        private void serve(Lane.Turn turn) {
            busyUntil = Math.max(busyUntil, now) + nanos(about(1 / capacity));
            after((busyUntil - now) / 1e9 + about(latencySeconds + slowSeconds), () -> {
                turn.end(now);
                done++;
                after(about(pauseSeconds), this::request);
            });
        }
    }

    private static final double MEASURED_SECONDS = 10;

    private final Queue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::order));
    private final List<Clients> clients = new ArrayList<>();
    private final List<Scheduler> gateways;
    private final Board board = new Board();
    private final Random random;
    private final double latencySeconds;
    private long now;
    private long order;
    private long busyUntil;

    /** Requests a second. */
    double capacity;

    boolean leaderIsReachable = true;

    /** The latency is what a request takes besides, however many there are. */
    Simulation(long seed, int gatewayCount, double capacity, double latencySeconds) {
        this.random = new Random(seed);
        this.capacity = capacity;
        this.latencySeconds = latencySeconds;
        // System.nanoTime may start anywhere.
        now = random.nextLong() / 2;
        busyUntil = now;
        gateways = IntStream.range(0, gatewayCount)
                .mapToObj(_ -> new Scheduler(now))
                .toList();
        for (Scheduler gateway : gateways) {
            every(Scheduler.TICK.toNanos() / 1e9, () -> gateway.tick(now));
            every(Board.INTERVAL.toNanos() / 1e9, () -> exchange(gateway));
        }
    }

    private void exchange(Scheduler gateway) {
        var report = gateway.report(now).setGateway(true).setProcess("gateway " + gateways.indexOf(gateway));
        if (leaderIsReachable) {
            gateway.hear(board.exchange(report.build(), now), now);
        }
    }

    Scheduler gateway(int number) {
        return gateways.get(number);
    }

    void policies(Map<String, Rates.Builder> byBucket) {
        Map<Subject, Rates> policies = new HashMap<>();
        byBucket.forEach((bucket, rates) -> policies.put(new Subject(true, bucket), rates.build()));
        gateways.forEach(gateway -> gateway.setPolicies(policies, now));
    }

    Clients connect(int gateway, String bucket, int connections, double pauseSeconds) {
        Clients some = new Clients(gateways.get(gateway), new Tenant(bucket, "user"), pauseSeconds);
        clients.add(some);
        for (int i = 0; i < connections; i++) {
            after(random.nextDouble() * pauseSeconds, some::request);
        }
        return some;
    }

    /** They pause only for as long as a network takes. */
    Clients greedy(int gateway, String bucket, int connections) {
        return connect(gateway, bucket, connections, 0.0002);
    }

    /** Lets things settle for two seconds, and then counts. */
    void measure() {
        run(2);
        clients.forEach(some -> some.done = 0);
        run(MEASURED_SECONDS);
    }

    void run(double seconds) {
        long end = now + nanos(seconds);
        while (events.element().at() <= end) {
            Event event = events.remove();
            now = event.at();
            event.action().run();
        }
        now = end;
    }

    private void every(double seconds, Runnable action) {
        after(seconds * (1 + random.nextDouble() / 5), () -> {
            action.run();
            every(seconds, action);
        });
    }

    private void after(double seconds, Runnable action) {
        events.add(new Event(now + nanos(seconds), order++, action));
    }

    private double about(double mean) {
        return mean * (0.5 + random.nextDouble());
    }

    private static long nanos(double seconds) {
        return Math.round(seconds * 1e9);
    }
}
