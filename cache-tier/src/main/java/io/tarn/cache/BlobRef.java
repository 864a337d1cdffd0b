package io.tarn.cache;

import java.util.Iterator;
import java.util.Objects;

/** Bytes that never change, under an ID that is never reused. */
public record BlobRef(long id, long size) {
    public BlobRef {
        if (size < 0 || size / ChunkFormat.CHUNK_BYTES >= Integer.MAX_VALUE) {
            throw new IllegalArgumentException("A blob cannot have " + size + " bytes");
        }
    }

    /** The chunks that hold a range of the blob. */
    Iterable<Chunk> chunks(long offset, long length) {
        Objects.checkFromIndexSize(offset, length, size);
        return () -> new Iterator<>() {
            private long position = offset;

            @Override
            public boolean hasNext() {
                return position < offset + length;
            }

            @Override
            public Chunk next() {
                int index = (int) (position / ChunkFormat.CHUNK_BYTES);
                long start = (long) index * ChunkFormat.CHUNK_BYTES;
                position = start + ChunkFormat.CHUNK_BYTES;
                return new Chunk(id, index, (int) (Math.min(size, position) - start));
            }
        };
    }

    Iterable<Chunk> chunks() {
        return chunks(0, size);
    }
}
