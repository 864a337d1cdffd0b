package io.tarn.objects.crypto;

import static io.tarn.objects.crypto.Engine.TAG_BYTES;
import static io.tarn.objects.crypto.Frames.PLAIN_BYTES;
import static io.tarn.objects.crypto.Frames.STORED_BYTES;

import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * Encrypts an upload within the buffer that goes to the disks, so that it needs no second one. The plaintext of as many
 * frames as fit is read to the buffer's far end, and each is sealed towards the front, where it can only overwrite what
 * has been sealed already. A frame that straddles two buffers waits in a small one.
 */
public final class Sealer {
    private final Consumer<ByteBuffer> plaintext;
    private final Frames frames;
    private final long mostBytes;
    private ByteBuffer straddling = ByteBuffer.allocate(0);
    private long sealedFrames;
    private boolean ended;

    /** @param plaintext fills a buffer, unless it has come to its end */
    public Sealer(Consumer<ByteBuffer> plaintext, long mostBytes, Frames frames) {
        this.plaintext = plaintext;
        this.mostBytes = mostBytes;
        this.frames = frames;
    }

    /** Fills the buffer with ciphertext, unless that ends first. */
    public void fill(ByteBuffer into) {
        while (into.hasRemaining() && (!ended || straddling.hasRemaining())) {
            advance(into);
        }
    }

    private void advance(ByteBuffer into) {
        if (!straddling.hasRemaining()) {
            if (into.remaining() >= STORED_BYTES) {
                seal(into, into.remaining() / STORED_BYTES);
            } else {
                long left = mostBytes - sealedFrames * PLAIN_BYTES;
                // One byte more than can come, so that the end shows.
                straddling = ByteBuffer.allocate((int) Math.min(PLAIN_BYTES, left + 1) + TAG_BYTES);
                seal(straddling, 1);
                straddling.flip();
            }
        }
        int count = Math.min(straddling.remaining(), into.remaining());
        into.put(straddling.slice(straddling.position(), count));
        straddling.position(straddling.position() + count);
    }

    private void seal(ByteBuffer into, int frameCount) {
        int tagBytes = frameCount * TAG_BYTES;
        ByteBuffer plain =
                into.slice(into.position() + tagBytes, Math.min(frameCount * PLAIN_BYTES, into.remaining() - tagBytes));
        plaintext.accept(plain);
        ended = plain.hasRemaining();
        plain.flip();
        while (plain.remaining() >= PLAIN_BYTES) {
            frames.seal(sealedFrames++, plain, into);
        }
        if (ended && (sealedFrames > 0 || plain.hasRemaining())) {
            frames.seal(sealedFrames++, plain, into);
        }
    }
}
