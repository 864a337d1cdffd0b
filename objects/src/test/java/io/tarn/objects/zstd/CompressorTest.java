package io.tarn.objects.zstd;

import static io.tarn.objects.zstd.Compression.FRAME_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import io.tarn.cluster.StoreException;
import io.tarn.metadata.proto.Compressed;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;

class CompressorTest {
    private final Random random = new Random(1);
    private final AtomicLong bytesRead = new AtomicLong();

    private static final class Blob {
        byte[] bytes;
        Compressed row;
        int size;
    }

    private byte[] content(int size, double shareOfNoise) {
        byte[] bytes = new byte[size];
        random.nextBytes(bytes);
        for (int at = 0; at < size; at += FRAME_BYTES) {
            int mask = random.nextDouble() < shareOfNoise ? 0xFF : random.nextInt(32);
            for (int i = at; i < Math.min(size, at + FRAME_BYTES); i++) {
                bytes[i] = (byte) (bytes[i] & mask);
            }
        }
        return bytes;
    }

    private static Blob compress(byte[] original, long mostBytes, IntSupplier bufferBytes) {
        ByteBuffer rest = ByteBuffer.wrap(original);
        Compressor compressor = new Compressor(
                into -> {
                    int count = Math.min(rest.remaining(), into.remaining());
                    into.put(original, rest.position(), count);
                    rest.position(rest.position() + count);
                },
                mostBytes);
        ByteArrayOutputStream stored = new ByteArrayOutputStream();
        ByteBuffer buffer;
        do {
            buffer = ByteBuffer.allocate(bufferBytes.getAsInt());
            compressor.fill(buffer);
            stored.write(buffer.array(), 0, buffer.position());
        } while (!buffer.hasRemaining());
        Blob blob = new Blob();
        blob.bytes = stored.toByteArray();
        blob.row = compressor.result();
        blob.size = original.length;
        return blob;
    }

    private static Blob compress(byte[] original) {
        return compress(original, original.length, () -> 1 << 20);
    }

    private byte[] read(Blob blob, int from, int to) {
        ByteBuffer into = ByteBuffer.allocate(to - from);
        new Decompressor(blob.row, blob.size, to, (offset, stored) -> {
                    bytesRead.addAndGet(stored.remaining());
                    stored.put(blob.bytes, Math.toIntExact(offset), stored.remaining());
                })
                .read(from, into);
        return into.array();
    }

    @Test
    void anyRangeReadsBackWhateverTheSizesOfBuffers() {
        int[] frames = {0, 1, 2, 15, 16, 17, 40};
        for (int round = 0; round < 120; round++) {
            int size = round == 0
                    ? 300 * FRAME_BYTES
                    : Math.max(
                            0,
                            frames[round % frames.length] * FRAME_BYTES
                                    + random.nextInt(-1, 2)
                                    + (random.nextBoolean() ? 0 : random.nextInt(FRAME_BYTES)));
            byte[] original = content(size, 0.2);
            long mostBytes = random.nextBoolean() ? size : size + random.nextLong(1L << random.nextInt(32));
            Blob blob = compress(original, mostBytes, () -> 1 + random.nextInt(1 << random.nextInt(21)));
            assertThat((long) blob.bytes.length).isLessThanOrEqualTo(Compression.mostBytes(size));
            if (blob.row == null) {
                assertThat(blob.bytes).isEqualTo(original);
                continue;
            }
            assertThat(size - blob.row.getSavedBytes()).isEqualTo(blob.bytes.length);
            assertThat(Arrays.mismatch(read(blob, 0, size), original)).isEqualTo(-1);
            int from = random.nextInt(size);
            int to = random.nextInt(from, size) + 1;
            assertThat(Arrays.mismatch(read(blob, from, to), Arrays.copyOfRange(original, from, to)))
                    .isEqualTo(-1);
        }
    }

    @Test
    void noiseIsStoredAsItIsAndTextAfterItIsFound() {
        byte[] noise = content(5 << 20, 1);
        Blob blob = compress(noise);
        assertThat(blob.row).isNull();
        assertThat(Arrays.equals(blob.bytes, noise)).isTrue();
        assertThat(compress(Arrays.copyOf(noise, 10 << 20)).bytes.length).isLessThan((7 << 20) + FRAME_BYTES);
    }

    @Test
    void aShortRangeOfALongBlobReadsOneFrameAndTwoEntries() {
        byte[] original = content(20 << 20, 0);
        Blob blob = compress(original);
        assertThat(blob.row.getSerializedSize()).isLessThan(10);
        int from = (11 << 20) + 5;
        assertThat(read(blob, from, from + 100)).isEqualTo(Arrays.copyOfRange(original, from, from + 100));
        assertThat(bytesRead.get()).isLessThan(FRAME_BYTES);
    }

    @Test
    void theFormatIsPlainZstdAndABigEndianTable() {
        Blob blob = compress(new byte[17 * FRAME_BYTES]);
        int tableStart = blob.bytes.length - 17 * Long.BYTES;
        ByteBuffer stored = ByteBuffer.wrap(blob.bytes);
        assertThat(stored.getLong(blob.bytes.length - Long.BYTES)).isEqualTo(tableStart);
        assertThat(Zstd.decompress(Arrays.copyOf(blob.bytes, (int) stored.getLong(tableStart)), FRAME_BYTES))
                .isEqualTo(new byte[FRAME_BYTES]);

        blob.row = blob.row.toBuilder().setFormat(2).build();
        assertThatThrownBy(() -> read(blob, 0, 1)).hasMessageContaining("format 2");
    }

    @Test
    void alteredBytesAreNamedAndNeverCrashTheReader() {
        Blob blob = compress(content(20 * FRAME_BYTES, 0));
        int refusals = 0;
        for (int round = 0; round < 300; round++) {
            int at = blob.bytes.length - 1 - random.nextInt(round % 2 == 0 ? 20 * Long.BYTES : blob.bytes.length);
            byte before = blob.bytes[at];
            blob.bytes[at] = (byte) random.nextInt();
            try {
                read(blob, 0, blob.size);
            } catch (StoreException e) {
                assertThat(e.reason()).isEqualTo(StoreException.Reason.DATA_LOST);
                refusals++;
            }
            blob.bytes[at] = before;
        }
        assertThat(refusals).isGreaterThan(100);
    }
}
