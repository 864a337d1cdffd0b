package io.tarn.cache;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarn.cache.Policy.Candidate;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A crowd before a writer that is stuck. Each thread that waits holds a chunk, and the heap has room for few. */
class WriterTest {
    private static final int CROWD = 1000;
    private static final byte[] STORED = new byte[ChunkFormat.STORED_CHUNK_BYTES];

    private final Simulator cache = new Simulator(1 << 30);
    private final Faults faults = new Faults();
    private final Writer writer =
            new Writer(cache.log, new SegmentFiles(List.of(), CacheFixture.STORE, faults), faults);
    private final CompletableFuture<Boolean> gate = new CompletableFuture<>();
    private List<Thread> crowd = List.of();

    @BeforeEach
    void blockTheWriter() {
        writer.restore(_ -> true).join();
        var _ = writer.submit(gate::join);
    }

    @AfterEach
    void close() throws InterruptedException {
        gate.complete(true);
        for (Thread thread : crowd) thread.join();
        writer.close();
        cache.close();
    }

    private void start(Consumer<Candidate> work) {
        crowd = IntStream.range(0, CROWD)
                .mapToObj(blob -> cache.policy.demand(new Chunk(blob, 0, ChunkFormat.CHUNK_BYTES), 0))
                .map(candidate -> Thread.startVirtualThread(() -> work.accept(candidate)))
                .toList();
    }

    private long count(Thread.State state) {
        return crowd.stream().filter(thread -> thread.getState() == state).count();
    }

    @Test
    void warmUpsFetchOnlyWhatThereIsRoomFor() throws InterruptedException {
        AtomicInteger fetched = new AtomicInteger();
        start(candidate -> {
            var _ = writer.put(candidate, () -> {
                fetched.incrementAndGet();
                return STORED;
            });
        });
        while (count(Thread.State.TERMINATED) + count(Thread.State.WAITING) < CROWD) Thread.sleep(1);
        assertThat(fetched).hasValueLessThanOrEqualTo(320);
    }

    @Test
    void fewReadersPauseAtOnce() throws InterruptedException {
        start(candidate -> writer.offer(candidate, STORED));
        while (count(Thread.State.TERMINATED) < CROWD) {
            // 128, and as many again may change places during the count.
            assertThat(count(Thread.State.TIMED_WAITING)).isLessThanOrEqualTo(256);
            Thread.sleep(1);
        }
    }
}
