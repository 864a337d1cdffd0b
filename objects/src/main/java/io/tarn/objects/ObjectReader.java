package io.tarn.objects;

import io.tarn.metadata.proto.StoredObject;
import java.nio.ByteBuffer;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A range of one object, as it was when opened. It stays readable until closed, even if the object is deleted. */
public final class ObjectReader implements ByteSource, AutoCloseable {
    private final StoredObject object;
    private final Content content;
    private final MemoryBudget memory;
    private final LongConsumer beforeRead;
    private final Runnable onClose;
    private IntConsumer pace = _ -> {};
    private long position;

    /** @param beforeRead is told where in the object each read will end */
    ObjectReader(StoredObject object, Content content, MemoryBudget memory, LongConsumer beforeRead, Runnable onClose) {
        this.object = object;
        this.content = content;
        this.memory = memory;
        this.beforeRead = beforeRead;
        this.onClose = onClose;
        this.position = content.range().offset();
    }

    public StoredObject object() {
        return object;
    }

    public ByteRange range() {
        return content.range();
    }

    /** From now on each read first tells its length to {@code pace}, which may wait. */
    public ObjectReader pacedBy(IntConsumer pace) {
        this.pace = pace;
        return this;
    }

    public long remaining() {
        return range().end() - position;
    }

    /** {@code hit}, {@code peer} or {@code miss}: the farthest that the range was when opened, or has been read from. */
    public String cacheSource() {
        return content.source().toString();
    }

    /** The next bytes, checksummed, or null at the end. The caller closes the chunk, before or after this reader. */
    public @Nullable Chunk next() {
        if (remaining() == 0) {
            return null;
        }
        Chunk chunk = memory.forStream(remaining());
        try {
            read(chunk.bytes());
            chunk.bytes().flip();
            return chunk;
        } catch (RuntimeException e) {
            chunk.close();
            throw e;
        }
    }

    /** Fills a direct buffer, as far as the range goes. */
    @Override
    public int read(ByteBuffer into) {
        if (remaining() == 0) {
            return -1;
        }
        int count = (int) Math.min(into.remaining(), remaining());
        pace.accept(count);
        beforeRead.accept(position + count);
        content.read(position, count, into);
        position += count;
        return count;
    }

    @Override
    public void close() {
        onClose.run();
    }
}
