package io.tarn.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.UUID;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ChunkFormatTest {
    private final ChunkFormat format = new ChunkFormat(new UUID(1, 2));

    @Property(tries = 300, seed = "1")
    void rangeNeedsOnlyItsBlocksAndAllOfThemIntact(
            @ForAll long blob,
            @ForAll @IntRange(min = 1, max = ChunkFormat.CHUNK_BYTES) int length,
            @ForAll int start,
            @ForAll int span,
            @ForAll int flipped) {
        int from = Math.floorMod(start, length);
        int to = from + 1 + Math.floorMod(span, length - from);
        Chunk chunk = new Chunk(blob, 0, length);
        ByteBuffer plain = Backend.bytes(new BlobRef(blob, length), 0, length);
        int skipped = ChunkFormat.storedStart(from);
        ByteBuffer stored =
                ByteBuffer.wrap(format.encode(chunk, plain)).slice(skipped, ChunkFormat.storedEnd(chunk, to) - skipped);
        ByteBuffer into = ByteBuffer.allocate(to - from);

        assertThat(format.decode(chunk, stored, skipped, from, to, into)).isTrue();
        assertThat(into.flip()).isEqualTo(plain.slice(from, to - from));
        assertThat(format.decode(new Chunk(blob + 1, 0, length), stored, skipped, from, to, into))
                .isFalse();
        assertThat(new ChunkFormat(new UUID(1, 3)).decode(chunk, stored, skipped, from, to, into))
                .isFalse();
        int at = Math.floorMod(flipped, stored.limit());
        stored.put(at, (byte) ~stored.get(at));
        assertThat(format.decode(chunk, stored, skipped, from, to, into)).isFalse();
        assertThat(into.position()).isZero();
    }
}
