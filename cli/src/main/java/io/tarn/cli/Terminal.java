package io.tarn.cli;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps a user's text from acting on the terminal or shell that it is shown to. */
public final class Terminal {
    /** With the characters that end a line, or turn the direction of writing round. */
    private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\x{2028}-\\x{202e}\\x{2066}-\\x{2069}]");

    private static final Pattern PLAIN_WORD = Pattern.compile("[\\w/.:+,@%-]+");

    private Terminal() {}

    /** One line, with control characters spelled out. */
    public static String printable(String text) {
        return CONTROL.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        "\\u%04x".formatted((int) found.group().charAt(0))));
    }

    /** One word that a shell reads back as this text. */
    public static String shellWord(String text) {
        if (PLAIN_WORD.matcher(text).matches()) {
            return text;
        }
        if (CONTROL.matcher(text).find()) {
            return "$'" + printable(text.replace("\\", "\\\\").replace("'", "\\'")) + "'";
        }
        return "'" + text.replace("'", "'\\''") + "'";
    }
}
