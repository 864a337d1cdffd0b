package io.tarn.objects.digest;

import static io.tarn.objects.digest.ScalarMd5.BLOCK_BYTES;
import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.nio.ByteBuffer;

/** An MD5 whose long runs of whole blocks are hashed in batches with those of other streams. */
final class LaneMd5 implements Md5 {
    /** Bounds how long a batch holds up its other members. */
    private static final int MAX_JOB_BYTES = 1 << 20;

    private final Md5Batcher batcher;
    private final Runnable onClose;
    private final int[] state = ScalarMd5.initialState();

    /** The bytes since the last whole block, with room for the padding. */
    private final ByteBuffer partial = ByteBuffer.allocate(2 * BLOCK_BYTES).order(LITTLE_ENDIAN);

    private long totalBytes;

    LaneMd5(Md5Batcher batcher, Runnable onClose) {
        this.batcher = batcher;
        this.onClose = onClose;
    }

    @Override
    public void update(ByteBuffer data) {
        ByteBuffer rest = data.slice();
        totalBytes += rest.remaining();
        while (rest.hasRemaining()) {
            if (partial.position() > 0 || rest.remaining() < BLOCK_BYTES) {
                partial.put(take(rest, Math.min(rest.remaining(), BLOCK_BYTES - partial.position())));
                hashPartial();
            } else {
                batcher.hash(state, take(rest, Math.min(rest.remaining(), MAX_JOB_BYTES) & -BLOCK_BYTES));
            }
        }
    }

    @Override
    public byte[] digest() {
        partial.put((byte) 0x80);
        while (partial.position() % BLOCK_BYTES != BLOCK_BYTES - Long.BYTES) {
            partial.put((byte) 0);
        }
        partial.putLong(totalBytes * Byte.SIZE);
        hashPartial();
        byte[] digest = new byte[state.length * Integer.BYTES];
        ByteBuffer.wrap(digest).order(LITTLE_ENDIAN).asIntBuffer().put(state);
        return digest;
    }

    @Override
    public void close() {
        onClose.run();
    }

    private void hashPartial() {
        ScalarMd5.hash(state, partial.flip());
        partial.compact();
    }

    private static ByteBuffer take(ByteBuffer from, int length) {
        ByteBuffer taken = from.slice(from.position(), length).order(LITTLE_ENDIAN);
        from.position(from.position() + length);
        return taken;
    }
}
