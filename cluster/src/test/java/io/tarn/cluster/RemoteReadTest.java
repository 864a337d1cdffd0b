package io.tarn.cluster;

import static io.tarn.cluster.Processes.eventually;
import static io.tarn.cluster.Processes.get;
import static io.tarn.cluster.Processes.getOnce;
import static io.tarn.cluster.Processes.number;
import static io.tarn.cluster.Processes.submit;
import static io.tarn.cluster.Processes.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tarn.cluster.proto.FetchReply;
import io.tarn.cluster.proto.FetchRequest;
import io.tarn.cluster.proto.SyncRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Timeout(300)
@Execution(ExecutionMode.CONCURRENT) // they mostly wait for timeouts
class RemoteReadTest {
    @TempDir
    Path dir;

    private static Map<String, String> scan(View view, String from, String to) {
        Map<String, String> rows = new TreeMap<>();
        try (Cursor cursor = view.scan(from.getBytes(UTF_8), to.getBytes(UTF_8))) {
            for (; cursor.valid(); cursor.next()) {
                assertThat(rows.put(new String(cursor.key(), UTF_8), new String(cursor.value(), UTF_8)))
                        .isNull();
            }
        }
        return rows;
    }

    private static String key(Random random) {
        return "k" + (1000 + random.nextInt(400));
    }

    @Test
    void everyViewIsOneMomentUnderConcurrentWrites() throws Exception {
        try (Processes group = new Processes(dir, "a").form();
                ExecutorService threads = Executors.newCachedThreadPool()) {
            ReplicatedDb client = group.client("client");
            Map<Long, NavigableMap<String, String>> versions = new ConcurrentHashMap<>(Map.of(0L, new TreeMap<>()));
            AtomicLong acknowledged = new AtomicLong();
            Future<?> writer = threads.submit(() -> write(group.at("a"), versions, acknowledged));
            List<Future<?>> readers = new ArrayList<>();
            for (int seed = 0; seed < 3; seed++) {
                Random random = new Random(seed);
                readers.add(threads.submit(() -> {
                    while (!writer.isDone()) {
                        long before = acknowledged.get();
                        long version = client.<Long>read(view -> check(view, versions, random));
                        assertThat(version).isGreaterThanOrEqualTo(before);
                    }
                }));
            }
            writer.get();
            for (Future<?> reader : readers) {
                reader.get();
            }
        }
    }

    private static void write(
            ReplicatedDb db, Map<Long, NavigableMap<String, String>> versions, AtomicLong acknowledged) {
        Random random = new Random(7);
        NavigableMap<String, String> rows = new TreeMap<>();
        for (long version = 1; version <= 300; version++) {
            String key = key(random);
            String value = random.nextInt(4) == 0 ? "" : "v" + version;
            rows.compute(key, (_, _) -> value.isEmpty() ? null : value);
            versions.put(version, new TreeMap<>(rows));
            submit(db, "version=" + version + "," + key + "=" + value);
            acknowledged.set(version);
        }
    }

    private static long check(View view, Map<Long, NavigableMap<String, String>> versions, Random random) {
        long version = number(view, "version");
        NavigableMap<String, String> model = Objects.requireNonNull(versions.get(version));
        for (int step = 0; step < 4; step++) {
            String from = key(random);
            String to = key(random);
            assertThat(text(view, from)).isEqualTo(model.getOrDefault(from, ""));
            assertThat(scan(view, from, to)).isEqualTo(from.compareTo(to) < 0 ? model.subMap(from, to) : Map.of());
            try (Cursor cursor = view.scan("k".getBytes(UTF_8), "l".getBytes(UTF_8))) {
                cursor.seek(from.getBytes(UTF_8));
                assertThat(cursor.valid() ? new String(cursor.key(), UTF_8) : null)
                        .isEqualTo(model.ceilingKey(from));
            }
        }
        return version;
    }

