package io.tarn.gateway.testing;

import java.util.Random;

/** Damages valid input, to fuzz a parser. */
public final class Mutations {
    private static final String SYNTAX = "\r\n\0 ;:,=/&<>%-+0f9\u00ff";

    private Mutations() {}

    /** Replaces, inserts, removes or repeats a few characters, or cuts the text short. */
    public static String mutate(String text, Random random) {
        StringBuilder result = new StringBuilder(text);
        for (int edits = 1 + random.nextInt(3); edits > 0 && !result.isEmpty(); edits--) {
            int at = random.nextInt(result.length());
            int end = Math.min(result.length(), at + 1 + random.nextInt(12));
            char c = random.nextBoolean() ? SYNTAX.charAt(random.nextInt(SYNTAX.length())) : (char) random.nextInt(256);
            switch (random.nextInt(5)) {
                case 0 -> result.setCharAt(at, c);
                case 1 -> result.insert(at, c);
                case 2 -> result.delete(at, end);
                case 3 -> result.insert(at, result.substring(at, end));
                default -> result.setLength(at);
            }
        }
        return result.toString();
    }
}
