package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.ec.Scheme;
import io.tarn.placement.ClusterReport.Failures;
import io.tarn.placement.stored.ColdTarget;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.Heartbeat;
import io.tarn.placement.stored.Tier;
import io.tarn.placement.stored.TierPolicy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** How the leader divides containers between the classes, on simulated nodes. */
class TieringTest {
    private static final long TIB = 1L << 40;
    private static final long BYTES = SimulatedCluster.CONTAINER_BYTES;

    @AutoClose
    private final SimulatedCluster cluster;

    TieringTest(@TempDir Path dir) {
        cluster = new SimulatedCluster(dir, 1);
    }

    private void add(int hosts, int racks, String deviceClass, long bytes) {
        for (int host = 0; host < hosts; host++) cluster.addNode("rack" + host % racks, bytes, deviceClass);
    }

    private void start(int containers) {
        cluster.write(containers);
        settle();
    }

    private void settle() {
        cluster.settle();
        cluster.settleAfter(Duration.ofSeconds(31));
    }

    private void setPolicy(UnaryOperator<TierPolicy.Builder> change) {
        TierPolicy old = cluster.topology().policy();
        var command = Command.SetPolicy.newBuilder().setExpected(old).setPolicy(change.apply(old.toBuilder()));
        cluster.manager.submit(List.of(Command.newBuilder().setSetPolicy(command)));
        settle();
    }

    private void read(long container, long bytes) {
        cluster.manager
                .pulse()
                .hear(Heartbeat.newBuilder()
                        .setAddress("gateway")
                        .putReadBytes(container, bytes)
                        .build());
    }

