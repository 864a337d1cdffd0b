package io.tarn.objects.zstd;

import static io.tarn.objects.zstd.Compression.FRAME_BYTES;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import com.github.luben.zstd.ZstdException;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Lends zstd's contexts, with room for a frame. Nobody blocks while holding one, so there are about as many as cores. */
final class Codec implements AutoCloseable {
    // On frames this small, higher levels cost far more time than they save space.
    private static final int LEVEL = 1;
    private static final Deque<Codec> IDLE = new ConcurrentLinkedDeque<>();

    final byte[] plain = new byte[FRAME_BYTES];
    final byte[] packed = new byte[(int) Zstd.compressBound(FRAME_BYTES)];

    private final ZstdCompressCtx compressor = new ZstdCompressCtx().setLevel(LEVEL);
    private final ZstdDecompressCtx decompressor = new ZstdDecompressCtx();

    static Codec borrow() {
        Codec idle = IDLE.pollFirst();
        return idle == null ? new Codec() : idle;
    }

    /** From {@link #plain} to {@link #packed}. Returns the new length. */
    int compress(int length) {
        return compressor.compressByteArray(packed, 0, packed.length, plain, 0, length);
    }

    /** Into {@link #plain}. Returns the new length, or -1 if these bytes are no frame that fits there. */
    int decompress(byte[] from, int at, int length) {
        try {
            return decompressor.decompressByteArray(plain, 0, plain.length, from, at, length);
        } catch (ZstdException _) {
            return -1;
        }
    }

    @Override
    public void close() {
        IDLE.addFirst(this);
    }
}
