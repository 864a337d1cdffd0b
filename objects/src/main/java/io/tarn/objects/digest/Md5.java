package io.tarn.objects.digest;

import java.nio.ByteBuffer;

/** The MD5 of one upload, for one thread at a time. */
public interface Md5 extends AutoCloseable {
    /** One that shares no vector lanes, and need not be closed. */
    static Md5 plain() {
        return new JdkMd5(() -> {});
    }

    /**
     * Hashes the remaining bytes and leaves the position unchanged. May block for a few milliseconds, during which
     * another thread may read the buffer, so it must not come from a confined arena.
     */
    void update(ByteBuffer data);

    /** Ends the stream and returns its 16-byte hash. Call it once. */
    byte[] digest();

    @Override
    void close();
}
