package io.tarn.objects.qos;

import io.tarn.cluster.Pacer;
import io.tarn.cluster.ReplicatedDb;
import io.tarn.metadata.Names;
import io.tarn.objects.Job;
import io.tarn.objects.Managers;
import io.tarn.objects.proto.QosOthers;
import io.tarn.objects.proto.QosReport;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.LongAdder;

/** Shares the store between tenants: gives the {@link Scheduler} its clock, its policies and news of other gateways. */
public final class Qos implements AutoCloseable {
    /** This process's waits. The times are sums over all requests and background steps since it started. */
    public record Stats(
            long ceilingWaitNanos,
            long shareWaitNanos,
            long backgroundRestNanos,
            int waitingAtCeilings,
            int waitingForShare,
            int activeTenants) {}

    private static final Duration POLICY_INTERVAL = Duration.ofMillis(500);

    private final String process = UUID.randomUUID().toString();
    private final Scheduler scheduler = new Scheduler(System.nanoTime());
    private final Ticket.Waits waits = new Ticket.Waits(new LongAdder(), new LongAdder());
    private final ReplicatedDb db;
    private final Pacer pacer;
    private final Policies policies;
    private final List<Job> jobs;
    private volatile boolean gateway;

    public Qos(Managers managers) {
        db = managers.namespace().db();
        pacer = managers.pacer();
        policies = new Policies(managers.namespace(), rates -> scheduler.setPolicies(rates, System.nanoTime()));
        policies.refresh();
        Board board = new Board();
        db.serveOnLeader(Board.EXCHANGE, report -> board.exchange(report, System.nanoTime()));
        // Apart, because the last two wait for as long as there is no leader.
        jobs = List.of(
                Job.repeating("scheduler", Scheduler.TICK, this::tick),
                Job.repeating("qos policies", POLICY_INTERVAL, policies::refresh),
                Job.repeating("qos exchange", Board.INTERVAL, this::exchange));
    }

    public Policies policies() {
        return policies;
    }

    /** Says that this process takes requests, and so may use a part of any ceiling. */
    public void serveClients() {
        gateway = true;
    }

    /**
     * A ticket for an authorised request, on the request's thread. Close it.
     *
     * @param identity the id of its user or role
     * @param checkClient is called while it waits, and throws if the client is gone
     */
    public Ticket ticket(String bucket, String identity, long arrivedNanos, Runnable checkClient) {
        pacer.noteClient();
        return new Ticket(scheduler, waits, new Tenant(Names.bucketOf(bucket), identity), arrivedNanos, checkClient);
    }

    public Stats stats() {
        return new Stats(
                waits.ceilingNanos().sum(),
                waits.turnNanos().sum(),
                pacer.restedNanos(),
                scheduler.waitingAtCeilings(),
                scheduler.waitingForTurns(),
                scheduler.tenants());
    }

    private void tick() {
        scheduler.tick(System.nanoTime());
        pacer.stayBelow(scheduler.floorWindow());
    }

    private void exchange() {
        if (scheduler.hasPolicies()) {
            QosReport.Builder report = scheduler.report(System.nanoTime());
            QosOthers others = db.callLeader(
                    Board.EXCHANGE,
                    report.setProcess(process).setGateway(gateway).build());
            scheduler.hear(others, System.nanoTime());
        }
    }

    @Override
    public void close() {
        jobs.forEach(Job::close);
    }
}
