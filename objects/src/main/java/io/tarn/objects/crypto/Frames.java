package io.tarn.objects.crypto;

import static io.tarn.objects.crypto.Engine.TAG_BYTES;

import com.google.protobuf.ByteString;
import io.tarn.cache.Origin;
import io.tarn.cluster.StoreException;
import io.tarn.cluster.StoreException.Reason;
import java.nio.ByteBuffer;

/**
 * The ciphertext of one blob: frames of 16 KiB, each sealed with AES-256-GCM and followed by its tag.
 *
 * <p>The key is this blob's alone, and the nonce is the frame's number, so a frame opens only in its own place. The
 * last frame is always short, even if that leaves it empty. That marks the end, so that the blob cannot be cut, and the
 * writer needs no size in advance. An empty blob has no frames.
 */
public final class Frames {
    static final int PLAIN_BYTES = 16 << 10;
    static final int STORED_BYTES = PLAIN_BYTES + TAG_BYTES;

    // One read of the ciphertext covers any 256 KiB, with the empty frame after them.
    private static final int SPAN_FRAMES = 17;
    // 34 MiB of heap if all are needed at once.
    private static final Spans SPANS = new Spans(128, SPAN_FRAMES * STORED_BYTES + TAG_BYTES);

    private final Secret secret;
    private final ByteString salt;

    Frames(Secret secret, ByteString salt) {
        this.secret = secret;
        this.salt = salt;
    }

    /** What must be kept beside the data key to read these frames again. */
    public ByteString salt() {
        return salt;
    }

    public static long storedBytes(long size) {
        return size == 0 ? 0 : size + (size / PLAIN_BYTES + 1) * TAG_BYTES;
    }

    /** Where the frame that holds this offset starts. */
    public static long storedStart(long offset) {
        return offset / PLAIN_BYTES * STORED_BYTES;
    }

    /** Where the frames end that a read up to {@code end} needs. */
    public static long storedEnd(long size, long end) {
        return end == size ? storedBytes(size) : Math.min(storedBytes(size), storedStart(end + PLAIN_BYTES - 1));
    }

    /** Seals the next frame of {@code from}, which may overlap {@code to}. A short frame ends the blob. */
    void seal(long number, ByteBuffer from, ByteBuffer to) {
        int length = Math.min(PLAIN_BYTES, from.remaining());
        try (Engine engine = Engine.borrow()) {
            from.get(engine.plain, 0, length);
            engine.seal(secret.key, number, engine.plain, length, engine.sealed, 0);
            to.put(engine.sealed, 0, length + TAG_BYTES);
        }
    }

    /**
     * Fills the buffer with plaintext. No byte gets there before its frame has been authenticated.
     *
     * @param size of the whole plaintext
     */
    public void read(Origin stored, long size, long offset, ByteBuffer into) {
        byte[] span = SPANS.take();
        try {
            for (long from = offset; into.hasRemaining(); ) {
                long to = Math.min(from + into.remaining(), (from / PLAIN_BYTES + SPAN_FRAMES) * PLAIN_BYTES);
                int length = (int) (storedEnd(size, to) - storedStart(from));
                stored.read(storedStart(from), ByteBuffer.wrap(span, 0, length));
                open(span, length, from, into);
                from = to;
            }
        } finally {
            SPANS.give(span);
        }
    }

    private void open(byte[] span, int length, long offset, ByteBuffer into) {
        try (Engine engine = Engine.borrow()) {
            long number = offset / PLAIN_BYTES;
            int skip = (int) (offset % PLAIN_BYTES);
            for (int at = 0; at < length; at += STORED_BYTES, number++, skip = 0) {
                int frameBytes = Math.min(STORED_BYTES, length - at);
                if (!engine.open(secret.key, number, span, at, frameBytes, engine.plain)) {
                    throw new StoreException(
                            Reason.DATA_LOST, "The object's encrypted bytes were altered, in frame " + number + ".");
                }
                into.put(engine.plain, skip, Math.min(into.remaining(), frameBytes - TAG_BYTES - skip));
            }
        }
    }
}
