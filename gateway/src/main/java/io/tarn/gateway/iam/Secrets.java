package io.tarn.gateway.iam;

import java.security.SecureRandom;

/** Makes keys and IDs in the shapes that AWS's have. */
final class Secrets {
    private static final SecureRandom RANDOM = new SecureRandom();
    private static final String BASE_32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

    /** No symbols, so that a key needs no quotes in a shell or a URL. */
    private static final String BASE_62 = BASE_32 + "0189abcdefghijklmnopqrstuvwxyz";

    private Secrets() {}

    static String newId(String prefix) {
        return prefix + random(BASE_32, 16);
    }

    static String newSecretKey() {
        return random(BASE_62, 40);
    }

    private static String random(String alphabet, int length) {
        StringBuilder text = new StringBuilder();
        RANDOM.ints(length, 0, alphabet.length()).forEach(i -> text.append(alphabet.charAt(i)));
        return text.toString();
    }
}
