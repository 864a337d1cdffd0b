package io.tarn.cluster;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.proto.LeaderReply;
import io.tarn.cluster.proto.LeaderRequest;
import io.tarn.cluster.proto.Standing;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Takes calls to the leader, wherever it is and through elections: directly if it is in this process. */
final class LeaderLink {
    private record Handler<Q extends MessageLite, R extends MessageLite>(
            Call<Q, R> call, BiFunction<Leadership, Q, R> function) {
        ByteString answer(Leadership leader, ByteString request) {
            return function.apply(leader, View.parse(request.toByteArray(), call.request()))
                    .toByteString();
        }
    }

    // An election, with room to spare. Once the group has been without a leader for longer, calls fail after one try.
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration RETRY_AFTER = Duration.ofMillis(50);
    // A call that takes longer than this makes us check that its leader still leads.
    private static final Duration SUSPICION = Duration.ofMillis(500);
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private final Host host;
    private final LocalMembers members;
    private final Call<LeaderRequest, LeaderReply> forward;
    private final Map<String, Handler<?, ?>> handlers = new ConcurrentHashMap<>();
    private final SharedCall<Survey> surveys;
    private volatile String group = "";
    private volatile @Nullable String leaderAddress;
    private volatile @Nullable String closedBecause;
    private volatile boolean troubled;
    private long troubleStartNanos;
    private long lastTroubleNanos;

    LeaderLink(Host host, LocalMembers members) {
        this.host = host;
        this.members = members;
        forward = new Call<>("leader." + host.name(), LeaderRequest.parser(), LeaderReply.parser());
        surveys = new SharedCall<>(() -> Survey.take(host, members.standing(), this::isOurLeader));
    }

    /** Starts taking calls from other processes. */
    void listen() {
        host.network().serve(forward, this::answer);
    }

    /** From now on, the leader of any other group by this name is ignored. */
    void belongTo(String groupId) {
        group = groupId;
    }

    /** The handler runs once the leader may serve. */
    <Q extends MessageLite, R extends MessageLite> void serve(Call<Q, R> call, BiFunction<Leadership, Q, R> handler) {
        serveEarly(call, (leader, request) -> {
            leader.awaitServing();
            return handler.apply(leader, request);
        });
    }

    /** For calls that show no data, and are needed while the group forms. */
    <Q extends MessageLite, R extends MessageLite> void serveEarly(
            Call<Q, R> call, BiFunction<Leadership, Q, R> handler) {
        handlers.put(call.name(), new Handler<>(call, handler));
    }

    /** The handler may run more than once. */
    <Q extends MessageLite, R extends MessageLite> R call(Call<Q, R> call, Q request) {
        boolean retried = false;
        long deadline = 0;
        while (true) {
            checkOpen();
            try {
                Leadership leader = localLeader();
                R reply = leader == null
                        ? callRemote(call, request)
                        : handler(call).function().apply(leader, request);
                if (troubled) {
                    troubled = false;
                }
                return reply;
            } catch (NoLeader e) {
                deadline = retried ? deadline : Waits.nanosAfter(PATIENCE);
                retried = true;
                Optional<String> failure = members.failure();
                if (hasLongBeenTroubled() || Waits.isPast(deadline) || failure.isPresent()) {
                    throw unavailable(failure.orElse(String.valueOf(e.getMessage())));
                }
                Waits.sleep(RETRY_AFTER);
            } catch (StoreException e) {
                // "Full" would promise that nothing was changed, but the earlier try may have gone through.
                throw retried && e.reason() == Reason.STORAGE_FULL ? unavailable("the leader's disk is full") : e;
            }
        }
    }

    private StoreException unavailable(String cause) {
        return new StoreException(Reason.UNAVAILABLE, "The " + host.name() + " metadata is unavailable: " + cause);
    }

    private synchronized boolean hasLongBeenTroubled() {
        long now = System.nanoTime();
        if (!troubled || now - lastTroubleNanos > PATIENCE.toNanos()) {
            troubled = true;
            troubleStartNanos = now;
        }
        lastTroubleNanos = now;
        return now - troubleStartNanos > PATIENCE.toNanos();
    }

