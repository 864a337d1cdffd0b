package io.tarn.gateway.payload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.auth.Caller;
import io.tarn.gateway.protocol.S3Error;
import io.tarn.gateway.protocol.S3Exception;
import io.tarn.gateway.protocol.S3Request;
import io.tarn.gateway.testing.ParsedRequests;
import io.tarn.objects.ByteSource;
import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentBudgetTest {
    private static final int LARGEST = 8 << 20;

    private final HeapBudget budget = Payload.newDocumentBudget(Duration.ofMillis(1));

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void largeDocumentsTakeTurnsWhileSmallOnesPass(boolean declared) {
        try (HeapBudget.Share first = budget.emptyShare()) {
            assertThat(zeros(LARGEST, declared).readDocument(first)).hasSize(LARGEST);
            assertThatThrownBy(() -> read(LARGEST, declared))
                    .isInstanceOfSatisfying(
                            S3Exception.class, e -> assertThat(e.error()).isEqualTo(S3Error.SlowDown));
            assertThat(read(100_000, declared)).hasSize(100_000);
        }
        assertThat(read(LARGEST, declared)).hasSize(LARGEST);
    }

    private byte[] read(int size, boolean declared) {
        try (HeapBudget.Share share = budget.emptyShare()) {
            return zeros(size, declared).readDocument(share);
        }
    }

    private static Payload zeros(int size, boolean declared) {
        S3Request request = ParsedRequests.parse("POST /bucket?delete HTTP/1.1\r\nHost: localhost\r\n"
                + (declared ? "Content-Length: " + size + "\r\n" : "") + "\r\n");
        int[] left = {size};
        ByteSource wire = into -> {
            int count = Math.min(left[0], into.remaining());
            left[0] -= count;
            into.put(new byte[count]);
            return count == 0 ? -1 : count;
        };
        return new Payload(request, Caller.root("root"), wire, null);
    }
}
