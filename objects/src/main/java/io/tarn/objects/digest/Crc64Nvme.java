package io.tarn.objects.digest;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.zip.Checksum;

/**
 * CRC-64/NVME, S3's default checksum.
 *
 * <p>Java has no carry-less multiply, and tables manage eight bytes at a time. So long input is first folded with XOR
 * alone, the idea of Russell's "Chorba". Adding a multiple of the polynomial leaves a CRC unchanged, and this polynomial
 * has a multiple with only ten terms, all whole bytes apart. Adding it clears one byte and XORs that byte into nine
 * later ones. Done from front to back, that leaves zeros and a last window of bytes, which go through the tables.
 */
public final class Crc64Nvme implements Checksum {
    private static final int WINDOW_BYTES = 1024;

    /** Folded at a time: few enough to stay in the first-level cache. */
    private static final int CHUNK_BYTES = 8192;

    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    /** Entry {@code 256 * n + b} is the register after byte b and then n zero bytes. */
    private static final long[] TABLE = new long[Long.BYTES * 256];

    static {
        for (int i = 0; i < TABLE.length; i++) {
            TABLE[i] = Crcs.CRC64NVME.shift(i % 256, i / 256 + 1);
        }
    }

    private long register = -1;

    @Override
    public void update(int b) {
        register = (register >>> Byte.SIZE) ^ TABLE[((int) register ^ b) & 0xff];
    }

    @Override
    public void update(byte[] bytes, int offset, int length) {
        update(ByteBuffer.wrap(bytes, offset, length));
    }

    @Override
    public void update(ByteBuffer buffer) {
        ByteBuffer data = buffer.slice().order(ByteOrder.LITTLE_ENDIAN);
        buffer.position(buffer.limit());
        if (data.remaining() >= 2 * WINDOW_BYTES) {
            fold(data);
        }
        while (data.remaining() >= Long.BYTES) {
            register = shiftWord(register ^ data.getLong());
        }
        while (data.hasRemaining()) {
            update(data.get());
        }
    }

    @Override
    public long getValue() {
        return ~register;
    }

    @Override
    public void reset() {
        register = -1;
    }

    /** Consumes all whole words. */
    private void fold(ByteBuffer data) {
        int rest = (data.remaining() - WINDOW_BYTES) & -Long.BYTES;
        // The window of bytes folded last, and then the chunk being folded.
        byte[] work = new byte[WINDOW_BYTES + Math.min(rest, CHUNK_BYTES)];
        while (rest > 0) {
            int length = Math.min(rest, CHUNK_BYTES);
            data.get(work, WINDOW_BYTES, length);
            WORD.set(work, WINDOW_BYTES, word(work, WINDOW_BYTES) ^ register);
            register = 0;
            foldChunk(work, WINDOW_BYTES + length);
            System.arraycopy(work, length, work, 0, WINDOW_BYTES);
            rest -= length;
        }
        // The last window takes what is carried into it, but carries nothing on.
        Arrays.fill(work, WINDOW_BYTES, 2 * WINDOW_BYTES, (byte) 0);
        for (int at = WINDOW_BYTES; at < 2 * WINDOW_BYTES; at += Long.BYTES) {
            register = shiftWord(register ^ (data.getLong() ^ carriedTo(work, at)));
        }
    }

    private static void foldChunk(byte[] work, int end) {
        for (int at = WINDOW_BYTES; at < end; at += Long.BYTES) {
            WORD.set(work, at, word(work, at) ^ carriedTo(work, at));
        }
    }

    /**
     * The distances are the terms of the multiple: 1 + the sum of x^(-8 * distance) is 0 modulo the polynomial. They
     * came from a search (information-set decoding) that left out short ones, where a load would wait for a store.
     */
    private static long carriedTo(byte[] work, int at) {
        return word(work, at - 362)
                ^ word(work, at - 415)
                ^ word(work, at - 722)
                ^ word(work, at - 799)
                ^ word(work, at - 821)
                ^ word(work, at - 854)
                ^ word(work, at - 975)
                ^ word(work, at - 1003)
                ^ word(work, at - 1021);
    }

    private static long word(byte[] bytes, int at) {
        return (long) WORD.get(bytes, at);
    }

    private static long shiftWord(long word) {
        long shifted = 0;
        for (int i = 0; i < Long.BYTES; i++) {
            shifted ^= TABLE[256 * (7 - i) + ((int) (word >>> (8 * i)) & 0xff)];
        }
        return shifted;
    }
}
