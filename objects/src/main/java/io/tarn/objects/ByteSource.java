package io.tarn.objects;

import java.nio.ByteBuffer;

/** Bytes on their way in. Whatever it throws reaches the caller of {@link Staging#stage}. */
@FunctionalInterface
public interface ByteSource {
    /** Waits for at least one byte and puts as many as it has and as fit. Returns how many, or -1 at the end. */
    int read(ByteBuffer into);
}
