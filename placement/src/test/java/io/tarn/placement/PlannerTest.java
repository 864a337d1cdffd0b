package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.placement.ClusterReport.Failures;
import io.tarn.placement.stored.Heartbeat;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.ServiceRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The leader's decisions, in simulated time. */
class PlannerTest {
    private static final long TIB = 1L << 40;
    private static final Duration REBUILD_AFTER = HealingConfig.DEFAULT.rebuildAfter();

    @AutoClose
    private final SimulatedCluster cluster;

    PlannerTest(@TempDir Path dir) {
        cluster = new SimulatedCluster(dir, 1);
    }

    private void start(int nodes, int racks, int containers) {
        for (int node = 0; node < nodes; node++) cluster.addNode("rack" + node % racks, TIB);
        cluster.write(containers);
        cluster.settle();
        cluster.settleAfter(Duration.ofSeconds(30));
        cluster.done.clear();
        cluster.shardsMoved = 0;
    }

    private void setService(int node, Service service) {
        new ServiceChanges(cluster.manager)
                .change(ServiceRequest.newBuilder()
                        .setTarget(Integer.toString(node))
                        .setService(service)
                        .build());
    }

    private long shardsOn(int node) {
        return cluster.topology().node(node).status().getUsage().getShards();
    }

    @Test
    void nodesOfTwoSizesStayBalancedThroughALostRackAndANewNode() {
        for (int node = 0; node < 40; node++) cluster.addNode("rack" + node / 4, TIB << node % 2);
        cluster.write(1500);
        cluster.settle();
        assertThat(cluster.imbalance()).isLessThan(0.05);
        assertThat(cluster.report().survives()).isEqualTo(new Failures(3, 3, 3));

        cluster.down.addAll(cluster.nodesIn("rack0"));
        cluster.settleAfter(REBUILD_AFTER);
        assertThat(cluster.down).allMatch(node -> shardsOn(node) == 0);
        assertThat(cluster.report().backlog().degraded()).isZero();
        assertThat(cluster.report().survives()).isEqualTo(new Failures(3, 3, 3));

        cluster.down.clear();
        int added = cluster.addNode("rack1", TIB);
        cluster.settleAfter(Duration.ofSeconds(1));
        assertThat(shardsOn(added)).isPositive();
        assertThat(cluster.imbalance()).isLessThan(0.05);
    }

    @Test
    void aNodeThatReturnsSoonCostsNothing() {
        start(12, 1, 50);
        cluster.down.add(1);
        cluster.settleAfter(REBUILD_AFTER.minusSeconds(1));
        assertThat(cluster.report().survives().hosts()).isEqualTo(2);
        assertThat(cluster.report().backlog().degraded()).isEqualTo(shardsOn(1));

        cluster.down.clear();
        cluster.settleAfter(REBUILD_AFTER);
        assertThat(cluster.done).isEmpty();
        assertThat(cluster.report().problems()).isEmpty();
        assertThat(cluster.report().survives().hosts()).isEqualTo(3);
    }

    @Test
    void containersAtTheirLastSpareShardWaitLess() {
        start(14, 1, 100);
        cluster.down.addAll(List.of(1, 2));
        cluster.settleAfter(REBUILD_AFTER.dividedBy(10));

        assertThat(cluster.done.stream().filter(order -> order.getAwayShards() != 0))
                .isNotEmpty()
                .allMatch(order -> Integer.bitCount(order.getAwayShards()) == 2);
        assertThat(cluster.report().survives().hosts()).isEqualTo(2);
        assertThat(cluster.report().backlog().degraded()).isPositive();
    }

    @Test
    void theMostExposedGoFirstAndAllProcessesShareTheWork() {
        start(20, 1, 300);
        cluster.down.addAll(List.of(1, 2, 3));
        cluster.pass(REBUILD_AFTER);
        cluster.plan();

        List<Integer> lost = cluster.sent.stream()
                .map(sent -> Integer.bitCount(sent.order().getAwayShards()))
                .toList();
        assertThat(lost).startsWith(3).isSortedAccordingTo(Comparator.reverseOrder());
        assertThat(cluster.sent)
                .allMatch(sent -> sent.order().getUrgent()
                        == (Integer.bitCount(sent.order().getAwayShards()) == 3));
        assertThat(cluster.sent.stream()
                        .collect(Collectors.groupingBy(SimulatedCluster.Sent::address, Collectors.counting())))
                .hasSize(17)
                .allSatisfy((_, jobs) -> assertThat(jobs).isLessThanOrEqualTo(Crew.JOBS_PER_PROCESS));
    }

