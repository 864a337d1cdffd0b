package io.tarn.objects.digest;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.Checksum;

/** CRC-64/NVME, S3's default checksum. */
public final class Crc64Nvme implements Checksum {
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

    private static long shiftWord(long word) {
        long shifted = 0;
        for (int i = 0; i < Long.BYTES; i++) {
            shifted ^= TABLE[256 * (7 - i) + ((int) (word >>> 8 * i) & 0xff)];
        }
        return shifted;
    }
}
