package io.tarn.cluster;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.cluster.StoreException.Reason;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.Test;

class StartupTest {
    private static void start(List<String> peers) {
        Iterator<Reason> failures = List.of(Reason.UNAVAILABLE, Reason.CONFLICT).iterator();
        Startup.untilAvailable(peers, () -> {
            Reason reason = failures.next();
            throw new StoreException(reason, reason.name());
        });
    }

    @Test
    void waitsOnlyForWhatOtherHostsMayBringBack() {
        assertThatThrownBy(() -> start(List.of("a"))).hasMessage("CONFLICT");
        assertThatThrownBy(() -> start(List.of())).hasMessage("UNAVAILABLE");
    }
}