    @Test
    void aNewLeaderCountsSilenceFromItsOwnStart() {
        start(12, 1, 20);
        cluster.down.add(1);
        cluster.settleAfter(REBUILD_AFTER.minusSeconds(1));
        cluster.elect();
        cluster.settleAfter(REBUILD_AFTER.minusSeconds(10));
        assertThat(cluster.done).isEmpty();

        cluster.settleAfter(Duration.ofSeconds(20));
        assertThat(shardsOn(1)).isZero();
    }

    @Test
    void maintenanceCostsNoRebuildButIsRefusedIfDataWouldBeUnreadable() {
        start(6, 1, 10);
        setService(1, Service.MAINTENANCE);
        setService(2, Service.MAINTENANCE);
        assertThatThrownBy(() -> setService(3, Service.MAINTENANCE))
                .hasMessage("Container 1 would be unreadable: it needs 4 shards, and 3 would be left");

        cluster.down.addAll(List.of(1, 2));
        cluster.settleAfter(REBUILD_AFTER.multipliedBy(2));
        assertThat(cluster.done).isEmpty();
        assertThat(cluster.report().survives().hosts()).isZero();
    }

    @Test
    void withNoNodeToSpareParityIsRestoredWithFewerDataShards() {
        start(6, 1, 10);
        cluster.down.add(6);
        cluster.settleAfter(REBUILD_AFTER);
        assertThat(cluster.schemes()).containsExactly("rs-3-2");
        assertThat(cluster.report().survives().hosts()).isEqualTo(2);
        assertThat(cluster.report().problems())
                .contains("New data is written as rs-3-2: too few hosts work for rs-4-2");

        cluster.down.clear();
        cluster.settleAfter(Duration.ofSeconds(1));
        assertThat(cluster.schemes()).containsExactly("rs-4-2");
    }

    @Test
    void containersFollowAGrowingCluster() {
        start(3, 1, 20);
        assertThat(cluster.schemes()).containsExactly("rs-2-1");
        for (int node = 0; node < 6; node++) cluster.addNode("rack0", TIB);
        cluster.settleAfter(Duration.ofSeconds(1));
        assertThat(cluster.schemes()).containsExactly("rs-6-3");
        assertThat(cluster.report().survives()).isEqualTo(new Failures(0, 3, 3));

        for (int node = 0; node < 6; node++) cluster.addNode("rack" + (1 + node % 2), TIB);
        cluster.settleAfter(Duration.ofSeconds(1));
        assertThat(cluster.report().survives()).isEqualTo(new Failures(1, 3, 3));
    }

    @Test
    void containersKeepTheirParityInAShrinkingCluster() {
        start(10, 1, 20);
        setService(10, Service.DRAINING);
        cluster.settleAfter(Duration.ofSeconds(1));
        assertThat(cluster.schemes()).containsExactly("rs-6-3");

        setService(9, Service.DRAINING);
        cluster.settleAfter(Duration.ofSeconds(1));
        assertThat(cluster.schemes()).containsExactly("rs-5-3");
        assertThat(shardsOn(9)).isZero();
        assertThat(cluster.report().survives().hosts()).isEqualTo(3);
        assertThat(cluster.report().backlog().awaitingReencoding()).isZero();

        for (int node = 4; node < 9; node++) setService(node, Service.DRAINING);
        cluster.settleAfter(Duration.ofSeconds(1));
        assertThat(cluster.schemes()).containsExactly("rs-1-2");
    }

    @Test
    void forgettingADeadHostRewritesNothing() {
        start(9, 1, 10);
        cluster.down.add(9);
        cluster.settleAfter(REBUILD_AFTER);
        cluster.shardsMoved = 0;
        setService(9, Service.FORGOTTEN);
        cluster.settleAfter(Duration.ofSeconds(1));

        assertThat(cluster.shardsMoved).isZero();
        assertThat(cluster.schemes()).containsExactly("rs-5-3");
    }

    @Test
    void oneOfManyNodesIsRebuiltToo() {
        start(100, 1, 100);
        cluster.down.add(1);
        assertThat(shardsOn(1)).isPositive();
        cluster.settleAfter(REBUILD_AFTER);
        assertThat(shardsOn(1)).isZero();
    }

