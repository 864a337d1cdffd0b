package io.tarn.objects;

import io.tarn.cache.CacheGroup.Source;
import io.tarn.cluster.Pacer;
import io.tarn.objects.BatchLayout.Sample;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Many samples as one tar. Its layout is known before any is read, so several chunks are filled at once, each by one
 * thread that reads its samples straight into it.
 */
public final class BatchReader implements AutoCloseable {
    private static final int CHUNKS_AHEAD = 8;
    // So that even a short batch keeps a disk's queue busy.
    private static final int COLD_READS_A_CHUNK = 16;

    /** After a failure the chunk holds the steps before it. */
    private record Filled(Chunk chunk, @Nullable RuntimeException failure) {}

    private final List<Sample> samples;
    private final MemoryBudget memory;
    private final Pacer pacer;
    private final Runnable onClose;
    private final Queue<CompletableFuture<Filled>> filling = new ArrayDeque<>();
    private BatchLayout unstarted;
    private boolean begun;
    private @Nullable RuntimeException failure;

    BatchReader(List<Sample> samples, MemoryBudget memory, Pacer pacer, Runnable onClose) {
        this.samples = samples;
        this.memory = memory;
        this.pacer = pacer;
        this.onClose = onClose;
        this.unstarted = new BatchLayout(samples);
    }

    public long length() {
        return BatchLayout.length(samples);
    }

    public int missing() {
        return count(samples, sample -> sample.content() == null);
    }

    /** How many blobs it keeps track of, which is what its memory grows with. */
    public int pieceCount() {
        return samples.stream()
                .mapToInt(sample -> sample.content() == null
                        ? 1
                        : Math.max(1, sample.content().pieceCount()))
                .sum();
    }

    /** As {@link ObjectReader#cacheSource}, for all samples. */
    public String cacheSource() {
        return samples.stream()
                .map(Sample::content)
                .filter(Objects::nonNull)
                .map(Content::source)
                .reduce(Source.HIT, Source::and)
                .toString();
    }

    static int count(List<Sample> samples, boolean hits) {
        return count(
                samples, sample -> sample.content() != null && (sample.content().source() != Source.MISS) == hits);
    }

    private static int count(List<Sample> samples, Predicate<Sample> test) {
        return (int) samples.stream().filter(test).count();
    }

    /**
     * The next bytes, or null at the end. The caller closes the chunk. When a sample cannot be read, either nothing has
     * been returned or what was returned ends inside that sample, and then this throws.
     */
    public @Nullable Chunk next() {
        if (failure != null) {
            throw failure;
        }
        pacer.noteClient();
        startMore();
        if (filling.isEmpty()) {
            return null;
        }
        Filled filled = filling.remove().join();
        failure = filled.failure();
        if (failure != null && !(begun && filled.chunk().bytes().hasRemaining())) {
            filled.chunk().close();
            throw failure;
        }
        begun = true;
        return filled.chunk();
    }

    private void startMore() {
        while (!unstarted.isAtEnd() && filling.size() < CHUNKS_AHEAD) {
            BatchLayout start = unstarted;
            BatchLayout end = start.copy();
            int bytes = end.skipChunk(COLD_READS_A_CHUNK);
            // To wait for memory while holding some could deadlock with other batches.
            Chunk chunk = filling.isEmpty() ? memory.forRead(bytes) : memory.spare(bytes);
            if (chunk == null) {
                return;
            }
            unstarted = end;
            filling.add(
                    filling.isEmpty() && end.isAtEnd()
                            ? CompletableFuture.completedFuture(fill(start, chunk))
                            : CompletableFuture.supplyAsync(() -> fill(start, chunk), Thread::startVirtualThread));
        }
    }

    private static Filled fill(BatchLayout layout, Chunk chunk) {
        ByteBuffer bytes = chunk.bytes();
        try {
            while (bytes.hasRemaining()) {
                layout.writeStep(bytes);
            }
            return new Filled(chunk, null);
        } catch (RuntimeException e) {
            return new Filled(chunk, e);
        } finally {
            bytes.flip();
        }
    }

    @Override
    public void close() {
        while (!filling.isEmpty()) {
            filling.remove().join().chunk().close();
        }
        onClose.run();
    }
}
