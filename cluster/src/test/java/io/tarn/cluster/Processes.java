package io.tarn.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Call;
import io.tarn.cluster.net.Network;
import io.tarn.cluster.net.TestNetwork;
import io.tarn.cluster.proto.JoinRequest;
import io.tarn.cluster.proto.LeaderRequest;
import io.tarn.cluster.proto.PeerRequest;
import io.tarn.cluster.proto.SyncRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;

/** Real members and clients of one group, each as if in a process of its own. Commands are "KEY=VALUE,KEY=,KEY+". */
final class Processes implements AutoCloseable {
    private record Running(ReplicatedDb db, Network network) {}

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    final TestNetwork network = new TestNetwork();
    private final Path root;
    private final List<String> peers;
    private final Map<String, Running> running = new ConcurrentHashMap<>();
    private final Map<String, AtomicInteger> callsMade = new ConcurrentHashMap<>();
    private final Set<String> losingAReply = ConcurrentHashMap.newKeySet();
    private volatile Predicate<LogEntryProto> withheld = _ -> false;

    Processes(Path root, String... peers) {
        this.root = root;
        this.peers = List.of(peers);
    }

    /** Sets, deletes or increments rows. */
    static ByteString apply(Transaction tx, ByteString command) {
        for (String change : command.toStringUtf8().split(",", -1)) {
            String[] parts = change.split("[=+]", -1);
            byte[] key = parts[0].getBytes(UTF_8);
            if (change.endsWith("+")) {
                tx.put(key, Long.toString(number(tx, parts[0]) + 1).getBytes(UTF_8));
            } else if (parts[1].isEmpty()) {
                tx.delete(key);
            } else {
                tx.put(key, parts[1].getBytes(UTF_8));
            }
        }
        return ByteString.EMPTY;
    }

    static String text(View view, String key) {
        byte[] value = view.get(key.getBytes(UTF_8));
        return value == null ? "" : new String(value, UTF_8);
    }

    static long number(View view, String key) {
        return Long.parseLong("0" + text(view, key));
    }

    static void submitOnce(ReplicatedDb db, String command) {
        db.submit(ByteString.copyFromUtf8(command));
    }

    static String getOnce(ReplicatedDb db, String key) {
        return db.read(view -> text(view, key));
    }

    /** For a command that may be repeated. */
    static void submit(ReplicatedDb db, String command) {
        patiently(() -> db.submit(ByteString.copyFromUtf8(command)));
    }

    static String get(ReplicatedDb db, String key) {
        return patiently(() -> getOnce(db, key));
    }

    /** On a slow machine, elections happen unasked and can outlast a call. */
    static <T> T patiently(Supplier<T> call) {
        long deadline = Waits.nanosAfter(PATIENCE);
        while (true) {
            try {
                return call.get();
            } catch (StoreException e) {
                if (Waits.isPast(deadline)) {
                    throw e;
                }
                Waits.sleep(Duration.ofMillis(20));
            }
        }
    }

    static void eventually(BooleanSupplier condition) {
        long deadline = Waits.nanosAfter(PATIENCE);
        while (!patiently(condition::getAsBoolean)) {
            assertThat(Waits.isPast(deadline)).as("waited too long").isFalse();
            Waits.sleep(Duration.ofMillis(20));
        }
    }

    /** Starts every peer as a member, and waits until they are ready. */
    Processes form() throws IOException {
        for (String peer : peers) {
            member(peer);
        }
        for (String peer : peers) {
            at(peer).awaitReady();
        }
        return this;
    }

    Path dir(String address) {
        return root.resolve(address);
    }

    ReplicatedDb member(String address) throws IOException {
        return start(address, List.of(dir(address)));
    }

    ReplicatedDb client(String address) throws IOException {
        return start(address, List.of());
    }

    private ReplicatedDb start(String address, List<Path> dirs) throws IOException {
        Network own = network.join(address);
        ReplicatedDb db = ReplicatedDb.open(new Group("test", dirs, new Watched(own), peers), Processes::apply);
        running.put(address, new Running(db, own));
        return db;
    }

