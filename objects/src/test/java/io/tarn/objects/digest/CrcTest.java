package io.tarn.objects.digest;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;

class CrcTest {
    @Test
    void crc64GivesTheStandardCheckValueAfterAReset() {
        Checksum crc = new Crc64Nvme();
        crc.update(42);
        crc.reset();
        crc.update("123456789".getBytes(US_ASCII));
        assertThat(crc.getValue()).isEqualTo(0xae8b14860a799888L);
    }

    @Test
    void crc64IsRightAtEveryLengthThroughTheFirstChunks() {
        byte[] bytes = randomBytes(11_000, new Random(1));
        long register = -1;
        for (int length = 0; length < bytes.length; length++) {
            assertThat(checksum(Crcs.CRC64NVME, bytes, 0, length)).isEqualTo(~register);
            register = bitwise(register, bytes[length]);
        }
    }

    @Property(tries = 200, seed = "1")
    void crc64IsRightHoweverInputIsSplit(@ForAll @IntRange(max = 200_000) int length, @ForAll long seed) {
        Random random = new Random(seed);
        byte[] bytes = randomBytes(length, random);
        ByteBuffer direct = ByteBuffer.allocateDirect(length).put(bytes);
        Checksum crc = new Crc64Nvme();
        for (int from = 0; from < length; ) {
            int count = 1 + random.nextInt(length - from);
            if (random.nextBoolean()) {
                crc.update(bytes, from, count);
            } else {
                crc.update(direct.limit(from + count).position(from));
                assertThat(direct.remaining()).isZero();
            }
            from += count;
        }
        long register = -1;
        for (byte b : bytes) {
            register = bitwise(register, b);
        }
        assertThat(crc.getValue()).isEqualTo(~register);
    }

    @Property(tries = 300, seed = "2")
    void combiningGivesTheCrcOfTheWhole(
            @ForAll Crcs kind, @ForAll @IntRange(max = 100) int first, @ForAll @IntRange(max = 100_000) int second) {
        byte[] bytes = randomBytes(first + second, new Random(second));
        assertThat(kind.combine(checksum(kind, bytes, 0, first), checksum(kind, bytes, first, second), second))
                .isEqualTo(checksum(kind, bytes, 0, bytes.length));
    }

    /** With the test above, this carries the result to lengths too great to hash. */
    @Property(tries = 300, seed = "3")
    void combiningIsAssociative(
            @ForAll Crcs kind,
            @ForAll @LongRange(max = 1L << 50) long lengthB,
            @ForAll @LongRange(max = 1L << 50) long lengthC) {
        long a = 0xdeadbeefL;
        long b = 0x12345678L;
        long c = 0xfedcba98L;
        assertThat(kind.combine(kind.combine(a, b, lengthB), c, lengthC))
                .isEqualTo(kind.combine(a, kind.combine(b, c, lengthC), lengthB + lengthC));
    }

    private static long checksum(Crcs kind, byte[] bytes, int offset, int length) {
        Checksum checksum = switch (kind) {
            case CRC32 -> new CRC32();
            case CRC32C -> new CRC32C();
            case CRC64NVME -> new Crc64Nvme();
        };
        checksum.update(bytes, offset, length);
        return checksum.getValue();
    }

    private static long bitwise(long register, byte b) {
        register ^= Byte.toUnsignedLong(b);
        for (int bit = 0; bit < Byte.SIZE; bit++) {
            register = (register >>> 1) ^ ((register & 1) == 0 ? 0 : Long.reverse(0xad93d23594c93659L));
        }
        return register;
    }

    static byte[] randomBytes(int length, Random random) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }
}
