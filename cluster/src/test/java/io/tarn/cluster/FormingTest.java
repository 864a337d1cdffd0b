package io.tarn.cluster;

import static io.tarn.cluster.Processes.eventually;
import static io.tarn.cluster.Processes.get;
import static io.tarn.cluster.Processes.patiently;
import static io.tarn.cluster.Processes.submit;
import static io.tarn.cluster.Processes.submitOnce;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.net.Network;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.apache.ratis.proto.RaftProtos.RaftConfigurationProto;
import org.apache.ratis.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(300)
@Execution(ExecutionMode.CONCURRENT) // they mostly wait for timeouts
class FormingTest {
    @TempDir
    Path dir;

    private static List<String> ids(ReplicatedDb db) {
        return patiently(db::members).stream().map(Member::id).toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"abc", "cba"})
    void formsOneGroupOnceEveryPeerHasStarted(String order) throws IOException {
        try (Processes group = new Processes(dir, "c", "a", "b")) {
            group.member(order.substring(0, 1));
            group.member(order.substring(1, 2));
            Waits.sleep(Duration.ofMillis(500));
            assertThat(group.dir("a").resolve("member")).doesNotExist();
            assertThat(group.dir("b").resolve("member")).doesNotExist();

            ReplicatedDb last = group.member(order.substring(2));
            last.awaitReady();
            assertThat(patiently(last::members)).extracting(Member::address).containsExactly("a", "b", "c");
        }
    }

    @Test
    void peersThatLostEverythingFoundNoGroupWhileAClientRemembersOne() throws IOException {
        try (Processes group = new Processes(dir, "a", "b").form()) {
            ReplicatedDb client = group.client("x");
            client.awaitReady();
            for (String peer : List.of("a", "b")) {
                group.kill(peer);
                FileUtils.deleteFully(group.dir(peer));
            }
            group.member("b");
            assertThatThrownBy(client::members).isInstanceOf(StoreException.class);
            group.member("a");
            assertThatThrownBy(client::members).isInstanceOf(StoreException.class);
            Waits.sleep(Duration.ofSeconds(1));
            assertThat(group.dir("a").resolve("member")).doesNotExist();
        }
    }

    @Test
    void aWipedMemberComesBackAsANewOneAndCopiesACheckpoint() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            submit(group.at("a"), "k=v");
            List<String> before = ids(group.at("a"));
            List.of("a", "b", "c").forEach(group::kill); // which flushes
            FileUtils.deleteFully(group.dir("a"));

            group.form();
            eventually(() -> group.holdsLocally("a", "k", "v"));
            eventually(() -> !ids(group.at("a")).contains(before.getFirst()));
            assertThat(ids(group.at("a"))).hasSize(3).containsAll(before.subList(1, 3));

            group.stop("b");
            submit(group.at("a"), "k=w");
        }
    }

    @Test
    void aMemberThatMissedPurgedEntriesCatchesUp() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            group.stop("c");
            String large = "x".repeat(1 << 20);
            submit(group.at("a"), "k=" + large);
            // A new term starts a new segment, and a restart flushes and purges.
            for (int restart = 0; restart < 2; restart++) {
                List.of("a", "b").forEach(group::kill);
                group.member("a");
                group.member("b").awaitReady();
                submit(group.at("a"), "restart" + restart + "=done");
            }
            eventually(() ->
                    ReplicatedDbTest.files(group.dir(group.leader()), "log_0-").isEmpty());

            group.member("c").awaitReady();
            eventually(() -> group.holdsLocally("c", "k", large));
            group.stop("a");
            submit(group.at("c"), "k=v");
            assertThat(get(group.at("c"), "restart1")).isEqualTo("done");
        }
    }

    @Test
    void aLoneFolderGrowsIntoAGroupOfThree() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c")) {
            try (ReplicatedDb lone = ReplicatedDb.open(Group.alone("test", group.dir("b")), Processes::apply)) {
                submit(lone, "k=v");
            }
            group.form();
            assertThat(patiently(group.at("a")::members))
                    .extracting(Member::address)
                    .containsExactly("a", "b", "c");
            group.stop("b");
            assertThat(get(group.at("a"), "k")).isEqualTo("v");
            assertThatThrownBy(() -> ReplicatedDb.open(Group.alone("test", group.dir("b")), Processes::apply))
                    .hasMessageContaining("needs most of its 3 members");
        }
    }

    @Test
    void formsEvenIfBothRestartInTheMiddleOfAJoin() throws IOException {
        try (Processes group = new Processes(dir, "a", "b")) {
            AtomicBoolean halfway = new AtomicBoolean();
            group.withhold(entry -> {
                RaftConfigurationProto members = entry.getConfigurationEntry();
                boolean endsTheJoin = members.getPeersCount() == 2 && members.getOldPeersCount() == 0;
                halfway.compareAndSet(false, endsTheJoin);
                return endsTheJoin;
            });
            group.member("a");
            group.member("b");
            eventually(halfway::get);
            List.of("b", "a").forEach(group::kill);

            group.withhold(_ -> false);
            submit(group.form().at("b"), "k=v");
            assertThat(ids(group.at("a"))).hasSize(2);
        }
    }

    @Test
    void aJoinerThatDiesDoesNotKeepOthersOut() throws IOException {
        try (Processes group = new Processes(dir, "a").form()) {
            group.beginJoinOfDeadMember();
            group.member("b");
            eventually(() -> {
                submit(group.at("a"), "n+"); // Ratis looks after a join only while it is idle
                return group.at("a").members().size() == 2;
            });
        }
    }

    @Test
    void refusesAFolderOfAnotherCluster() throws IOException {
        try (Processes group = new Processes(dir, "a", "b", "c").form()) {
            group.stop("a");
            FileUtils.deleteFully(group.dir("a"));
            ReplicatedDb.open(Group.alone("test", group.dir("a")), Processes::apply)
                    .close();

            ReplicatedDb stranger = group.member("a");
            assertThatThrownBy(stranger::awaitReady)
                    .hasMessageStartingWith(group.dir("a") + " belongs to another cluster");
            assertThatThrownBy(() -> submitOnce(stranger, "k=v")).hasMessageContaining("another cluster");
        }
    }

    @Test
    void aRemovedMemberStaysOutAndClientsFollowTheOthers() throws IOException {
        try (Processes group = new Processes(dir, "a", "idle")) {
            group.client("idle");
            group.member("a").awaitReady();
            ReplicatedDb client = group.client("client");
            submit(client, "k=first");
            assertThatThrownBy(() -> client.removeMember("a")).hasMessageContaining("last member");
            assertThatThrownBy(() -> client.removeMember("z")).hasMessageContaining("no member");
            group.member("d");
            eventually(() -> ids(client).size() == 2);

            eventually(() -> {
                if (ids(client).size() == 2) {
                    client.removeMember("a");
                }
                return ids(client).size() == 1;
            });
            group.stop("a");
            submit(client, "k=v");
            ReplicatedDb removed = group.member("a");
            removed.awaitReady();
            Waits.sleep(Duration.ofSeconds(1));
            assertThat(get(removed, "k")).isEqualTo("v");
            assertThat(client.members()).extracting(Member::address).containsExactly("d");
        }
    }

    @Test
    void aFolderThatWillNotOpenIsKeptWhileTheGroupHasNoMajorityWithoutIt() throws IOException {
        Group group = Group.alone("test", dir.resolve("only"));
        ReplicatedDb.open(group, Processes::apply).close();
        Files.delete(dir.resolve("only/db/CURRENT"));

        Host host = new Host(group, Processes::apply);
        try (LocalMembers members = new LocalMembers(host)) {
            assertThatThrownBy(members::open).hasMessageContaining("is missing");
            UUID onceLed = UUID.randomUUID();
            members.seats().getFirst().tend(onceLed, new LeaderLink(host, members));
        }
        assertThat(dir.toFile().list()).containsExactly("only");
    }

    @Test
    void oneProcessOutlivesTheLossOfOneDiskAfterAnother() throws IOException {
        List<Path> disks = Stream.of("1", "2", "3").map(dir::resolve).toList();
        Group group = new Group("test", disks, Network.alone(), List.of());
        try (ReplicatedDb db = ReplicatedDb.open(group, Processes::apply)) {
            assertThat(db.members()).hasSize(3);
            submit(db, "k=v");
        }
        FileUtils.deleteFully(disks.get(0));
        reopenUntilWhole(group, "v");
        Files.delete(disks.get(1).resolve("db/CURRENT"));
        reopenUntilWhole(group, "v");

        FileUtils.deleteFully(disks.get(0));
        FileUtils.deleteFully(disks.get(2));
        assertThatThrownBy(() -> ReplicatedDb.open(group, Processes::apply)).hasMessageContaining("but 1 can be used");
    }

    private static void reopenUntilWhole(Group group, String value) throws IOException {
        try (ReplicatedDb db = ReplicatedDb.open(group, Processes::apply)) {
            assertThat(get(db, "k")).isEqualTo(value);
            eventually(() -> db.members().stream().allMatch(member -> member.reachable() && member.lag() == 0));
            assertThat(db.members()).hasSize(3);
            submit(db, "n+");
        }
    }
}