    ReplicatedDb at(String address) {
        return Objects.requireNonNull(running.get(address)).db();
    }

    List<String> leaders() {
        return running.keySet().stream().filter(address -> at(address).leads()).toList();
    }

    String leader() {
        AtomicReference<List<String>> found = new AtomicReference<>(List.of());
        eventually(() -> !found.updateAndGet(_ -> leaders()).isEmpty());
        return Objects.requireNonNull(found.get()).getFirst();
    }

    /** Returns once another process serves. */
    void changeLeader(ReplicatedDb asker) {
        String old = leader();
        eventually(() -> {
            asker.handOverLeadership(old);
            return !leader().equals(old);
        });
    }

    List<String> followers() {
        String leader = leader();
        return peers.stream()
                .filter(peer -> !peer.equals(leader) && running.containsKey(peer))
                .toList();
    }

    /** Whether the process reads this row from its own member. */
    boolean holdsLocally(String address, String key, String value) {
        return at(address)
                .<Boolean>read(view -> view instanceof Moment && text(view, key).equals(value));
    }

    /** Calls to the leader, but for lease polls. */
    int callsMadeBy(String address) {
        return callsMade.computeIfAbsent(address, _ -> new AtomicInteger()).get();
    }

    /** The process's next call to the leader takes effect, and then the leader is cut off before it replies. */
    void loseLeaderBeforeReplyTo(String address) {
        losingAReply.add(address);
    }

    void beginJoinOfDeadMember() {
        JoinRequest ghost = JoinRequest.newBuilder()
                .setMember("ghost")
                .setAddress("nowhere")
                .build();
        patiently(() -> at(leader()).callLeader(Membership.JOIN, ghost));
    }

    /** Appends with such an entry fail. */
    void withhold(Predicate<LogEntryProto> entries) {
        withheld = entries;
    }

    void stop(String address) {
        Running process = Objects.requireNonNull(running.remove(address));
        process.db().close();
        process.network().close();
    }

    /** Stops with no word to the others. */
    void kill(String address) {
        Objects.requireNonNull(running.get(address)).network().close();
        stop(address);
    }

    @Override
    public void close() {
        running.values().forEach(process -> process.network().close());
        running.keySet().parallelStream().forEach(this::stop);
    }

    private final class Watched implements Network {
        private final Network real;

        Watched(Network real) {
            this.real = real;
        }

        @Override
        public <Q extends MessageLite, R extends MessageLite> CompletableFuture<R> send(
                String address, Call<Q, R> call, Q request, Duration timeout) {
            if (request instanceof PeerRequest forPeer
                    && entries(forPeer).stream().anyMatch(withheld)) {
                return CompletableFuture.failedFuture(new StoreException(Reason.UNAVAILABLE, "withheld"));
            }
            CompletableFuture<R> reply = real.send(address, call, request, timeout);
            if (request instanceof LeaderRequest forLeader && !isPoll(forLeader)) {
                callsMade.computeIfAbsent(self(), _ -> new AtomicInteger()).incrementAndGet();
                if (losingAReply.remove(self())) {
                    reply.join();
                    network.isolate(address);
                    return real.send(address, call, request, timeout);
                }
            }
            return reply;
        }

        private static List<LogEntryProto> entries(PeerRequest request) {
            try {
                return AppendEntriesRequestProto.parseFrom(request.getAppend().toByteArray())
                        .getEntriesList();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        private static boolean isPoll(LeaderRequest request) {
            return request.getCall().equals(RemoteReaders.SYNC.name())
                    && View.parse(request.getBody().toByteArray(), SyncRequest.parser())
                            .getWantsLease();
        }

        @Override
        public String self() {
            return real.self();
        }

        @Override
        public <Q extends MessageLite, R extends MessageLite> void serve(Call<Q, R> call, Function<Q, R> handler) {
            real.serve(call, handler);
        }

        @Override
        public void close() {
            real.close();
        }
    }
}
