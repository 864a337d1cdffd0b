package io.tarn.placement;

import java.nio.ByteBuffer;
import java.util.List;

/**
 * One stream of bytes on its way into containers, used by one thread at a time. Buffers are consumed from position to
 * limit, and may be reused on return. After any failure only {@link #close} may be called.
 */
public interface Upload extends AutoCloseable {
    /** What {@link #append} takes: as many whole stripes as fit in 1 MiB. */
    int unitBytes();

    /** Takes exactly {@link #unitBytes} bytes. */
    void append(ByteBuffer unit);

    /** Takes the last bytes, at most one unit, and returns where everything is once every shard is synced. */
    List<Extent> finish(ByteBuffer rest);

    /** Lets the containers be sealed, so call it only after committing the extents or giving up on them. */
    @Override
    void close();
}
