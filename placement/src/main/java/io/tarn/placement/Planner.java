package io.tarn.placement;

import io.tarn.cluster.StoreException;
import io.tarn.ec.Scheme;
import io.tarn.placement.ClusterReport.Failures;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.Order;
import io.tarn.placement.stored.Overview;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides, on the manager's leader, what is done to which container and by whom. The {@link Survey} brings containers
 * to its notice, each gets a {@link Diagnosis}, the {@link Agenda} puts the ailing ones in order, and {@link Remedies}
 * turns the first into orders for the {@link Crew}.
 *
 * <p>It keeps nothing that the next leader cannot work out again, and an order that is out of date is refused by
 * {@link ContainerRules}. So a planner that has been deposed without knowing it can waste work, but lose nothing.
 */
final class Planner {
    private static final Logger LOG = LoggerFactory.getLogger(Planner.class);
    private static final long SURVEY_NANOS = Duration.ofHours(1).toNanos();
    private static final int ORDERS_A_STEP = 1024;

    /** A step ends after this many containers in a row whose processes have enough to do. */
    private static final int BUSY_IN_A_ROW = 32;

    private static final Failures ANY = Diagnosis.ANY;

    enum Progress {
        IDLE,
        /** For orders to be carried out. */
        WAITING,
        MORE
    }

    private final PlacementConfig config;
    private final ContainerManager manager;
    private final RandomGenerator random;
    private final Crew crew;
    private final Agenda agenda;
    private final Reaper reaper;
    private final Balancer balancer;
    private final Tiering tiering;
    private final Survey survey = new Survey();
    private final Map<Long, Command.Builder> leftovers = new HashMap<>();

    private Topology topology = Topology.EMPTY;
    private long surveyedAt;
    /** The last container that failed to go cold, and why. */
    private long refusedByCold;

    private String coldRefusal = "";

    /** The least that any healthy container survives, of those seen since the last pass over all began. */
    private Failures healthySurvive = ANY;

    Planner(
            PlacementConfig config,
            ContainerManager manager,
            Crew.Courier courier,
            Reaper.Readers readers,
            RandomGenerator random) {
        this.config = config;
        this.random = random;
        this.manager = manager;
        crew = new Crew(courier);
        agenda = new Agenda(config.idleSeal());
        reaper = new Reaper(manager, crew, readers, config.grace());
        balancer = new Balancer(manager, crew, agenda, config.containerBytes());
        tiering = new Tiering(manager, config);
        surveyedAt = manager.pulse().now();
        manager.toSeal().clear();
    }

    synchronized Progress step() {
        catchUp();
        boolean more = !survey.isUpToDate() || !leftovers.isEmpty();
        if (topology.isSettled()) {
            more |= reaper.drop();
            reaper.sweep(topology, survey.lastChange());
            if (!survey.isScanningNodes()) more |= dispatch();
            if (survey.isUpToDate()) more |= tiering.step(topology);
        }
        manager.submit(List.copyOf(leftovers.values()));
        leftovers.clear();
        return more ? Progress.MORE : crew.isIdle() ? Progress.IDLE : Progress.WAITING;
    }

    void await(Duration longest) {
        crew.await(longest);
    }

    /** Gives what has failed another try. */
    synchronized void retry() {
        agenda.retryStalled();
        reaper.retry();
    }

    private void catchUp() {
        // First, so that what is read next includes all that these orders did.
        List<Crew.Sent> over = crew.collect(topology);
        long now = manager.pulse().now();
        over.forEach(this::ended);
        Topology before = topology;
        topology = manager.db().read(manager.pulse()::topology);
        boolean overdue = now - surveyedAt > SURVEY_NANOS;
        if (overdue) {
            surveyedAt = now;
            survey.scanAll();
        }
        if (survey.compare(topology) || overdue) {
            logChanges(before);
            agenda.retryAll();
            reaper.retry();
            balancer.reset();
        }
        if (survey.isStartingOver()) healthySurvive = ANY;
        Survey.Batch batch = manager.db().read(survey::next);
        batch.states().forEach(this::examine);
        batch.gone().forEach(this::forget);
        Set<Long> worked = new HashSet<>();
        for (Crew.Sent sent : over) {
            if (sent.order().hasContainer())
                worked.add(sent.order().getContainer().getId());
        }
        if (!worked.isEmpty()) batch.states().forEach(state -> worked.remove(state.id()));
        find(List.copyOf(worked)).forEach(this::examine);
    }

    private void ended(Crew.Sent sent) {
        Order order = sent.order();
        long container = order.getContainer().getId();
        if (!sent.outcome().isCompletedExceptionally()) {
            // Whatever is still wrong is then news, and gets its turn.
            if (order.hasContainer()) agenda.remove(container);
            return;
        }
        Throwable failure = sent.outcome().exceptionNow();
        String cause = String.valueOf(failure.getMessage());
        if (order.hasContainer()) {
            if (isOvertaken(container, failure)) {
                LOG.debug("Work on container {} was overtaken: {}", container, cause);
            } else {
                LOG.warn("Work on container {} at {} is put off: {}", container, sent.address(), cause);
                if (order.getFreshShards() != 0
                        && Layout.isCold(order.getTarget().getNodes(0))) {
                    refusedByCold = container;
                    coldRefusal = cause;
                }
            }
            agenda.stall(container);
        } else {
            LOG.warn("Deleting files at {} is put off: {}", sent.address(), cause);
            reaper.sweepFailed(order.getGarbage(0).getNode());
        }
    }

