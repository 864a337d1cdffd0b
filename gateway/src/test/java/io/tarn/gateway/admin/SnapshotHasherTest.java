package io.tarn.gateway.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarn.gateway.protocol.Digests;
import io.tarn.gateway.testing.TestData;
import io.tarn.gateway.testing.TestGateway;
import io.tarn.metadata.proto.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SnapshotHasherTest {
    @RegisterExtension
    static final TestGateway tarn = new TestGateway();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSnapshotThatIsMadeAgainMeanwhileFailsAndRecordsNothingWrong(boolean withOtherBytes) {
        tarn.put("/k", "first");
        Snapshot first = take();
        long blob = tarn.store().namespace().keys().get(tarn.bucket(), "k").getBlob();
        tarn.store().namespace().snapshots().delete(first.getName(), false);
        if (withOtherBytes) {
            tarn.put("/k", "other");
        }
        take();
        assertThatThrownBy(() -> hasher(first, () -> {}).run(_ -> {})).hasMessageContaining("made again");
        assertThat(Digests.hex(tarn.store().namespace().blobs().sha256(blob).toByteArray()))
                .isIn("", Digests.sha256Hex("first".getBytes(UTF_8)));
    }

    @Test
    void readingStopsWithinAnObjectOnceTheClientIsGone() {
        tarn.request("PUT", "/k").body(TestData.bytes(4 << 20)).send().expect(200);
        AtomicInteger checks = new AtomicInteger();
        SnapshotHasher hasher = hasher(take(), () -> {
            if (checks.incrementAndGet() > 2) {
                throw new IllegalStateException("gone");
            }
        });
        assertThatThrownBy(() -> hasher.run(_ -> {})).hasMessage("gone");
        assertThat(hasher.progress().number("doneBytes")).isBetween(1L, 1L << 20);
    }

    @Test
    void itHashesThePlaintextAndNamesWhatOnlyACustomerCanRead() {
        String sse = "x-amz-server-side-encryption";
        tarn.request("PUT", "/a").header(sse, "aws:kms").body("text").send().expect(200);
        byte[] key = TestData.bytes(32);
        tarn.request("PUT", "/b")
                .header(sse + "-customer-algorithm", "AES256")
                .header(sse + "-customer-key", TestData.base64(key))
                .header(sse + "-customer-key-md5", TestData.base64(TestData.digest("MD5", key)))
                .body("text")
                .send()
                .expect(200);
        Snapshot both = take();
        assertThatThrownBy(() -> hasher(both, () -> {}).run(_ -> {})).hasMessageContainingAll("'b'", "SSE-C");

        tarn.store().namespace().snapshots().delete(both.getName(), false);
        tarn.request("DELETE", "/b").send().expect(204);
        List<String> digests = new ArrayList<>();
        hasher(take(), () -> {}).run(object -> digests.add(object.sha256()));
        assertThat(digests).containsExactly(Digests.sha256Hex("text".getBytes(UTF_8)));
    }

    private static Snapshot take() {
        return tarn.store().namespace().snapshots().create(tarn.bucket() + "--snap-v1", "someone", "");
    }

    private static SnapshotHasher hasher(Snapshot snapshot, Runnable checkClient) {
        return new SnapshotHasher(tarn.store(), snapshot, SnapshotHasher.Mode.REUSE, checkClient);
    }
}
