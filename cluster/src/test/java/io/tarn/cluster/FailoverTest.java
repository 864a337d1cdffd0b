package io.tarn.cluster;

import static io.tarn.cluster.Processes.eventually;
import static io.tarn.cluster.Processes.get;
import static io.tarn.cluster.Processes.number;
import static io.tarn.cluster.Processes.submit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.proto.JoinRequest;
import java.io.IOException;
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

@Timeout(120)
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
            keepFromSteppingDown(group, old);
            group.network.isolate(old);

            submit(other, "k=new");
            assertThatThrownBy(() -> get(group.at(old), "k")).hasMessageContaining("unavailable");
            assertThat(group.leaders()).hasSize(1).doesNotContain(old);

            group.network.heal();
            eventually(() -> answers(group.at(old)));
            assertThat(get(group.at(old), "k")).isEqualTo("new");
        }
    }

    /** While it waits for a new member to catch up, a Ratis leader does not check that it has a majority. */
    private static void keepFromSteppingDown(Processes group, String leader) {
        JoinRequest ghost = JoinRequest.newBuilder()
                .setMember("ghost")
                .setAddress("nowhere")
                .build();
        group.at(leader).callLeader(Membership.JOIN, ghost);
    }

    private static boolean answers(ReplicatedDb db) {
        try {
            return !db.members().isEmpty();
        } catch (StoreException _) {
            return false;
        }
    }

    @Test
    void aCommandWhoseReplyWasLostWithItsLeaderIsAppliedOnce() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            ReplicatedDb client = group.client("client");
            String old = group.leader();
            submit(client, "n+");
            group.loseLeaderBeforeReplyTo("client");
            submit(client, "n+");
            assertThat(group.leader()).isNotEqualTo(old);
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
                    submit(group.at("client"), "n+");
                    newest.accumulateAndGet(n, Math::max);
                    assertThat(get(group.at("client"), "n")).isEqualTo(Long.toString(n));
                }
            }));
            for (String address : List.of("a", "b", "c")) {
                work.add(threads.submit(() -> {
                    while (!done.get()) {
                        long before = newest.get();
                        long seen = group.at(address).<Long>read(view -> number(view, "n"));
                        assertThat(seen).isGreaterThanOrEqualTo(before);
                        newest.accumulateAndGet(seen, Math::max);
                        Waits.sleep(Duration.ofMillis(1));
                    }
                }));
            }
            try {
                for (int round = 0; round < 2; round++) {
                    String leader = group.leader();
                    long target = newest.get() + 100;
                    eventually(() -> newest.get() > target || work.stream().anyMatch(Future::isDone));
                    group.at("client").handOverLeadership(leader);
                    assertThat(group.leader()).isNotEqualTo(leader);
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
    void withoutAQuorumCallsFailAndNameWhoIsMissing() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            ReplicatedDb client = group.client("client");
            submit(client, "k=v");
            group.kill("a");
            group.kill("b");
            assertThatThrownBy(() -> submit(client, "k=w"))
                    .isInstanceOfSatisfying(
                            StoreException.class, e -> assertThat(e.reason()).isEqualTo(Reason.UNAVAILABLE))
                    .hasMessageContainingAll("majority", "Cannot reach a", "Cannot reach b");
            int calls = group.callsMadeBy("client");
            assertThatThrownBy(() -> get(client, "k")).hasMessageContaining("majority");
            assertThat(group.callsMadeBy("client")).isEqualTo(calls);

            group.member("b").awaitReady();
            submit(client, "k=x");
            assertThat(client.members().stream().filter(member -> !member.reachable()))
                    .extracting(Member::address)
                    .containsExactly("a");
        }
    }
}