    /** Nothing is amiss if the plan went out of date, or the container was dropped and took the new files with it. */
    private boolean isOvertaken(long container, Throwable failure) {
        return Peers.refusal(failure).reason() == StoreException.Reason.CONFLICT
                || manager.find(container).isEmpty();
    }

    private void logChanges(Topology before) {
        for (Entry node : topology.nodes()) {
            Entry was = before.node(node.number());
            if (was == null || (was.isUp() == node.isUp() && was.isLost() == node.isLost())) continue;
            if (node.isUp()) LOG.info("Node {} at {} is back", node.number(), node.address());
            else
                LOG.warn(
                        "Node {} at {} is {}",
                        node.number(),
                        node.address(),
                        node.isLost() ? "lost, and is rebuilt elsewhere" : "down");
        }
        if (config.scheme() == null
                && !healthySurvive.equals(ANY)
                && !before.defaultScheme().equals(topology.defaultScheme()))
            LOG.info("The default scheme is now {}, not {}", topology.defaultScheme(), before.defaultScheme());
    }

    private Diagnosis examine(ContainerState state) {
        long id = state.id();
        Diagnosis found = Diagnosis.of(state, topology);
        if (!state.isLive()) reaper.retired(id);
        if (!state.isSealed() && state.isLive() && found.needsWork())
            manager.toSeal().add(id);
        else manager.toSeal().remove(id);
        if (found.isHealthy() && state.isLive()) healthySurvive = least(healthySurvive, found.survives());
        agenda.note(id, found, manager.pulse().now());
        Layout staged = state.staged();
        if (crew.isAtWorkOn(id)) agenda.take(id);
        else if (staged != null) leftovers.put(id, ContainerManager.finishing(state, staged, false, null));
        return found;
    }

    private void forget(long container) {
        agenda.remove(container);
        manager.toSeal().remove(container);
    }

    private List<ContainerState> find(List<Long> containers) {
        if (containers.isEmpty()) return List.of();
        return manager.db().read(view -> {
            List<ContainerState> states = new ArrayList<>();
            for (long id : containers) Tables.container(view, id).ifPresentOrElse(states::add, () -> forget(id));
            return states;
        });
    }

    /** Returns whether another step would get further at once. */
    private boolean dispatch() {
        Remedies remedies = new Remedies(topology, config, random);
        List<Long> due = agenda.due(ORDERS_A_STEP, manager.pulse().now());
        if (due.isEmpty()) return survey.isUpToDate() && balancer.step(topology, remedies);
        LongPredicate held = reaper.held();
        int busy = 0;
        for (int at = 0; at < due.size(); at += BUSY_IN_A_ROW) {
            for (ContainerState state : find(due.subList(at, Math.min(due.size(), at + BUSY_IN_A_ROW)))) {
                if (offer(state, remedies, held)) busy = 0;
                else if (++busy == BUSY_IN_A_ROW) return false;
            }
        }
        return busy < due.size();
    }

    /** Returns false if the container must keep its place until a process has less to do. */
    private boolean offer(ContainerState state, Remedies remedies, LongPredicate held) {
        Diagnosis found = examine(state);
        if (!found.needsWork()) return true;
        Order order = state.isLive() || held.test(state.id()) ? remedies.plan(state, found) : null;
        if (order == null) agenda.stall(state.id());
        else if (crew.assign(order, topology)) agenda.take(state.id());
        else return false;
        return true;
    }

    synchronized Overview overview() {
        catchUp();
        Scheme scheme = Objects.requireNonNullElse(config.scheme(), topology.defaultScheme());
        Overview.Builder counts = Overview.newBuilder();
        Failures survives = healthySurvive;
        for (Diagnosis found : agenda.diagnoses()) {
            if (!found.live()) continue;
            survives = least(survives, found.survives());
            if (found.spare() < 0) counts.setUnreadable(counts.getUnreadable() + 1);
            if (found.isDegraded()) counts.setDegraded(counts.getDegraded() + 1);
            if (found.needsRepair() && !found.damage().getGivenUp())
                counts.setAwaitingRepair(counts.getAwaitingRepair() + 1);
            if (found.damage().getBeyondRepair()) counts.setBeyondRepair(counts.getBeyondRepair() + 1);
            if (found.misencoded()) counts.setAwaitingReencoding(counts.getAwaitingReencoding() + 1);
            if (found.needsMove()) counts.setAwaitingMove(counts.getAwaitingMove() + 1);
            if (found.mistiered()) counts.setAwaitingTier(counts.getAwaitingTier() + 1);
        }
        if (survives.equals(ANY)) {
            // With no containers, what the first would survive.
            List<Entry> nodes = new Placer(topology, scheme)
                    .fill(_ -> true).stream()
                            .map(node -> Objects.requireNonNull(topology.node(node)))
                            .toList();
            survives = Diagnosis.survival(nodes, nodes.size() > scheme.parity() ? scheme.parity() : 0);
        }
        return counts.setTopology(topology.record())
                .setTotals(manager.totals())
                .setScheme(ContainerState.record(scheme))
                .setComplete(survey.isUpToDate() && topology.isSettled())
                .setSurvivesRacks(survives.racks())
                .setSurvivesHosts(survives.hosts())
                .setSurvivesDisks(survives.disks())
                .setColdRefusal(topology.hasOpenCold() && agenda.isAiling(refusedByCold) ? coldRefusal : "")
                .setRunning(crew.jobs().size())
                .build();
    }

    private static Failures least(Failures a, Failures b) {
        return new Failures(
                Math.min(a.racks(), b.racks()), Math.min(a.hosts(), b.hosts()), Math.min(a.disks(), b.disks()));
    }
}
