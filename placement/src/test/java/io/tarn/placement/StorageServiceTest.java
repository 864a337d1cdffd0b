package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.ByteString;
import io.tarn.cluster.StoreException.Reason;
import io.tarn.cluster.net.Network;
import io.tarn.ec.Scheme;
import io.tarn.placement.wire.Read;
import io.tarn.placement.wire.Target;
import io.tarn.placement.wire.Write;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Messages that are late, repeated, misaddressed or too many, for the one shard of an open container. */
class StorageServiceTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final String HOST = TestCluster.address(0);
    private static final Target TARGET = Target.newBuilder()
            .setStoreHigh(1)
            .setStoreLow(2)
            .setNode(1)
            .setContainer(1)
            .build();

    private TestCluster cluster;
    private TestStore host;
    private Network caller;

    @BeforeEach
    void start(@TempDir Path dir) {
        cluster = new TestCluster(dir, 1, new Scheme(1, 0), 1, TestCluster::quicken);
        host = cluster.get(0);
        host.put(10);
        caller = cluster.network.join("caller:1");
    }

    @AfterEach
    void stop() {
        caller.close();
        cluster.close();
    }

    /** Call n writes page n + 1. */
    private static Write.Builder call(int sequence) {
        return Write.newBuilder()
                .setTarget(TARGET)
                .setWriter(7)
                .setSequence(sequence)
                .setPosition((sequence + 1L) * Page.BYTES)
                .setPages(ByteString.copyFrom(new byte[Page.BYTES]));
    }

    private void send(Write.Builder write) {
        caller.call(HOST, StorageService.WRITE, write.build(), TIMEOUT);
    }

    private void assertRefused(Reason reason, Write.Builder write) {
        TestStore.assertRefused(reason, () -> send(write));
    }

    @Test
    void aNodeThatRestartedDoesNotSyncWhatCameBefore() {
        send(call(0));
        host.restart();
        assertRefused(Reason.CONFLICT, call(1).clearPages().setSync(true));
        assertRefused(Reason.CONFLICT, call(1).setSync(true));
    }

    @Test
    void callsOutOfTurnAreRefused() throws IOException {
        send(call(0));
        send(call(1));
        assertRefused(Reason.CONFLICT, call(0));
        assertRefused(Reason.CONFLICT, call(1));
        assertRefused(Reason.CONFLICT, call(3).setSync(true));
        assertRefused(Reason.CONFLICT, call(2).setTarget(TARGET.toBuilder().setContainer(2)));
        assertThat(host.bytesOnDisk()).isEqualTo(3 * Page.BYTES);

        send(call(2).setSync(true));
    }

    @Test
    void aFirstWriteThatArrivesAfterDeletionAndARestartLeavesNoFile() throws IOException {
        host.retireAll();
        cluster.maintainUntil(() -> host.placement.stats().containers() == 0
                && host.folder(0).toFile().list((_, name) -> name.endsWith(".shard")).length == 0);
        host.restart();

        assertRefused(Reason.CONFLICT, call(0).setSync(true));
        assertThat(host.shardFiles()).isEmpty();
    }

    @Test
    void callsAreChecked() throws IOException {
        assertThatThrownBy(() -> send(call(0).setTarget(TARGET.toBuilder().setStoreLow(3))))
                .hasMessageContaining("serves store " + host.id);
        assertThatThrownBy(() -> send(call(0).setTarget(TARGET.toBuilder().setNode(2))))
                .hasMessageContaining("node 2 is not among");
        assertRefused(Reason.INVALID_ARGUMENT, call(0).setPosition(1));
        assertRefused(Reason.INVALID_ARGUMENT, call(0).setPosition(-Page.BYTES));
        assertRefused(Reason.INVALID_ARGUMENT, call(0).setPages(ByteString.copyFromUtf8("short")));
        for (int length : new int[] {-1, StorageService.LARGEST_CALL_BYTES + 1}) {
            Read read = Read.newBuilder().setTarget(TARGET).setLength(length).build();
            TestStore.assertRefused(
                    Reason.INVALID_ARGUMENT, () -> caller.call(HOST, StorageService.READ, read, TIMEOUT));
        }
        assertThat(host.bytesOnDisk()).isEqualTo(Page.BYTES);
    }

    @Test
    void aFullDiskRefusesForItself() {
        host.nodes.getFirst().freeBytes = 1 << 20;
        // The last look at the disk is trusted for a moment.
        TestCluster.await(() -> catchThrowable(() -> host.put(2 << 20)) != null);
        TestStore.assertRefused(Reason.STORAGE_FULL, () -> host.put(2 << 20));
        assertRefused(Reason.STORAGE_FULL, call(0));
    }

    @Test
    void callsPastTheMemoryBoundAreRefusedUntilOthersEnd() {
        Read read = Read.newBuilder()
                .setTarget(TARGET)
                .setLength(StorageService.LARGEST_CALL_BYTES)
                .build();
        CompletableFuture<Void> resume = new CompletableFuture<>();
        host.nodes.getFirst().beforeRead = resume::join;
        List<CompletableFuture<Reason>> calls = Stream.generate(() -> caller.send(
                                HOST, StorageService.READ, read, TIMEOUT)
                        .handle((_, failure) ->
                                failure == null ? null : Peers.refusal(failure).reason()))
                .limit(StorageService.BYTES_IN_FLIGHT / read.getLength() + 1)
                .toList();
        Object first =
                CompletableFuture.anyOf(calls.toArray(CompletableFuture[]::new)).join();
        resume.complete(null);

        assertThat(first).isEqualTo(Reason.BUSY);
        assertThat(calls.stream().map(CompletableFuture::join)).containsOnlyOnce(Reason.BUSY);
        assertThat(caller.call(HOST, StorageService.READ, read, TIMEOUT).getValue())
                .hasSize(Page.BYTES);
    }
}