    @Test
    void aDeadNodesGarbageNeitherBlocksNorGrowsAndGoesWhenItIsForgotten() {
        start(7, 1, 30);
        long shards = shardsOn(7);
        cluster.down.add(7);
        cluster.pass(Duration.ofSeconds(10));
        assertThatThrownBy(() -> setService(7, Service.FORGOTTEN)).hasMessageContaining("neither drained nor dead");
        cluster.pass(REBUILD_AFTER);
        assertThatThrownBy(() -> setService(7, Service.FORGOTTEN))
                .hasMessageContaining("still has " + shards + " shards");

        cluster.settle();
        cluster.write(30);
        LongStream.rangeClosed(1, 60).forEach(cluster.manager::retire);
        cluster.settle();
        cluster.settleAfter(Duration.ofSeconds(30));
        assertThat(cluster.report().containers()).isZero();
        assertThat(cluster.report().backlog().filesToDelete()).isEqualTo(shards);

        setService(7, Service.FORGOTTEN);
        assertThat(cluster.report().nodes()).hasSize(6);
        assertThat(cluster.report().bytesOnDisk()).isZero();
    }

    @Test
    void aRetiredContainerIsRepairedAndKeptWhileAnotherProcessHoldsIt() {
        start(7, 1, 2);
        cluster.gatewayHolds.put("gateway:7000", List.of(1L));
        cluster.manager.retire(1);
        cluster.manager.retire(2);
        cluster.settle();
        cluster.settleAfter(Duration.ofSeconds(29));
        assertThat(cluster.report().containers()).isEqualTo(2);

        int node = cluster.manager.find(1).orElseThrow().layout().nodes().getFirst();
        cluster.down.add(node);
        cluster.settleAfter(REBUILD_AFTER);
        assertThat(cluster.manager.find(2)).isEmpty();
        assertThat(cluster.manager.find(1).orElseThrow().layout().nodes()).doesNotContain(node);

        cluster.gatewayHolds.put("gateway:7000", List.of());
        cluster.settleAfter(Duration.ofSeconds(1));
        assertThat(cluster.report().containers()).isZero();
    }

    @Test
    void aRetiredContainerRaisesNoAlarm() {
        start(6, 1, 1);
        cluster.manager.suspect(List.of(new ShardId(1, 0, 0)));
        assertThat(cluster.report().backlog().degraded()).isEqualTo(1);

        cluster.manager.retire(1);
        assertThat(cluster.report().problems()).isEmpty();
        assertThat(cluster.report().survives().hosts()).isEqualTo(2);
    }

    @Test
    void aFailedJobWaitsForTheNextRetry() {
        start(7, 1, 1);
        setService(cluster.manager.find(1).orElseThrow().layout().nodes().getFirst(), Service.DRAINING);
        cluster.plan();
        SimulatedCluster.Sent first = cluster.sent.removeFirst();
        cluster.manager.stage(first.order());
        first.outcome().completeExceptionally(new StoreException(Reason.UNAVAILABLE, "lost"));
        cluster.settle();
        assertThat(cluster.shardsMoved).isZero();
        assertThat(cluster.manager.find(1).orElseThrow().staged()).isNull();

        cluster.planner.retry();
        cluster.settle();
        assertThat(cluster.shardsMoved).isEqualTo(1);
    }

    @Test
    void holdsAreUnknownUntilEveryProcessHasReportedOrIsGivenUp() {
        AtomicLong clock = new AtomicLong();
        Pulse pulse = new Pulse(HealingConfig.DEFAULT, false, clock::get);
        for (int second = 0; second <= 120; second++) {
            clock.set(TimeUnit.SECONDS.toNanos(second));
            pulse.hear(Heartbeat.newBuilder().setAddress("leader").build());
            if (second == 30)
                pulse.hear(
                        Heartbeat.newBuilder().setAddress("paused").addHeld(7).build());

            if (second < 60) assertThat(pulse.holdsKnownAt()).isEmpty();
            else assertThat(pulse.holdsKnownAt()).hasValue(TimeUnit.SECONDS.toNanos(second <= 90 ? 30 : second));
            assertThat(pulse.heldOutside("leader").contains(7L)).isEqualTo(second >= 30 && second <= 90);
        }
    }
}
