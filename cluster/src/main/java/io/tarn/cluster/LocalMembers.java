package io.tarn.cluster;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.proto.PeerReply;
import io.tarn.cluster.proto.PeerRequest;
import io.tarn.cluster.proto.Standing;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The members of one group in this process, and which of them leads. */
final class LocalMembers implements AutoCloseable {
    private static final Logger log = LoggerFactory.getLogger(LocalMembers.class);

    private final Host host;
    private final List<Seat> seats;
    private volatile @Nullable Leadership leadership;
    private boolean formedAlone;

    LocalMembers(Host host) {
        this.host = host;
        this.formedAlone = host.isLone();
        this.seats = host.group().dirs().stream()
                .map(dir -> new Seat(host, dir, this::lead))
                .toList();
    }

    /** Starts the members that the folders hold. A damaged one stops the start only if no other can run. */
    void open() throws IOException {
        seats.forEach(seat -> seat.open(null));
        for (Seat seat : seats) {
            IOException trouble = seat.trouble();
            if (trouble instanceof MemberFolder.Refused
                    || (trouble != null && running().isEmpty())) {
                throw trouble;
            } else if (trouble != null) {
                log.warn("Starting without the metadata member in {}: {}", seat.dir(), trouble.getMessage());
            }
        }
        checkBelongTogether();
    }

    private void checkBelongTogether() throws IOException {
        for (int i = 0; i < seats.size(); i++) {
            for (Seat earlier : seats.subList(0, i)) {
                MemberFolder.Identity a = earlier.identity();
                MemberFolder.Identity b = seats.get(i).identity();
                String both = earlier.dir() + " and " + seats.get(i).dir();
                if (a != null && b != null && !a.group().equals(b.group())) {
                    throw new IOException(both + " belong to different stores");
                } else if (a != null && b != null && a.member().equals(b.member())) {
                    throw new IOException(both + " are copies of one folder");
                }
            }
        }
    }

    /** Starts a new group of one in the first folder. */
    void found() throws IOException {
        Seat first = seats.getFirst();
        first.open(MemberFolder.Identity.fresh(UUID.randomUUID(), true));
        IOException trouble = first.trouble();
        if (trouble != null) {
            throw trouble;
        }
    }

    private synchronized void lead(Leadership next) {
        Leadership previous = leadership;
        if (previous == null || previous.term() < next.term()) {
            if (previous != null) {
                previous.supersede();
            }
            if (formedAlone) {
                next.setFormed();
            }
            leadership = next;
        }
    }

    /** Lets this leader serve, and all later ones, if there is no other process. */
    synchronized void setFormedAlone() {
        formedAlone = true;
        Objects.requireNonNull(leadership).setFormed();
    }

    /** The newest term in which a member here led. It may be long over. */
    @Nullable
    Leadership leadership() {
        return leadership;
    }

    List<Seat> seats() {
        return seats;
    }

    List<Replica> running() {
        return seats.stream().flatMap(seat -> Stream.ofNullable(seat.replica())).toList();
    }

    /** A member that readers can expect to keep up. */
    @Nullable
    Replica readable() {
        for (Seat seat : seats) {
            Replica replica = seat.replica();
            if (replica != null && !replica.hasStopped() && replica.isInTouch()) {
                return replica;
            }
        }
        return null;
    }

    private Stream<MemberFolder.Identity> identities() {
        return seats.stream().flatMap(seat -> Stream.ofNullable(seat.identity()));
    }

    List<String> ids() {
        return identities().map(MemberFolder.Identity::member).toList();
    }

    /** The id of the group that the folders belong to, or "" if they are empty. */
    String group() {
        return identities()
                .map(identity -> identity.group().toString())
                .findFirst()
                .orElse("");
    }

    /** Why no command can succeed, if the group is all in this process and half of it has failed. */
    Optional<String> failure() {
        if (!host.isAlone()) {
            return Optional.empty();
        }
        List<String> causes =
                seats.stream().flatMap(seat -> failure(seat).stream()).toList();
        return 2 * causes.size() >= seats.size() ? Optional.of(causes.getFirst()) : Optional.empty();
    }

    private static Optional<String> failure(Seat seat) {
        Replica replica = seat.replica();
        return replica != null
                ? replica.failure()
                : Optional.ofNullable(seat.trouble()).map(IOException::getMessage);
    }

    Standing standing() {
        Leadership leader = leadership;
        boolean leads = leader != null && leader.isCurrent();
        Set<String> addresses = new TreeSet<>(host.directory().roster());
        running().forEach(replica -> addresses.addAll(host.directory().addressesOf(replica.members())));
        return Standing.newBuilder()
                .setAddress(host.address())
                .setHasFolders(!seats.isEmpty())
                .setUsed(host.directory().groupExisted())
                .setGroup(group())
                .addAllMembers(ids())
                .setLeads(leads)
                .setFormed(leader != null && leads && leader.isFormed())
                .addAllAddresses(addresses)
                .build();
    }

    PeerReply answer(PeerRequest request) {
        try {
            for (Seat seat : seats) {
                Replica replica = seat.replica();
                if (replica != null && replica.id().equals(request.getTo())) {
                    if (!replica.group().toString().equals(request.getGroup())) {
                        throw new IOException("the member belongs to another cluster");
                    }
                    host.directory().heardFrom(request.getFrom(), request.getFromAddress());
                    return replica.service().answer(request);
                }
            }
            throw new IOException("no such member runs here");
        } catch (IOException | UncheckedIOException | IllegalStateException e) {
            throw new StoreException(Reason.UNAVAILABLE, host.address() + ": " + e.getMessage());
        }
    }

    @Override
    public void close() {
        // Side by side: Ratis takes up to a second over each.
        seats.stream()
                .map(seat -> Thread.ofPlatform().name("member-closer").start(seat::close))
                .toList()
                .forEach(Waits::join);
    }
}
