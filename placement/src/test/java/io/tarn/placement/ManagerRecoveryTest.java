package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.Seed;
import io.tarn.cluster.net.Network;
import io.tarn.ec.Scheme;
import io.tarn.placement.stored.ContainerRecord;
import io.tarn.placement.stored.Garbage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An older file's containers, among the records of a newer backup. */
class ManagerRecoveryTest {
    @TempDir
    Path dir;

    private static ContainerRecord on(int node, long id) {
        return ContainerRecord.newBuilder()
                .setId(id)
                .setLength(1000)
                .setLayout(ContainerState.record(new Layout(id, 0, new Scheme(1, 0), 1, List.of(node))))
                .build();
    }

    private static byte[] key(long container) {
        return Tables.key(Tables.CONTAINERS, container);
    }

    @Test
    void filesThatAreNeededAgainAreNoLongerGarbage() throws IOException {
        Garbage replaced =
                Garbage.newBuilder().setNode(1).setChange(7).setContainer(1).build();
        Garbage unneeded = replaced.toBuilder().setContainer(2).build();
        try (Seed seed = new Seed(dir.resolve("containers"))) {
            List.of(replaced, unneeded).forEach(file -> seed.put(Tables.key(file), file.toByteArray()));
            ManagerRecovery recovery = new ManagerRecovery(seed, Set.of(1L));
            recovery.adopt(key(1), on(1, 1).toByteArray());
            recovery.resume(Set.of(), 100, 100);
            List<Garbage> left = seed.read(view -> Tables.garbage(view, 1, 100, 10));
            assertThat(left).containsExactly(unneeded);
        }
    }

    @Test
    void coldContainersThatWereRetiredSinceCountAsLost() throws IOException {
        int cold = Layout.FIRST_COLD_NODE;
        try (Seed seed = new Seed(dir.resolve("containers"));
                Network network = Network.alone()) {
            seed.put(key(1), on(cold, 1).toByteArray());
            seed.put(key(2), on(cold, 2).toBuilder().setRetired(true).build().toByteArray());
            Set<Long> needed = Set.of(1L, 2L, 3L);
            ManagerRecovery recovery = new ManagerRecovery(seed, needed);
            needed.forEach(id -> recovery.adopt(key(id), on(cold, id).toByteArray()));
            recovery.resume(Set.of(), 100, 100);
            assertThat(recovery.inspect(new Shelves(network), List.of(), Set.of(), (_, _) -> {}))
                    .isEqualTo(2);
        }
    }
}
