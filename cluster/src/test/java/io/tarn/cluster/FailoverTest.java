package io.tarn.cluster;

import static io.tarn.cluster.Processes.eventually;
import static io.tarn.cluster.Processes.get;
import static io.tarn.cluster.Processes.getOnce;
import static io.tarn.cluster.Processes.submit;
import static io.tarn.cluster.Processes.submitOnce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

@Timeout(300)
@Execution(ExecutionMode.CONCURRENT) // they mostly wait for timeouts
class FailoverTest {
    @TempDir
    Path dir;

    @Test
    void aLeaderThatIsCutOffNeverAnswersStale() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            String old = group.leader();
            ReplicatedDb other = group.at(group.followers().getFirst());
            submit(other, "k=old");
            assertThat(get(group.at(old), "k")).isEqualTo("old");
            // While it waits for a new member, a Ratis leader does not check that it has a majority.
            group.beginJoinOfDeadMember();
            group.network.isolate(old);

            submit(other, "k=new");
            assertThatThrownBy(() -> getOnce(group.at(old), "k")).hasMessageContaining("unavailable");
            assertThat(group.at(old).leads()).isFalse();

            group.network.heal();
            assertThat(get(group.at(old), "k")).isEqualTo("new");
        }
    }

    @Test
    void aCommandWhoseReplyWasLostWithItsLeaderIsAppliedOnce() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            ReplicatedDb client = group.client("client");
            eventually(() -> {
                group.network.heal();
                submit(client, "n=1");
                String old = group.leader();

                group.loseLeaderBeforeReplyTo("client");
                submitOnce(client, "n+");
                return !group.leader().equals(old);
            });

            assertThat(get(client, "n")).isEqualTo("2");
        }
    }

    @Test
    void readsNeverGoBackWhileLeadersComeAndGo() throws Exception {
        try (Processes group = new Processes(dir, "a", "b", "c").form();
                ExecutorService threads = Executors.newCachedThreadPool()) {
            group.client("client").awaitReady();
            AtomicLong newest = new AtomicLong();
            AtomicBoolean done = new AtomicBoolean();
            List<Future<?>> work = new ArrayList<>();
            work.add(threads.submit(() -> {
                for (long n = 1; !done.get(); n++) {
                    try {
                        submitOnce(group.at("client"), "n+");
                    } catch (StoreException _) {
                        submit(group.at("client"), "n=" + n);
                    }
                    newest.accumulateAndGet(n, Math::max);
                    assertThat(get(group.at("client"), "n")).isEqualTo(Long.toString(n));
                }
            }));
            for (String address : List.of("a", "b", "c")) {
                work.add(threads.submit(() -> {
                    while (!done.get()) {
                        long before = newest.get();
                        long seen = Long.parseLong("0" + get(group.at(address), "n"));
                        assertThat(seen).isGreaterThanOrEqualTo(before);
                        newest.accumulateAndGet(seen, Math::max);
                        Waits.sleep(Duration.ofMillis(1));
                    }
                }));
            }
            try {
                for (int round = 0; round < 2; round++) {
                    long target = newest.get() + 100;
                    eventually(() -> newest.get() > target || work.stream().anyMatch(Future::isDone));
                    group.changeLeader(group.at("client"));
                }
            } finally {
                done.set(true);
            }
            for (Future<?> thread : work) {
                thread.get();
            }
        }
    }

    @Test
    @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void aMemberStopsThoughItsLogNeverFinishesAWrite() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            String stuck = group.followers().getFirst();
            String id = Files.readString(group.dir(stuck).resolve("member")).split(" ", -1)[1];
            List<Thread> writers = Thread.getAllStackTraces().keySet().stream()
                    .filter(thread -> thread.getName().matches(id + "@.*LogWorker"))
                    .toList();
            assertThat(writers).hasSize(1);
            writers.getFirst().interrupt();

            submit(group.at(stuck), "k=v");
            group.stop(stuck);
            group.member(stuck);
            eventually(() -> group.holdsLocally(stuck, "k", "v"));
        }
    }

    @Test
    void withoutAQuorumCallsFailAndNameWhoIsMissing() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            ReplicatedDb client = group.client("client");
            submit(client, "k=v");
            group.kill("a");
            group.kill("b");
            assertThatThrownBy(() -> submitOnce(client, "k=w"))
                    .isInstanceOfSatisfying(
                            StoreException.class, e -> assertThat(e.reason()).isEqualTo(Reason.UNAVAILABLE))
                    .hasMessageContainingAll("majority", "Cannot reach a", "Cannot reach b");
            int calls = group.callsMadeBy("client");
            assertThatThrownBy(() -> getOnce(client, "k")).hasMessageContaining("majority");
            assertThat(group.callsMadeBy("client")).isEqualTo(calls);

            group.member("b").awaitReady();
            submit(client, "k=x");
            eventually(() -> client.members().stream()
                    .filter(member -> !member.reachable())
                    .map(Member::address)
                    .toList()
                    .equals(List.of("a")));
        }
    }
}
