package io.tarn.objects.digest;

/** S3's CRCs, for working out an object's checksum from those of its parts. */
public enum Crcs {
    CRC32(32, 0xedb88320L),
    CRC32C(32, 0x82f63b78L),
    CRC64NVME(64, 0x9a6c9329ac4bc9b5L);

    // Polynomials are bit-reversed, as the CRCs themselves are: the top bit is x^0.
    private final long one;
    private final long polynomial;

    /** Entry i is x^(8 * 2^i). Multiplying a CRC by it moves the CRC past 2^i bytes. */
    @SuppressWarnings("ImmutableEnumChecker") // written only by the constructor
    private final long[] shifts = new long[Long.SIZE - 1];

    Crcs(int bits, long polynomial) {
        this.one = 1L << (bits - 1);
        this.polynomial = polynomial;
        shifts[0] = one >>> Byte.SIZE;
        for (int i = 1; i < shifts.length; i++) {
            shifts[i] = multiply(shifts[i - 1], shifts[i - 1]);
        }
    }

    /** The CRC of A followed by B. CRCs are unsigned, as {@link java.util.zip.Checksum#getValue} gives them. */
    public long combine(long crcA, long crcB, long lengthB) {
        if (lengthB < 0) {
            throw new IllegalArgumentException("negative length: " + lengthB);
        }
        return shift(crcA, lengthB) ^ crcB;
    }

    /** What a CRC register holds after that many more zero bytes. */
    long shift(long register, long bytes) {
        for (long rest = bytes; rest != 0; rest &= rest - 1) {
            register = multiply(register, shifts[Long.numberOfTrailingZeros(rest)]);
        }
        return register;
    }

    private long multiply(long a, long b) {
        long product = 0;
        for (long term = one; term != 0; term >>>= 1) {
            product ^= (a & term) == 0 ? 0 : b;
            b = (b >>> 1) ^ (-(b & 1) & polynomial);
        }
        return product;
    }
}
