package io.tarn.gateway.policy;

import java.util.Arrays;

/**
 * Text with the wildcards {@code *} and {@code ?}. Matching goes back only to the last star, so it takes at most the
 * product of the two lengths.
 */
final class Glob {
    private static final int ANY_RUN = -1;
    private static final int ANY_ONE = -2;

    /** Code points and wildcards. */
    private final int[] symbols;

    private Glob(int[] symbols) {
        this.symbols = symbols;
    }

    static Glob of(String pattern) {
        return new Glob(pattern.codePoints()
                .map(symbol -> symbol == '*' ? ANY_RUN : symbol == '?' ? ANY_ONE : symbol)
                .toArray());
    }

    static Glob literal(String text) {
        int[] symbols = new int[text.codePointCount(0, text.length())];
        for (int i = 0, at = 0; i < symbols.length; at += Character.charCount(symbols[i++])) {
            symbols[i] = text.codePointAt(at);
        }
        return new Glob(symbols);
    }

    Glob followedBy(Glob next) {
        int[] both = Arrays.copyOf(symbols, symbols.length + next.symbols.length);
        System.arraycopy(next.symbols, 0, both, symbols.length, next.symbols.length);
        return new Glob(both);
    }

    boolean matches(String text) {
        int next = 0;
        int afterStar = -1;
        int starEnd = 0;
        for (int at = 0; at < text.length(); ) {
            int actual = text.codePointAt(at);
            if (next < symbols.length && (symbols[next] == actual || symbols[next] == ANY_ONE)) {
                next++;
                at += Character.charCount(actual);
            } else if (next < symbols.length && symbols[next] == ANY_RUN) {
                afterStar = ++next;
                starEnd = at;
                if (next == symbols.length) {
                    return true;
                }
            } else if (afterStar >= 0) {
                starEnd += Character.charCount(text.codePointAt(starEnd));
                at = starEnd;
                next = afterStar;
            } else {
                return false;
            }
        }
        while (next < symbols.length && symbols[next] == ANY_RUN) {
            next++;
        }
        return next == symbols.length;
    }

    /** Whether every text that begins with the prefix matches. */
    boolean matchesAll(String prefix) {
        return symbols.length > 0 && symbols[symbols.length - 1] == ANY_RUN && matches(prefix);
    }

    /** Whether some text that begins with the prefix matches. */
    boolean matchesSome(String prefix) {
        int next = 0;
        for (int at = 0; at < prefix.length(); next++) {
            int actual = prefix.codePointAt(at);
            if (next == symbols.length || (symbols[next] != actual && symbols[next] != ANY_ONE)) {
                return next < symbols.length && symbols[next] == ANY_RUN;
            }
            at += Character.charCount(actual);
        }
        return true;
    }
}