    /** Those whose every shard is there. */
    private List<Long> in(Tier tier) {
        Topology topology = cluster.topology();
        return cluster.containers().stream()
                .filter(state -> state.layout().isCold()
                        ? tier == Tier.COLD
                        : state.layout().nodes().stream()
                                .allMatch(node -> topology.node(node).tier() == tier))
                .map(ContainerState::id)
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        // Fast hosts and racks, capacity hosts and racks, then the scheme in each class.
        "9, 3, 9, 3, rs-6-3, rs-6-3",
        "4, 4, 12, 4, rs-1-3, rs-6-3",
        "3, 1, 4, 1, rs-1-2, rs-2-2",
        "9, 2, 12, 4, rs-3-3, rs-6-3"
    })
    void aSmallClassCostsWidthAndNeverProtection(
            int fast, int fastRacks, int capacity, int racks, String whileFast, String drained) {
        add(capacity, racks, "capacity", TIB);
        add(fast, fastRacks, "nvme", TIB);
        cluster.beat();
        Failures asOnePool = cluster.report().survives();
        start(30);
        assertThat(in(Tier.FAST)).hasSize(30);
        assertThat(cluster.schemes()).containsExactly(whileFast);
        assertSurvives(asOnePool);

        setPolicy(policy -> policy.setFastAgeSeconds(0));
        assertThat(in(Tier.CAPACITY)).hasSize(30);
        assertThat(cluster.schemes()).containsExactly(drained);
        assertSurvives(asOnePool);
    }

    private void assertSurvives(Failures least) {
        cluster.elect();
        cluster.beat();
        cluster.settle();
        assertThat(cluster.report().problems()).isEmpty();
        assertThat(cluster.report().survives().hosts()).isEqualTo(least.hosts());
        assertThat(cluster.report().survives().racks()).isGreaterThanOrEqualTo(least.racks());
    }

    @ParameterizedTest
    @CsvSource({"2, 2", "9, 1"})
    void aClassThatCannotHoldTheParityIsNotKeptApart(int fast, int fastRacks) {
        add(12, 4, "capacity", TIB);
        add(fast, fastRacks, "nvme", TIB);
        start(30);
        assertThat(cluster.topology().classes().areApart(new Scheme(6, 3))).isFalse();
        assertThat(cluster.schemes()).containsExactly("rs-6-3");
        assertThat(cluster.report().survives().racks()).isEqualTo(1);
    }

    @Test
    void whatIsHotStaysOrComesBack() {
        add(9, 1, "capacity", TIB);
        add(9, 1, "nvme", TIB);
        start(10);
        read(1, 2 * BYTES);
        read(2, 2 * BYTES - 1);
        setPolicy(policy -> policy.setFastIdleSeconds(0));
        assertThat(in(Tier.FAST)).containsExactly(1L);

        read(2, 1);
        read(3, BYTES);
        settle();
        assertThat(in(Tier.FAST)).containsExactly(1L, 2L);
        assertThat(in(Tier.CAPACITY)).hasSize(8);
    }

    @Test
    void aFullFastClassGivesUpTheLeastUsed() {
        add(9, 1, "capacity", TIB);
        // Each container takes a sixth of its length from each node, so they hold 100.
        add(9, 1, "nvme", 100 * BYTES / 6);
        start(75);
        assertThat(in(Tier.FAST)).hasSize(75);
        read(1, 1);
        cluster.plan();
        start(10);
        assertThat(in(Tier.FAST)).hasSizeBetween(70, 72).contains(1L, 76L, 80L, 85L);
    }

    @Test
    void repairLeavesAClassRatherThanWait() {
        add(9, 1, "capacity", TIB);
        add(4, 1, "nvme", TIB);
        start(10);
        cluster.down.add(13);
        cluster.pass(HealingConfig.DEFAULT.rebuildAfter());
        settle();
        assertThat(cluster.report().backlog().degraded()).isZero();
        assertThat(in(Tier.FAST)).isEmpty();

        cluster.down.clear();
        cluster.beat();
        settle();
        assertThat(in(Tier.FAST)).hasSize(10);
    }

    @Test
    void theLossOfARackDoesNotWidenAClassIntoTheOthers() {
        add(12, 3, "capacity", TIB);
        add(10, 2, "nvme", TIB);
        start(10);
        cluster.down.addAll(cluster.nodesIn("rack2"));
        settle();
        settle();
        assertThat(cluster.schemes()).containsExactly("rs-3-3");
    }

    @Test
    void aClassThatHasLostARackComesToRest() {
        add(12, 3, "capacity", TIB);
        add(12, 3, "nvme", TIB);
        start(10);
        cluster.down.addAll(cluster.nodesIn("rack2"));
        cluster.pass(HealingConfig.DEFAULT.rebuildAfter());
        settle();
        long moved = cluster.shardsMoved;
        settle();
        assertThat(cluster.shardsMoved).isEqualTo(moved);
        assertThat(cluster.report().backlog().degraded()).isZero();

        cluster.down.clear();
        cluster.beat();
        settle();
        assertThat(in(Tier.FAST)).hasSize(10);
        assertThat(cluster.schemes()).containsExactly("rs-6-3");
    }

    static IntStream seeds() {
        return IntStream.rangeClosed(1, Integer.getInteger("tarn.seeds", 12));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void anyClusterComesToRestAfterFailures(int seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int racks = random.nextInt(1, 5);
        int hosts = random.nextInt(6, 28);
        for (int host = 0; host < hosts; host++)
            cluster.addNode("rack" + random.nextInt(racks), TIB, random.nextBoolean() ? "nvme" : "capacity");
        start(4);
        for (int round = 0; round < 3; round++) {
            cluster.down.clear();
            if (racks > 2 && random.nextBoolean()) cluster.down.addAll(cluster.nodesIn("rack" + round));
            else random.ints(2, 1, hosts + 1).forEach(cluster.down::add);
            cluster.pass(HealingConfig.DEFAULT.rebuildAfter());
            if (round == 1) setPolicy(policy -> policy.setFastAgeSeconds(0));
            settle();
            settle();
            long moved = cluster.shardsMoved;
            cluster.planner.retry();
            settle();
            assertThat(cluster.shardsMoved).isEqualTo(moved);
        }
    }

    @Test
    void heatOutlastsTheHourInWhichItWasCounted() {
        long minute = Duration.ofMinutes(1).toMillis();
        Tiering.Use use = Tiering.Use.of(0, 100).then(Tiering.Use.of(59 * minute, 100));
        use = use.then(Tiering.Use.of(61 * minute, 1));
        assertThat(use.heatBytes()).isEqualTo(200);
        use = use.then(Tiering.Use.of(100 * minute, 2)).then(Tiering.Use.of(122 * minute, 1));
        assertThat(use.heatBytes()).isEqualTo(3);
    }

    @Test
    void eachClassIsBalancedByItself() {
        add(9, 1, "capacity", TIB);
        add(9, 1, "nvme", TIB);
        start(600);
        add(1, 1, "nvme", TIB);
        cluster.beat();
        settle();
        assertThat(in(Tier.FAST)).hasSize(600);
        assertThat(cluster.topology().node(19).status().getUsage().getShards()).isBetween(520L, 560L);
    }

    @Test
    void everyPageOfContainersIsJudgedAndWaitsOutAnOutage() {
        add(6, 1, "capacity", 100 * TIB);
        cluster.keepsOrders = false;
        start(4200);
        ColdTarget target =
                ColdTarget.newBuilder().setRemote("far").setBucket("cold").build();
        cluster.manager.pulse().setColdProblem("no answer");
        setPolicy(policy -> policy.setCold(target).setColdIdleSeconds(0));
        assertThat(cluster.planner.overview().getAwaitingTier()).isEqualTo(4200);
        assertThat(cluster.shardsMoved).isZero();
        assertThat(cluster.report().problems()).singleElement().asString().contains("cold tier", "no answer");

        setPolicy(policy -> policy.setCold(target.toBuilder().setClosing(true)));
        assertThat(cluster.planner.overview().getAwaitingTier()).isZero();
        assertThat(cluster.containers()).allMatch(state -> state.stored().getTier() == Tier.CAPACITY);
    }
}
