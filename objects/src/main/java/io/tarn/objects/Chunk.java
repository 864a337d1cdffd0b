package io.tarn.objects;

import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;

/** Bytes in a direct buffer that is lent until {@link #close}, which any thread may call, and more than once. */
public final class Chunk implements AutoCloseable {
    private final ByteBuffer bytes;
    private final Runnable giveBack;
    private final AtomicBoolean closed = new AtomicBoolean();

    Chunk(ByteBuffer bytes, Runnable giveBack) {
        this.bytes = bytes;
        this.giveBack = giveBack;
    }

    public ByteBuffer bytes() {
        return bytes;
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            giveBack.run();
        }
    }
}
