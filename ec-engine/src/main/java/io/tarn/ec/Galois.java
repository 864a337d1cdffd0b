package io.tarn.ec;

/** Arithmetic in GF(2^8) modulo x^8 + x^4 + x^3 + x^2 + 1, the field of Jerasure and ISA-L. Addition is XOR. */
final class Galois {
    static final int POLYNOMIAL = 0x11d;

    private static final int ORDER = 255;
    private static final int[] POWERS = new int[ORDER];
    private static final int[] LOGARITHMS = new int[ORDER + 1];

    static {
        int power = 1;
        for (int exponent = 0; exponent < ORDER; exponent++) {
            POWERS[exponent] = power;
            LOGARITHMS[power] = exponent;
            power = power < 0x80 ? power << 1 : (power << 1) ^ POLYNOMIAL;
        }
    }

    private Galois() {}

    static int multiply(int a, int b) {
        return a == 0 || b == 0 ? 0 : POWERS[(LOGARITHMS[a] + LOGARITHMS[b]) % ORDER];
    }

    static int inverse(int a) {
        if (a == 0) {
            throw new ArithmeticException("zero has no inverse");
        }
        return POWERS[(ORDER - LOGARITHMS[a]) % ORDER];
    }
}
