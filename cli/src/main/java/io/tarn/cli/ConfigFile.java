package io.tarn.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Lines of {@code key = value}. Not {@link java.util.Properties}, which drops backslashes, keeps quotes, lets a
 * repeated key replace the first, and knows no line numbers.
 */
final class ConfigFile {
    /** @param origin the file and line, for messages */
    record Entry(String key, String value, String origin) {}

    private static final Pattern LINE = Pattern.compile("([\\w-]++)\\h*+=\\h*+(.*)");
    private static final Pattern QUOTED = Pattern.compile("(?:\"([^\"]*+)\"|'([^']*+)')\\h*+(?:#.*)?");
    private static final Pattern COMMENT = Pattern.compile("(?:^|\\h)#");

    private ConfigFile() {}

    static List<Entry> read(Path file) throws IOException {
        List<String> lines = TextFiles.lines(file);
        List<Entry> entries = new ArrayList<>();
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i);
            if (!line.isEmpty() && !line.startsWith("#")) {
                entries.add(entry(line, file + " line " + (i + 1)));
            }
        }
        return entries;
    }

    private static Entry entry(String line, String origin) {
        Matcher parts = LINE.matcher(line);
        if (!parts.matches()) {
            // The line is not repeated: a wrong file may hold secrets.
            throw new IllegalArgumentException(origin + ": write KEY = VALUE, such as listen = 127.0.0.1:9000");
        }
        String key = parts.group(1).toLowerCase(Locale.ROOT).replace('_', '-');
        return new Entry(key, value(parts.group(2), origin), origin);
    }

    private static String value(String text, String origin) {
        Matcher quoted = QUOTED.matcher(text);
        if (quoted.matches()) {
            return quoted.group(1) != null ? quoted.group(1) : quoted.group(2);
        }
        if (!text.isEmpty() && "\"'“‘".indexOf(text.charAt(0)) >= 0) {
            throw new IllegalArgumentException(origin + ": put the whole value in a pair of straight quotes, or none");
        }
        return COMMENT.split(text, 2)[0].strip();
    }
}
