package io.tarn.objects;

import static io.tarn.objects.TestStore.refused;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.StoreException.Reason;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
    private static final int MIB = 1 << 20;

    @Test
    void uploadsLeaveRoomForReadsAndThenAllAreToldToSlowDown() {
        MemoryBudget budget = new MemoryBudget(4 * MIB, Duration.ZERO);
        List<Chunk> uploads = List.of(budget.forUpload(MIB), budget.forUpload(MIB), budget.forUpload(MIB - 1));
        refused(Reason.BUSY, () -> budget.forUpload(1));
        try (Chunk read = budget.forRead(MIB / 2 + 1)) {
            assertThat(read.bytes().remaining()).isEqualTo(MIB / 2 + 1);
            refused(Reason.BUSY, () -> budget.forRead(1));
        }
        uploads.getFirst().close();
        uploads.getFirst().close();
        assertThat(budget.forUpload(MIB).bytes().isDirect()).isTrue();
        refused(Reason.BUSY, () -> budget.forUpload(1));
    }
}
