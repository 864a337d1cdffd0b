package io.tarn.cluster;

import io.tarn.cluster.proto.Standing;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.RaftConfiguration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Forms the group, in any start order, and then keeps this process's members in it.
 *
 * <p>An empty folder joins the group that has a leader. A new group is founded only when every peer has said that it
 * knows of none, and only by the one with the least address. It starts with one member and the others join it, so there is
 * one way in for first members, replacements and growth alike.
 */
final class Steward implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(Steward.class);
    private static final Duration TICK = Duration.ofMillis(100);
    private static final Duration REPORT_EVERY = Duration.ofSeconds(5);
    private static final Duration FORGET_READERS_AFTER = Duration.ofSeconds(30);
    private static final String IF_LOST = "If it is lost for good, rebuild it with 'tarn cluster recover'.";

    private final Host host;
    private final LocalMembers members;
    private final LeaderLink link;
    private final CompletableFuture<Boolean> ready = new CompletableFuture<>();
    private final Thread thread =
            Thread.ofPlatform().daemon().name("group-steward").unstarted(this::run);
    private volatile String waitingFor = "a leader.";
    private volatile boolean closed;
    private @Nullable UUID led;

    Steward(Host host, LocalMembers members, LeaderLink link) {
        this.host = host;
        this.members = members;
        this.link = link;
    }

    void start() throws IOException {
        if (host.isAlone() && members.group().isEmpty()) {
            if (host.group().used()) {
                throw new IOException(
                        "the metadata is damaged: " + members.seats().getFirst().dir()
                                + " is missing or empty, but the node folders have been used. " + IF_LOST);
            }
            members.found();
        }
        if (host.isAlone()) {
            checkMajorityIsHere();
        }
        if (host.isLone()) {
            ready.complete(true);
        } else {
            thread.start();
        }
    }

    private void checkMajorityIsHere() throws IOException {
        RaftConfiguration newest = members.running().stream()
                .map(Replica::members)
                .max(Comparator.comparingLong(RaftConfiguration::getLogEntryIndex))
                .orElseThrow();
        checkMajorityIsHere(newest.getCurrentPeers());
        if (!newest.getPreviousPeers().isEmpty()) {
            checkMajorityIsHere(newest.getPreviousPeers());
        }
    }

    private void checkMajorityIsHere(Collection<RaftPeer> voters) throws IOException {
        long here = voters.stream()
                .filter(voter -> members.ids().contains(voter.getId().toString()))
                .count();
        if (2 * here <= voters.size()) {
            throw new IOException(
                    "the metadata in " + members.seats().getFirst().dir() + " needs most of its " + voters.size()
                            + " members, but " + here + " can be used: give the other disks, or the peers. " + IF_LOST);
        }
    }

    void awaitReady() throws IOException {
        try {
            while (Waits.result(ready, REPORT_EVERY) == null) {
                log.info("The {} group is waiting for {}", host.name(), waitingFor);
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof IOException refusal ? refusal : new IOException(e.getCause());
        }
    }

    private void run() {
        while (!closed) {
            try {
                if (!ready.isDone()) {
                    form();
                }
                tend();
            } catch (IOException e) {
                link.close(String.valueOf(e.getMessage()));
                members.close();
                ready.completeExceptionally(e);
                return;
            } catch (RuntimeException e) {
                log.warn("Looking after the {} group was held up: {}", host.name(), e.toString());
            }
            LockSupport.parkNanos(TICK.toNanos());
        }
    }

    private void tend() {
        for (Seat seat : members.seats()) {
            try {
                seat.tend(led, link);
                seat.askToJoin(link, members.ids());
            } catch (IOException | RuntimeException e) {
                log.warn("Could not look after the metadata member in {}: {}", seat.dir(), e.toString());
            }
        }
        Leadership leader = members.leadership();
        if (leader != null && !leader.hasEnded()) {
            leader.readers().forgetIdle(FORGET_READERS_AFTER);
            if (leader.isServing() && leader.replica().ballast().isGivenUp()) {
                new Membership(host, leader).handOverToRoomier();
            }
        }
    }

    private void form() throws IOException {
        if (host.isAlone()) {
            formAlone();
            return;
        }
        Standing own = members.standing();
        Survey survey = Survey.take(host, own, _ -> false);
        List<Standing> peers = host.directory().peers().stream()
                .flatMap(address -> Stream.ofNullable(survey.answers().get(address)))
                .toList();
        boolean allAnswered = peers.size() == host.directory().peers().size();
        List<String> groups = peers.stream()
                .map(Standing::getGroup)
                .filter(id -> !id.isEmpty())
                .distinct()
                .toList();
        checkNotForeign(own.getGroup(), peers);
        waitingFor = describe(survey, peers, groups);
        for (Standing leader : survey.leaders()) {
            boolean undisputed = leader.getFormed() || (allAnswered && groups.equals(List.of(leader.getGroup())));
            if (own.getGroup().isEmpty() ? undisputed : own.getGroup().equals(leader.getGroup())) {
                led = UUID.fromString(leader.getGroup());
                link.belongTo(leader.getGroup());
                if (leader.getFormed()) {
                    host.directory().sawGroup();
                    ready.complete(true);
                }
            }
        }
        boolean heardOfOne = Stream.concat(Stream.of(own), survey.answers().values().stream())
                .anyMatch(process -> !process.getGroup().isEmpty() || process.getAddressesCount() > 0);
        if (!heardOfOne && (own.getUsed() || peers.stream().anyMatch(Standing::getUsed))) {
            waitingFor = "its metadata: this cluster has held a store, but no peer that answers has any. " + IF_LOST
                    + survey.silence();
        } else if (allAnswered && !heardOfOne && isFounder(peers)) {
            members.found();
        }
        Leadership leader = members.leadership();
        if (allAnswered && leader != null && leader.isCurrent() && !leader.isFormed() && areAllIn(leader, peers)) {
            leader.setFormed();
        }
    }

    private void formAlone() throws IOException {
        Leadership leader = members.leadership();
        Optional<String> failure = members.failure();
        if (leader != null) {
            led = leader.replica().group();
            RaftConfiguration voters = leader.replica().members();
            long usable = members.seats().stream()
                    .filter(seat -> seat.trouble() == null)
                    .count();
            if (voters.getPreviousPeers().isEmpty() && voters.getCurrentPeers().size() >= usable) {
                members.setFormedAlone();
                ready.complete(true);
            }
            waitingFor = "its members on the other disks.";
        } else if (failure.isPresent() && members.running().stream().anyMatch(Replica::hasStopped)) {
            throw new IOException("cannot replay the metadata log: " + failure.get());
        }
    }

    private boolean isFounder(List<Standing> peers) {
        return peers.stream()
                .filter(Standing::getHasFolders)
                .map(Standing::getAddress)
                .min(Comparator.naturalOrder())
                .equals(Optional.of(host.address()));
    }

    private static boolean areAllIn(Leadership leader, List<Standing> peers) {
        RaftConfiguration voters = leader.replica().members();
        return voters.getPreviousPeers().isEmpty()
                && peers.stream()
                        .filter(Standing::getHasFolders)
                        .allMatch(peer -> peer.getMembersList().stream()
                                .anyMatch(id -> voters.getPeer(RaftPeerId.valueOf(id)) != null));
    }

    /** Of two groups among the peers, the stranger is the one that fewer of them hold. */
    private void checkNotForeign(String group, List<Standing> peers) throws IOException {
        for (Standing peer : peers) {
            long theirs = holders(peer.getGroup(), peers);
            if (!group.isEmpty()
                    && !peer.getGroup().isEmpty()
                    && theirs > holders(group, peers)
                    && (peer.getFormed()
                            || 2 * theirs > host.directory().peers().size())) {
                throw new IOException(members.seats().getFirst().dir() + " belongs to another cluster: its group is "
                        + group + ", but that of " + peer.getAddress() + " is " + peer.getGroup());
            }
        }
    }

    private static long holders(String group, List<Standing> peers) {
        return peers.stream().filter(peer -> peer.getGroup().equals(group)).count();
    }

    private static String describe(Survey survey, List<Standing> peers, List<String> groups) {
        if (groups.size() > 1) {
            return "its peers to agree: they hold folders of different clusters: "
                    + peers.stream()
                            .filter(peer -> !peer.getGroup().isEmpty())
                            .map(peer -> peer.getAddress() + " has " + peer.getGroup())
                            .collect(Collectors.joining(", "));
        } else if (!survey.silent().isEmpty()) {
            return String.join(", ", survey.silent().keySet()) + "." + survey.silence();
        } else if (peers.stream().noneMatch(Standing::getHasFolders)) {
            return "a member: none of the peers has that role.";
        }
        return survey.leaders().isEmpty() ? "a leader." : "its first members to join.";
    }

    @Override
    public void close() {
        closed = true;
        ready.completeExceptionally(new IOException("the server is stopping"));
        if (thread.isAlive()) {
            LockSupport.unpark(thread);
            Waits.join(thread);
        }
    }
}