    private @Nullable Leadership localLeader() {
        Leadership leader = members.leadership();
        return leader != null && leader.isCurrent() ? leader : null;
    }

    @SuppressWarnings("unchecked") // stored under the name of the same call
    private <Q extends MessageLite, R extends MessageLite> Handler<Q, R> handler(Call<Q, R> call) {
        return (Handler<Q, R>) handler(call.name());
    }

    private Handler<?, ?> handler(String name) {
        Handler<?, ?> handler = handlers.get(name);
        if (handler == null) {
            throw new NoLeader("the leader at " + host.address() + " does not serve " + name);
        }
        return handler;
    }

    private <Q extends MessageLite, R extends MessageLite> R callRemote(Call<Q, R> call, Q request) {
        String known = leaderAddress;
        String address = known != null ? known : findLeader();
        LeaderRequest envelope = LeaderRequest.newBuilder()
                .setGroup(group)
                .setCall(call.name())
                .setBody(request.toByteString())
                .build();
        LeaderReply reply = await(address, host.network().send(address, forward, envelope, TIMEOUT));
        if (reply.hasNotLeading()) {
            leaderAddress = null;
            throw new NoLeader(reply.getNotLeading());
        }
        host.directory().setRoster(reply.getAddressesList());
        if (reply.hasRefusal()) {
            throw new StoreException(
                    Reason.valueOf(reply.getRefusal().getReason()),
                    reply.getRefusal().getMessage());
        }
        return View.parse(reply.getBody().toByteArray(), call.reply());
    }

    private LeaderReply await(String address, CompletableFuture<LeaderReply> future) {
        try {
            LeaderReply reply;
            while ((reply = Waits.result(future, SUSPICION)) == null) {
                checkOpen();
                if (!findLeader().equals(address)) {
                    throw new NoLeader("its leader has changed");
                }
            }
            return reply;
        } catch (ExecutionException e) {
            if (e.getCause() instanceof StoreException refusal && refusal.reason() != Reason.UNAVAILABLE) {
                throw refusal;
            }
            leaderAddress = null;
            throw new NoLeader(
                    String.valueOf(Objects.requireNonNullElse(e.getCause(), e).getMessage()));
        }
    }

    private String findLeader() {
        if (host.isAlone()) {
            throw new NoLeader("its members have not elected a leader");
        }
        Survey survey = surveys.sentAfter(System.nanoTime() - RETRY_AFTER.toNanos());
        for (Map.Entry<String, Standing> answer : survey.answers().entrySet()) {
            if (isOurLeader(answer.getValue())) {
                leaderAddress = answer.getKey();
                return answer.getKey();
            }
        }
        leaderAddress = null;
        throw new NoLeader("it has no leader, which takes a majority of its members." + survey.silence());
    }

    private boolean isOurLeader(Standing standing) {
        return group.isEmpty()
                ? standing.getFormed()
                : standing.getLeads() && standing.getGroup().equals(group);
    }

    private LeaderReply answer(LeaderRequest request) {
        LeaderReply.Builder reply = LeaderReply.newBuilder();
        try {
            Leadership leader = localLeader();
            if (leader == null) {
                throw new NoLeader(host.address() + " no longer leads it");
            } else if (!request.getGroup().isEmpty()
                    && !request.getGroup().equals(leader.replica().group().toString())) {
                throw new NoLeader(host.address() + " belongs to another cluster");
            }
            reply.addAllAddresses(host.directory().addressesOf(leader.replica().members()));
            reply.setBody(handler(request.getCall()).answer(leader, request.getBody()));
        } catch (NoLeader e) {
            reply.setNotLeading(String.valueOf(e.getMessage()));
        } catch (StoreException e) {
            reply.getRefusalBuilder().setReason(e.reason().name()).setMessage(String.valueOf(e.getMessage()));
        }
        return reply.build();
    }

    void checkOpen() {
        String cause = closedBecause;
        if (cause != null) {
            throw new StoreException(Reason.UNAVAILABLE, cause);
        }
    }

    boolean isClosed() {
        return closedBecause != null;
    }

    void close(String cause) {
        closedBecause = cause;
    }
}
