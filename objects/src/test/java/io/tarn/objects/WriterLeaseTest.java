package io.tarn.objects;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cluster.Group;
import io.tarn.metadata.Namespace;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class WriterLeaseTest {
    private static final Duration RENEWAL = Duration.ofMillis(100);

    @Test
    @Timeout(60)
    void endsASilentWritersLeaseButNotRightAfterAnOutage(@TempDir Path dir) throws Exception {
        try (Namespace namespace = Namespace.open(Group.alone("namespace", dir))) {
            WriterLease own = new WriterLease(() -> namespace, "own", RENEWAL);
            long silent = namespace.leases().take("other");
            while (namespace.leases().isHeld(silent)) {
                own.keep(() -> {});
                Thread.sleep(10);
            }

            long cutOff = namespace.leases().take("other");
            Thread.sleep(RENEWAL.multipliedBy(5));
            own.keep(() -> {});
            assertThat(namespace.leases().isHeld(cutOff)).isTrue();
        }
    }
}
