package io.tarn.placement;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class DiskThreadsTest {
    @Test
    @SuppressWarnings("ThreadPriorityCheck") // Yielding is how a read waits for a core.
    void aReadThatQueuesForACoreDoesNotMakeItsDiskHung() throws InterruptedException {
        CompletableFuture<Void> begun = new CompletableFuture<>();
        CompletableFuture<Void> hasCore = new CompletableFuture<>();
        CompletableFuture<Void> diskAnswers = new CompletableFuture<>();
        try (DiskThreads disk = new DiskThreads()) {
            Thread reader = Thread.startVirtualThread(() -> {
                try (var _ = disk.watch()) {
                    begun.complete(null);
                    while (!hasCore.isDone()) Thread.yield();
                    diskAnswers.join();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            begun.join();
            long patience = DiskThreads.PATIENCE.toNanos();
            disk.look(0);
            disk.look(patience);
            boolean hungWhileQueueing = disk.isHung();

            hasCore.complete(null);
            TestCluster.await(() -> reader.getState() == Thread.State.WAITING);
            disk.look(2 * patience);
            boolean hungWhileWaiting = disk.isHung();
            diskAnswers.complete(null);
            reader.join();

            assertThat(hungWhileQueueing).isFalse();
            assertThat(hungWhileWaiting).isTrue();
        }
    }
}
