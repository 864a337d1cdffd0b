package io.tarn.cli;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps a user's text from acting on the terminal or shell that it is shown to. */
final class Terminal {
    private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\w/.:+,@%-]+");

    private Terminal() {}

    /** One line, with control characters spelled out. */
    static String printable(String text) {
        return CONTROL.matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement(
                        "\\u%04x".formatted((int) found.group().charAt(0))));
    }

    /** One word that a shell reads back as this text. */
    static String shellWord(String text) {
        if (PLAIN_WORD.matcher(text).matches()) {
            return text;
        }
        if (CONTROL.matcher(text).find()) {
            return "$'" + printable(text.replace("\\", "\\\\").replace("'", "\\'")) + "'";
        }
        return "'" + text.replace("'", "'\\''") + "'";
    }
}
