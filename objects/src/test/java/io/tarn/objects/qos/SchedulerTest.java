package io.tarn.objects.qos;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.tarn.objects.proto.QosPolicy.Rates;
import io.tarn.objects.qos.Simulation.Clients;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Rates here are in simulated time, so the machine's speed plays no part. */
@ParameterizedClass
@ValueSource(longs = {1, 2, 3})
class SchedulerTest {
    private static final double CAPACITY = 5000;
    private static final double LATENCY = 0.0005;

    private final long seed;

    SchedulerTest(long seed) {
        this.seed = seed;
    }

    @ParameterizedTest
    @CsvSource({"1, 400, 0", "1, 1, 0", "2, 16, 16", "2, 400, 1", "2, 16, 0", "5, 16, 16"})
    void aCeilingHoldsOverAllGateways(int gateways, int connections, int connectionsElsewhere) {
        Simulation world = world(gateways);
        world.policies(Map.of("a", ceiling(500)));
        Clients here = world.greedy(0, "a", connections);
        Clients elsewhere = world.greedy(gateways - 1, "a", connectionsElsewhere);
        world.measure();
        assertThat(here.rate() + elsewhere.rate()).isCloseTo(500, withinPercentage(3));
    }

    @Test
    void aGatewayGetsWhatAnotherLeavesOfACeiling() {
        Simulation world = world(2);
        world.policies(Map.of("a", ceiling(1000)));
        Clients light = world.connect(0, "a", 2, 0.02);
        Clients greedy = world.greedy(1, "a", 16);
        world.measure();
        assertThat(light.rate()).isGreaterThan(90);
        assertThat(light.rate() + greedy.rate()).isCloseTo(1000, withinPercentage(3));
    }

    @Test
    void withoutALeaderEachGatewayKeepsToItsPart() {
        Simulation world = world(2);
        world.policies(Map.of("a", ceiling(1000)));
        Clients first = world.greedy(0, "a", 16);
        world.run(1);
        world.leaderIsReachable = false;
        Clients second = world.greedy(1, "a", 16);
        world.measure();
        assertThat(first.rate()).isCloseTo(500, withinPercentage(3));
        assertThat(second.rate()).isCloseTo(500, withinPercentage(3));
    }