    @Test
    void aWarmRequestCostsOneCallAndSeesItsOwnWrites() throws IOException {
        try (Processes group = new Processes(dir, "a").form()) {
            ReplicatedDb client = group.client("client");
            submit(group.at("a"), "k1=a,k2=b,x=c");
            Runnable reads = () -> {
                assertThat(client.<Map<String, String>>read(view -> scan(view, "k", "l")))
                        .hasSize(2);
                assertThat(get(client, "x")).isEqualTo("c");
                assertThat(get(client, "absent")).isEmpty();
            };
            reads.run();
            // A request that stalls for a second takes another barrier.
            eventually(() -> {
                submit(group.at("a"), "unrelated+");
                int calls = group.callsMadeBy("client");
                Freshness.sinceNow(reads);
                return group.callsMadeBy("client") == calls + 1;
            });

            Freshness.sinceNow(() -> {
                reads.run();
                submit(client, "x=mine");
                assertThat(get(client, "x")).isEqualTo("mine");
            });
        }
    }

    private static String getAnnounced(ReplicatedDb db, String key) {
        StringBuilder value = new StringBuilder();
        Freshness.announced(() -> value.append(getOnce(db, key)));
        return value.toString();
    }

    @Test
    void aLeaseSavesEveryCallButHidesNoAnnouncement() throws IOException {
        try (Processes group = new Processes(dir, "a").form()) {
            ReplicatedDb cache = group.client("cache");
            cache.allowAnnouncedReads();
            group.network.delay("cache", Duration.ofMillis(20));
            eventually(() -> {
                int calls = group.callsMadeBy("cache");
                for (int read = 0; read < 30; read++) {
                    assertThat(getAnnounced(cache, "k")).isEmpty();
                    Waits.sleep(Leadership.LEASE.dividedBy(25));
                }
                return group.callsMadeBy("cache") == calls;
            });
            for (int i = 0; i < 10; i++) {
                group.at("a").submitAndAnnounce(ByteString.copyFromUtf8("k=" + i));
                assertThat(getAnnounced(cache, "k")).isEqualTo(Integer.toString(i));
            }

            group.network.isolate("cache");
            group.at("a").submitAndAnnounce(ByteString.copyFromUtf8("k=unheard"));
            assertThatThrownBy(() -> getAnnounced(cache, "k")).hasMessageContaining("unavailable");
        }
    }

    @Test
    void aReaderOutlivesItsLeaderUnlessWhatItSawHasChanged() throws IOException {
        try (Processes group = new Processes(dir, "a", "b").form()) {
            ReplicatedDb client = group.client("client");
            submit(client, "first=1,second=2");
            Function<String, String> readAcross = change -> client.read(view -> {
                String first = text(view, "first");
                group.changeLeader(client);
                submit(client, change);
                return first + text(view, "second");
            });
            assertThat(readAcross.apply("other=3")).isEqualTo("12");
            submit(client, "second=4");
            assertThatThrownBy(() -> readAcross.apply("first=5,second=6")).hasMessageContaining("leader changed");
        }
    }

    @Test
    void keepingALeaseKeepsNoMomentThatIsNoLongerRead() throws IOException {
        Host host = new Host(Group.alone("test", dir), Processes::apply);
        try (LocalMembers members = new LocalMembers(host)) {
            members.found();
            LeaderLink link = new LeaderLink(host, members);
            RemoteReaders.serve(link);
            long index = link.call(RemoteReaders.SYNC, SyncRequest.getDefaultInstance())
                    .getIndex();
            FetchRequest fetch = FetchRequest.newBuilder().setIndex(index).build();
            assertThat(link.call(RemoteReaders.FETCH, fetch).getGone()).isFalse();

            Duration idle = Duration.ofMillis(200);
            Waits.sleep(idle);
            link.call(
                    RemoteReaders.SYNC,
                    SyncRequest.newBuilder()
                            .setMember("own")
                            .setWantsLease(true)
                            .build());
            Objects.requireNonNull(members.leadership()).readers().forgetIdle(idle);
            assertThat(link.call(RemoteReaders.FETCH, fetch).getGone()).isTrue();
        }
    }

    @Test
    void theCacheKeepsWithinItsBoundAndPrefersWhatIsUsed() {
        SpanCache cache = new SpanCache(20_000);
        List<byte[]> keys = IntStream.range(0, 1000)
                .mapToObj(n -> Key.in(1).number(n).bytes())
                .toList();
        for (byte[] key : keys) {
            cache.add(new Span(key, Key.after(key), 1, FetchReply.getDefaultInstance()));
            assertThat(cache.find(keys.getFirst(), 1)).isNotNull();
        }
        assertThat(keys.stream().filter(key -> cache.find(key, 1) != null)).hasSizeBetween(100, 125);
    }
}
