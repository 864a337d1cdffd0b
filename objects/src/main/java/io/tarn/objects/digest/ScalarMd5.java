package io.tarn.objects.digest;

import static java.lang.Integer.rotateLeft;

import java.nio.ByteBuffer;
import java.util.stream.IntStream;

/**
 * MD5's block function (RFC 1321) for one stream. The JDK's hides its state, so a stream that began there could not move
 * to the vector lanes and back. Each step waits for the one before, so sums are ordered to use the newest word last.
 */
final class ScalarMd5 {
    static final int BLOCK_BYTES = 64;
    static final int BLOCK_WORDS = 16;
    static final int STEPS = 64;

    private static final int CHUNK_BYTES = 2048;

    /** The constant that each step adds. */
    static final int[] SINES = IntStream.rangeClosed(1, STEPS)
            .map(step -> (int) (long) (Math.abs(StrictMath.sin(step)) * 0x1p32))
            .toArray();

    private ScalarMd5() {}

    static int[] initialState() {
        return new int[] {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    }

    /** Consumes every whole block left in a little-endian buffer. */
    static void hash(int[] state, ByteBuffer data) {
        // Reading the buffer in place ran at a third of the speed once C2 had seen several kinds of buffer.
        int[] words = new int[Math.min(data.remaining(), CHUNK_BYTES) / Integer.BYTES];
        while (data.remaining() >= BLOCK_BYTES) {
            int count = Math.min(data.remaining(), CHUNK_BYTES) / BLOCK_BYTES * BLOCK_WORDS;
            data.asIntBuffer().get(words, 0, count);
            data.position(data.position() + count * Integer.BYTES);
            for (int at = 0; at < count; at += BLOCK_WORDS) {
                hashBlock(state, words, at);
            }
        }
    }

    private static void hashBlock(int[] state, int[] words, int at) {
        int a = state[0];
        int b = state[1];
        int c = state[2];
        int d = state[3];
        for (int i = 0; i < 16; i += 4) {
            a = b + rotateLeft(a + input(words, at, i, i) + (d ^ (b & (c ^ d))), 7);
            d = a + rotateLeft(d + input(words, at, i + 1, i + 1) + (c ^ (a & (b ^ c))), 12);
            c = d + rotateLeft(c + input(words, at, i + 2, i + 2) + (b ^ (d & (a ^ b))), 17);
            b = c + rotateLeft(b + input(words, at, i + 3, i + 3) + (a ^ (c & (d ^ a))), 22);
        }
        for (int i = 16; i < 32; i += 4) {
            a = b + rotateLeft(a + input(words, at, i, 5 * i + 1) + (c & ~d) + (b & d), 5);
            d = a + rotateLeft(d + input(words, at, i + 1, 5 * i + 6) + (b & ~c) + (a & c), 9);
            c = d + rotateLeft(c + input(words, at, i + 2, 5 * i + 11) + (a & ~b) + (d & b), 14);
            b = c + rotateLeft(b + input(words, at, i + 3, 5 * i) + (d & ~a) + (c & a), 20);
        }
        for (int i = 32; i < 48; i += 4) {
            a = b + rotateLeft(a + input(words, at, i, 3 * i + 5) + (c ^ d ^ b), 4);
            d = a + rotateLeft(d + input(words, at, i + 1, 3 * i + 8) + (b ^ c ^ a), 11);
            c = d + rotateLeft(c + input(words, at, i + 2, 3 * i + 11) + (a ^ b ^ d), 16);
            b = c + rotateLeft(b + input(words, at, i + 3, 3 * i + 14) + (d ^ a ^ c), 23);
        }
        for (int i = 48; i < 64; i += 4) {
            a = b + rotateLeft(a + input(words, at, i, 7 * i) + (c ^ (b | ~d)), 6);
            d = a + rotateLeft(d + input(words, at, i + 1, 7 * i + 7) + (b ^ (a | ~c)), 10);
            c = d + rotateLeft(c + input(words, at, i + 2, 7 * i + 14) + (a ^ (d | ~b)), 15);
            b = c + rotateLeft(b + input(words, at, i + 3, 7 * i + 5) + (d ^ (c | ~a)), 21);
        }
        state[0] += a;
        state[1] += b;
        state[2] += c;
        state[3] += d;
    }

    private static int input(int[] words, int at, int step, int word) {
        return SINES[step] + words[at + (word & 15)];
    }
}