    @Test
    void removingACeilingLetsItsWaitersGo() {
        Simulation world = world(1);
        world.policies(Map.of("a", ceiling(1)));
        Clients clients = world.greedy(0, "a", 16);
        world.run(1);
        assertThat(world.gateway(0).waitingAtCeilings()).isEqualTo(16);
        world.policies(Map.of());
        world.measure();
        assertThat(clients.rate()).isCloseTo(CAPACITY, withinPercentage(3));
        assertThat(world.gateway(0).meters(new Tenant("a", "user"))).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"1, 0.3, 1", "1, 0.6, 1", "1, 0.85, 1", "1, 0.5, 20", "2, 0.3, 1", "2, 0.6, 1"})
    void aFloorHoldsAndTheRestIsUsed(int gateways, double share, int neighbours) {
        Simulation world = world(gateways);
        world.policies(Map.of("a", floor(share * CAPACITY)));
        var others = IntStream.range(0, neighbours)
                .mapToObj(number -> world.greedy(gateways - 1, "b" + number, 400 / neighbours))
                .toList();
        world.run(1);
        Clients tenant = world.greedy(0, "a", 16);
        world.measure();
        assertThat(tenant.rate()).isGreaterThan(0.97 * share * CAPACITY);
        double rest = others.stream().mapToDouble(Clients::rate).sum();
        assertThat(rest).isGreaterThan(0.3 * (1 - share) * CAPACITY);
        assertThat(tenant.rate() + rest).isGreaterThan(0.95 * CAPACITY);
    }

    @Test
    void twoFloorsHoldAtOnce() {
        Simulation world = world(1);
        world.policies(Map.of("a", floor(0.5 * CAPACITY), "b", floor(0.3 * CAPACITY)));
        Clients few = world.greedy(0, "a", 16);
        Clients many = world.greedy(0, "b", 400);
        world.greedy(0, "c", 400);
        world.measure();
        assertThat(few.rate()).isGreaterThan(0.95 * 0.5 * CAPACITY);
        assertThat(many.rate()).isGreaterThan(0.95 * 0.3 * CAPACITY);
    }

    @Test
    void aFloorHoldsAgainAfterTheWholeStoreHasStalled() {
        Simulation world = world(1);
        world.policies(Map.of("a", floor(0.7 * CAPACITY)));
        Clients tenant = world.greedy(0, "a", 16);
        world.greedy(0, "b", 400);
        world.capacity = CAPACITY / 20;
        world.run(4);
        world.capacity = CAPACITY;
        world.measure();
        assertThat(tenant.rate()).isGreaterThan(0.95 * 0.7 * CAPACITY);
    }

    @Test
    void whatAFloorDoesNotUseIsLent() {
        Simulation world = world(1);
        world.policies(Map.of("a", floor(0.9 * CAPACITY)));
        Clients light = world.connect(0, "a", 4, 0.02);
        Clients neighbour = world.greedy(0, "b", 400);
        world.measure();
        assertThat(light.rate()).isGreaterThan(150);
        assertThat(light.rate() + neighbour.rate()).isGreaterThan(0.97 * CAPACITY);
    }

    @Test
    void aFloorOutOfReachStarvesNobody() {
        Simulation world = world(1);
        world.policies(Map.of("a", floor(100 * CAPACITY)));
        Clients one = world.greedy(0, "a", 1);
        Clients neighbour = world.greedy(0, "b", 400);
        world.measure();
        assertThat(one.rate()).isGreaterThan(400);
        assertThat(neighbour.rate()).isGreaterThan(0.6 * CAPACITY);
    }

    @ParameterizedTest
    @CsvSource({"16, 400", "100, 400", "32, 32"})
    void connectionsBuyNoLargerShare(int few, int many) {
        Simulation world = world(1);
        Clients greedy = world.greedy(0, "b", many);
        Clients modest = world.greedy(0, "a", few);
        world.measure();
        assertThat(modest.rate()).isBetween(0.38 * CAPACITY, 0.55 * CAPACITY);
        assertThat(modest.rate() + greedy.rate()).isGreaterThan(0.97 * CAPACITY);
        modest.stop();
        world.measure();
        assertThat(world.gateway(0).waitingForTurns()).isZero();
        assertThat(world.gateway(0).tenants()).isOne();
    }

    @Test
    void aStoreThatNeedsManyRequestsAtOnceIsStillKeptBusy() {
        Simulation world = new Simulation(seed, 1, CAPACITY, 0.02);
        world.greedy(0, "a", 2);
        Clients neighbour = world.greedy(0, "b", 400);
        world.measure();
        assertThat(neighbour.rate()).isGreaterThan(0.75 * CAPACITY);
    }

    @ParameterizedTest
    @CsvSource({"20, 1, 0", "1, 1, 0.4", "1, 16, 1", "1, 1, 1000", "5, 2, 0.1"})
    void tenantsThatAreSlowByThemselvesDoNotThrottleAnother(int tenants, int connections, double seconds) {
        Simulation world = new Simulation(seed, 1, CAPACITY, 0.02);
        var slow = IntStream.range(0, tenants)
                .mapToObj(number -> world.greedy(0, "a" + number, connections))
                .toList();
        slow.forEach(clients -> clients.slowBy(seconds));
        Clients neighbour = world.greedy(0, "b", 400);
        world.measure();
        assertThat(neighbour.rate() + slow.stream().mapToDouble(Clients::rate).sum())
                .isGreaterThan(0.75 * CAPACITY);
    }

    @ParameterizedTest
    @CsvSource({"1, 0.1", "1, 0.4", "4, 0.2", "16, 1", "16, 0.2"})
    void aFloorThatIsSlowByItselfStarvesNobody(int connections, double seconds) {
        Simulation world = new Simulation(seed, 1, CAPACITY, 0.002);
        world.policies(Map.of("a", floor(0.3 * CAPACITY)));
        world.greedy(0, "a", connections).slowBy(seconds);
        Clients neighbour = world.greedy(0, "b", 400);
        world.measure();
        assertThat(neighbour.rate()).isGreaterThan(0.6 * CAPACITY);
    }

    @Test
    void aFloorOutOfReachDoesNotHideAnother() {
        Simulation world = world(1);
        world.policies(Map.of("a", floor(0.7 * CAPACITY), "slow", floor(100)));
        world.greedy(0, "slow", 1).slowBy(0.4);
        Clients tenant = world.greedy(0, "a", 16);
        world.greedy(0, "b", 400);
        world.measure();
        assertThat(tenant.rate()).isGreaterThan(0.95 * 0.7 * CAPACITY);
    }

    @Test
    void manyFloorsOutOfReachStarveNobody() {
        Simulation world = new Simulation(seed, 1, CAPACITY, 0.02);
        var buckets = IntStream.range(0, 30).mapToObj(number -> "a" + number).toList();
        world.policies(buckets.stream().collect(Collectors.toMap(bucket -> bucket, _ -> floor(1000))));
        buckets.forEach(bucket -> world.greedy(0, bucket, 1));
        Clients neighbour = world.greedy(0, "b", 400);
        world.measure();
        assertThat(neighbour.rate()).isGreaterThan(0.5 * CAPACITY);
    }

    private Simulation world(int gateways) {
        return new Simulation(seed, gateways, CAPACITY, LATENCY);
    }

    private static Rates.Builder ceiling(long iops) {
        return Rates.newBuilder().setMaxIops(iops);
    }

    private static Rates.Builder floor(double iops) {
        return Rates.newBuilder().setMinIops(Math.round(iops));
    }
}
