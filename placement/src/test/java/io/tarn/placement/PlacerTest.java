package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException.Reason;
import io.tarn.ec.Scheme;
import io.tarn.placement.Topology.Entry;
import io.tarn.placement.stored.Liveness;
import io.tarn.placement.stored.NodeRecord;
import io.tarn.placement.stored.NodeReport;
import io.tarn.placement.stored.NodeStatus;
import io.tarn.placement.stored.TopologyRecord;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlacerTest {
    private static final long GIB = 1L << 30;

    private static TopologyRecord.Builder nodes(int racks, int hosts, int disks, int folders) {
        TopologyRecord.Builder topology = TopologyRecord.newBuilder();
        for (int node = 0; node < hosts * disks * folders; node++) {
            int host = node / (disks * folders);
            topology.addNodesBuilder()
                    .setRecord(NodeRecord.newBuilder()
                            .setNumber(node + 1)
                            .setRack("rack" + host % racks)
                            .setAddress("host" + host)
                            .setDisk("disk" + node / folders % disks))
                    .setReport(NodeReport.newBuilder().setFreeBytes(100 * GIB).setTotalBytes(200 * GIB));
        }
        return topology;
    }

    private static Topology withDown(TopologyRecord.Builder nodes, int down) {
        for (int node = 0; node < down; node++) nodes.getNodesBuilder(node).setLiveness(Liveness.DOWN);
        return new Topology(nodes.build());
    }

    private static long mostIn(Topology topology, List<Integer> nodes, ToIntFunction<Entry> domain) {
        return Collections.max(nodes.stream()
                .collect(Collectors.groupingBy(node -> domain.applyAsInt(topology.node(node)), Collectors.counting()))
                .values());
    }

    @ParameterizedTest
    @CsvSource({ // hosts, disks in each, folders on each
        "1, 1, 1, rs-1-1",
        "1, 1, 6, rs-4-2",
        "1, 1, 12, rs-4-2",
        "1, 2, 3, rs-1-1",
        "1, 4, 1, rs-2-2",
        "1, 9, 1, rs-6-3",
        "2, 12, 1, rs-1-1",
        "3, 1, 1, rs-2-1",
        "4, 1, 1, rs-2-2",
        "5, 1, 1, rs-3-2",
        "6, 1, 1, rs-4-2",
        "8, 4, 1, rs-4-2",
        "9, 1, 1, rs-6-3"
    })
    void theDefaultSchemeFollowsTheSizeAndNotFailures(int hosts, int disks, int folders, String scheme) {
        assertThat(withDown(nodes(1, hosts, disks, folders), 0).defaultScheme()).hasToString(scheme);
        assertThat(withDown(nodes(1, hosts, disks, folders), 1).defaultScheme()).hasToString(scheme);
    }

    @Test
    void aHostThatIsDownCostsADataShardRatherThanTwoOnOneHost() {
        Topology topology = withDown(nodes(1, 6, 4, 1), 4);
        Placer.Choice choice = Placer.choose(topology, new Scheme(4, 2), _ -> true);
        assertThat(choice.scheme()).isEqualTo(new Scheme(3, 2));
        assertThat(mostIn(topology, choice.nodes(), Entry::host)).isEqualTo(1);

        assertThatThrownBy(() -> Placer.choose(withDown(nodes(1, 6, 4, 1), 16), new Scheme(4, 2), _ -> true))
                .hasMessage("Writes need 3 working storage hosts, but there are 2");
    }

    @Property(seed = "1", tries = 300)
    void shardsAreSpreadAsFarAsTheClusterAllows(
            @ForAll @IntRange(min = 1, max = 4) int racks,
            @ForAll @IntRange(min = 2, max = 6) int hostsInRack,
            @ForAll @IntRange(min = 1, max = 4) int disks,
            @ForAll @IntRange(min = 1, max = 10) int data,
            @ForAll @IntRange(min = 1, max = 4) int parity,
            @ForAll long seed) {
        int hosts = racks * hostsInRack;
        Topology topology = withDown(nodes(racks, hosts, disks, 1), 0);
        Scheme scheme = new Scheme(data, parity);
        List<Integer> nodes = new Placer(topology, scheme, new SplittableRandom(seed)).fill(_ -> true);

        assertThat(nodes).doesNotHaveDuplicates().hasSize(Math.min(scheme.shards(), hosts * Math.min(disks, parity)));
        assertThat(nodes).hasSize(topology.fittingData(scheme) + parity);
        assertThat(mostIn(topology, nodes, Entry::host))
                .isLessThanOrEqualTo(Math.min(parity, Math.ceilDiv(scheme.shards(), hosts)));
        assertThat(mostIn(topology, nodes, Entry::rack)).isLessThanOrEqualTo(Math.ceilDiv(scheme.shards(), racks));
    }

    @Test
    void aNewLeadersIgnoranceNeitherFillsDisksNorRevivesNodes() {
        TopologyRecord.Builder news = nodes(1, 3, 1, 1);
        news.getNodesBuilderList().forEach(NodeStatus.Builder::clearReport);
        Topology topology = withDown(nodes(1, 3, 1, 1), 1).updatedBy(news.build());

        assertThat(topology.writable()).extracting(Entry::freeBytes).containsExactly(100 * GIB, 100 * GIB);
    }

    @Test
    void roomIsKeptToRebuildTheLargestHost() {
        TopologyRecord.Builder nodes = nodes(1, 7, 1, 1);
        nodes.getNodesBuilder(0).getUsageBuilder().setBytes(600 * GIB);
        withDown(nodes, 0).checkRoomToRebuild(new Scheme(4, 2));

        nodes.getNodesBuilder(0).getUsageBuilder().setBytes(601 * GIB);
        TestStore.assertRefused(Reason.STORAGE_FULL, () -> withDown(nodes, 0).checkRoomToRebuild(new Scheme(4, 2)));
        // With no host to spare there is nowhere to rebuild, and so no use in keeping room.
        withDown(nodes, 0).checkRoomToRebuild(new Scheme(5, 2));
    }
}
