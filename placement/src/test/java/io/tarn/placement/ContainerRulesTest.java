package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.Command;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Garbage;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.Order;
import io.tarn.placement.stored.Service;
import io.tarn.placement.stored.Tier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Deposed leaders and late workers, against the rules alone. */
class ContainerRulesTest {
    private static final int NODES = 6;

    private SimulatedCluster cluster;
    private ContainerManager manager;

    @BeforeEach
    void open(@TempDir Path dir) {
        cluster = new SimulatedCluster(dir, 1);
        manager = cluster.manager;
        for (int node = 0; node < NODES; node++) cluster.addNode("", 1L << 40);
        manager.place(new Layout(1, 0, new Scheme(1, 2), 1, List.of(1, 2, 3)), null, false, Tier.CAPACITY, false);
        manager.seal(1, 10_000);
    }

    @AfterEach
    void close() {
        cluster.close();
    }

    private ContainerState state() {
        return manager.find(1).orElseThrow();
    }

    private Order move(int shard, int node) {
        ContainerRecord record = state().stored();
        return Order.newBuilder()
                .setContainer(record)
                .setTarget(record.getLayout().toBuilder().setNodes(shard, node))
                .setFreshShards(1 << shard)
                .build();
    }

    private void finish(Order order, Layout written, boolean whole) {
        manager.change(ContainerManager.finishing(new ContainerState(order.getContainer()), written, whole, null));
    }

    private List<Garbage> garbage() {
        return IntStream.rangeClosed(1, NODES)
                .mapToObj(node -> manager.db().read(view -> Tables.garbage(view, node, Integer.MAX_VALUE, 10_000)))
                .flatMap(List::stream)
                .toList();
    }

    private static ShardId shard(Garbage file) {
        return new ShardId(file.getContainer(), file.getGeneration(), file.getIndex());
    }

    /** HDDS-4589: two planners each chose another copy as the surplus one. */
    @Test
    void ofTwoPlansForOneLayoutOnlyOneTakesEffect() {
        Order deposed = move(0, 4);
        Order current = move(1, 5);
        Order late = move(2, 6);
        Layout first = manager.stage(deposed);
        Layout second = manager.stage(current);
        finish(deposed, first, true);
        finish(current, second, true);

        TestStore.assertRefused(Reason.CONFLICT, () -> manager.stage(late));
        assertThat(state().layout().nodes()).containsExactly(1, 5, 3);
        assertThat(garbage().stream().map(Garbage::getNode)).containsOnly(2, 4);
    }

    @Test
    void aContainerThatWasRetiredFirstIsNotPlaced() {
        manager.seal(2, 0);
        manager.retire(2);

        assertThat(manager.place(new Layout(2, 0, new Scheme(1, 0), 1, List.of(1)), null, false, Tier.CAPACITY, false))
                .isFalse();
        assertThat(manager.find(2)).isEmpty();
        assertThat(manager.place(
                        new Layout(2 + (1L << 32), 0, new Scheme(1, 0), 1, List.of(1)),
                        null,
                        false,
                        Tier.CAPACITY,
                        false))
                .isTrue();
    }

    @Test
    void aShardThatMovesBackIsNotHitByItsOldDeletion() {
        Order away = move(0, 4);
        finish(away, manager.stage(away), true);
        Order back = move(0, 1);
        finish(back, manager.stage(back), true);

        assertThat(state().layout().nodes()).containsExactly(1, 2, 3);
        assertThat(garbage()).hasSize(2).noneMatch(file -> state().expects(file.getNode(), shard(file)));
    }

    @Test
    void aRepairClearsNoDamageThatWasReportedAfterItBegan() {
        manager.suspect(List.of(new ShardId(1, 0, 0)));
        ContainerState seen = state();
        manager.suspect(List.of(new ShardId(1, 0, 0)));
        manager.change(ContainerManager.finishing(
                seen,
                seen.layout(),
                true,
                seen.damage().toBuilder().clearShards().build()));
        assertThat(state().isDamaged()).isTrue();
    }

    @Test
    void noShardIsSwitchedToANodeThatWasForgottenMeanwhile() {
        Order order = move(0, 4);
        Layout staged = manager.stage(order);
        manager.submit(List.of(Command.newBuilder()
                .setSetService(Command.SetService.newBuilder().setNode(4).setService(Service.FORGOTTEN))));
        finish(order, staged, true);

        assertThat(state().layout().nodes()).containsExactly(1, 2, 3);
        TestStore.assertRefused(
                Reason.CONFLICT,
                () -> manager.register(NodeRecord.newBuilder().setNumber(4).build()));
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void inAnyOrderOfEventsGarbageIsNeverInUseAndNoFileIsLeaked(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<Order> planned = new ArrayList<>();
        List<Map.Entry<Order, Layout>> started = new ArrayList<>();
        Set<ShardId> written = new HashSet<>(List.of(new ShardId(1, 0, 0), new ShardId(1, 0, 1), new ShardId(1, 0, 2)));
        for (int event = 0; event < 120; event++) {
            int node = 1 + random.nextInt(NODES);
            if (!state().layout().nodes().contains(node)) planned.add(move(random.nextInt(3), node));
            if (random.nextBoolean() && !planned.isEmpty()) {
                Order order = planned.get(Math.max(0, planned.size() - 1 - random.nextInt(3)));
                if (order.getContainer().getLayout().equals(state().stored().getLayout())) {
                    Layout staged = manager.stage(order);
                    started.add(Map.entry(order, staged));
                    assertThat(written.add(staged.shard(Shards.in(order.getFreshShards())[0])))
                            .isTrue();
                } else {
                    TestStore.assertRefused(Reason.CONFLICT, () -> manager.stage(order));
                }
            } else if (!started.isEmpty()) {
                var job = started.get(Math.max(0, started.size() - 1 - random.nextInt(3)));
                finish(job.getKey(), job.getValue(), random.nextInt(4) > 0);
            }
            ContainerState now = state();
            assertThat(garbage()).noneMatch(file -> now.expects(file.getNode(), shard(file)));
        }
        assertThat(state().layout().generation()).isPositive();
        manager.retire(1);
        manager.change(ContainerManager.about(1).setDrop(true));
        assertThat(garbage().stream().map(ContainerRulesTest::shard)).hasSameElementsAs(written);

        manager.submit(garbage().stream()
                .map(file -> Command.newBuilder().setDeleted(file))
                .toList());
        assertThat(manager.totals().getSealedBytesOnDisk()).isZero();
    }
}
