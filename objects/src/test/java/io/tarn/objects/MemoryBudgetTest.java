package io.tarn.objects;

import static io.tarn.objects.TestStore.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
    private static final int MIB = 1 << 20;

    @Test
    void fiveThousandStalledReadersLeaveRoomForOthers() {
        MemoryBudget budget = new MemoryBudget(StoreConfig.in(Path.of("any")).memoryBytes(), Duration.ZERO);
        // Two on their way to the socket, and one that waits to follow.
        List<Chunk> stalled = Stream.generate(() -> budget.forStream(1L << 30))
                .limit(3 * 5000)
                .toList();
        assertThat(budget.spare(1)).isNull();
        for (int upload = 0; upload < 64; upload++) {
            assertThat(budget.forUpload(MIB, false).next().remaining()).isEqualTo(MIB);
        }
        assertThat(budget.forStream(100).bytes().remaining()).isEqualTo(100);

        stalled.forEach(Chunk::close);
        assertThat(budget.forStream(1L << 30).bytes().remaining()).isEqualTo(Content.CHUNK_BYTES);
    }

    @Test
    void uploadsLeaveRoomForReadsAndThenAllAreToldToSlowDown() {
        MemoryBudget budget = new MemoryBudget(4 * MIB, Duration.ZERO);
        List<MemoryBudget.Turns> uploads =
                List.of(budget.forUpload(MIB, true), budget.forUpload(MIB, true), budget.forUpload(MIB - 1, false));
        refused(Reason.BUSY, () -> budget.forUpload(1, false));
        try (Chunk read = budget.forRead(MIB / 2 + 1)) {
            assertThat(read.bytes().remaining()).isEqualTo(MIB / 2 + 1);
            refused(Reason.BUSY, () -> budget.forRead(1));
        }
        uploads.getFirst().close();
        assertThat(budget.forUpload(MIB, true).next().isDirect()).isTrue();
        refused(Reason.BUSY, () -> budget.forUpload(1, false));
    }
}
