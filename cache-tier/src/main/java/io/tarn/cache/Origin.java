package io.tarn.cache;

import java.nio.ByteBuffer;

/** Where one blob's bytes come from on a miss. May be called by several threads at once. */
@FunctionalInterface
public interface Origin {
    /** Fills the rest of a direct buffer and advances its position, or throws. */
    void read(long offset, ByteBuffer into);
}
